"""Solving many states side by side, on all cores or devices, with the classical solver behind the beam."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from pipelines.cayley import cpu_beam
from pipelines.cayley.attempts import Attempts
from pipelines.cayley.ball import Ball
from pipelines.cayley.beam import Backend, Scorer
from pipelines.cayley.frames import choose_frames
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Moves, Puzzle
from pipelines.cayley.settings import DEFAULT_WIDTH, SearchSettings
from pipelines.cayley.task import OutOfTimeError, Result, StoppedError, Task
from pipelines.cayley.wide.hardware import choose_accelerator, widest_on_devices
from pipelines.errors import InputError, RefusedError
from pipelines.machine import core_count

if TYPE_CHECKING:
    from pipelines.cayley.classical import ClassicalSolver

WIDEST_SIDE_BY_SIDE = 1 << 20
"""Up to this width each core has a state of its own. Wider beams share the cores, to spare memory."""
MIN_PATIENCE = 16
DEFAULT_DEPTH = 32
FILL = 0.9
"""Free host memory comes and goes, so a beam that is to fill it leaves some."""


def check_width(puzzle: Puzzle, width: int, settings: SearchSettings | None = None) -> None:
    """Refuses a beam that cannot fit in memory. It needs no model, so it can come before any long work."""
    pieces = Pieces.of(puzzle)
    if widest := settings and widest_on_devices(settings, pieces):
        if width > widest:
            raise InputError(f"width {width:,} does not fit on the devices; the widest beam that does is {widest:,}")
    elif width > (widest := cpu_beam.widest(pieces, steps=2 * DEFAULT_DEPTH)):
        needed = cpu_beam.bytes_needed(pieces, width, steps=2 * DEFAULT_DEPTH) / 2**30
        raise InputError(f"width {width:,} needs about {needed:,.0f} GB; the widest beam that fits here is {widest:,}")


class Solver:
    def __init__(
        self, puzzle: Puzzle, scorer: Scorer, settings: SearchSettings | None = None, depth: int | None = None
    ) -> None:
        """`depth` is how far from the goal the scorer was trained. It sets how long a beam may go without progress."""
        self.puzzle, self.pieces, self.scorer = puzzle, Pieces.of(puzzle), scorer
        self.settings = settings or SearchSettings()
        self.patience = max(depth or DEFAULT_DEPTH, MIN_PATIENCE)
        self.threads = self.settings.threads or core_count()
        self.ball = Ball.cached(self.pieces, self.settings.ball)
        self.frames = choose_frames(self.pieces, scorer, self.settings.frames, inverse=self.settings.inverse)
        self.accelerator = choose_accelerator(self.settings, self.ball, scorer)
        self.checkpoints: Path | None = None
        """A folder in which long searches save themselves, and from which they go on."""
        self._classical_lock = threading.Lock()

    def solve(self, state: np.ndarray, width: int = DEFAULT_WIDTH, max_length: int | None = None) -> Moves | None:
        """A path for one sticker state."""
        return next(self.solve_all([Task(0, state, width, max_length)], side_by_side=1)).moves

    def solve_all(
        self,
        tasks: Iterable[Task],
        *,
        side_by_side: int | None = None,
        deadline: float = np.inf,
        on_step: Callable[[Task, int], None] = lambda task, depth: None,
    ) -> Iterator[Result]:
        """Results as they finish, until `time.monotonic()` passes the deadline.

        A task is drawn only when there is room for it, so `tasks` may depend on the results so far.
        """
        workers, tasks = (side_by_side, iter(tasks)) if side_by_side else self._workers_for(tasks)
        stopped = threading.Event()

        def work(task: Task) -> Result:
            def check(depth: int) -> None:
                if stopped.is_set():
                    raise StoppedError
                if time.monotonic() > deadline:
                    raise OutOfTimeError
                on_step(task, depth)

            started = time.perf_counter()
            with self._backend(workers) as backend:
                search = Attempts(self, backend, task, check)
                moves = search.solve()
            classical = moves is None and task.insists and self.settings.fallback
            moves = self.solve_classically(task.state) if classical else moves
            return Result(task, moves, (time.perf_counter() - started) / workers, search.expanded, classical)

        running: set[Future[Result]] = set()
        with ThreadPoolExecutor(workers) as pool:
            try:
                while True:
                    if time.monotonic() < deadline:
                        running |= {pool.submit(work, task) for task in islice(tasks, workers - len(running))}
                    if not running:
                        return
                    done, running = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
                    yield from (one.result() for one in done if not isinstance(one.exception(), OutOfTimeError))
            finally:
                stopped.set()
                pool.shutdown()
                if self.accelerator:
                    self.accelerator.close_idle(keep_small=True)

    def solve_classically(self, state: np.ndarray) -> Moves | None:
        """None past the classical solver's limits, so that one such state does not end a run."""
        with self._classical_lock, suppress(RefusedError):
            return self._classical.solve(state)
        return None

    def warm_up(self) -> None:
        """Compiles the kernels, so that no timing includes that."""
        with self._backend(self.threads) as backend:
            backend.start(self.pieces.home[None], 1)
            backend.step()

    def side_by_side(self, width: int, task_count: int) -> int:
        """How many searches of this width should run at once."""
        if self.accelerator:
            return self.accelerator.side_by_side(width, task_count)
        return max(min(self.threads, task_count, self.widest() // width), 1) if width <= WIDEST_SIDE_BY_SIDE else 1

    def widest(self) -> int:
        return self.accelerator.widest if self.accelerator else cpu_beam.widest(self.pieces, steps=2 * self.patience)

    def filling_width(self) -> int:
        """What `--width auto` stands for."""
        return self.widest() if self.accelerator else int(FILL * self.widest())

    def _workers_for(self, tasks: Iterable[Task]) -> tuple[int, Iterator[Task]]:
        """One a core, or as many as share a batch at the width of the first task."""
        count, tasks = len(tasks) if isinstance(tasks, Sized) else sys.maxsize, iter(tasks)
        if self.accelerator and (first := next(tasks, None)):
            return self.side_by_side(first.width, count), chain([first], tasks)
        return self.threads, tasks

    def _backend(self, workers: int) -> AbstractContextManager[Backend]:
        if self.accelerator:
            return self.accelerator.backend(workers)
        return nullcontext(cpu_beam.CpuBeam(self.ball, self.scorer, max(self.threads // workers, 1)))

    @cached_property
    def _classical(self) -> "ClassicalSolver":
        from pipelines.cayley.classical import ClassicalSolver

        return ClassicalSolver(self.puzzle)
