"""Solving states: frames, rescue, widening and the classical fallback around the beam, on all cores or devices."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from pipelines.cayley import cpu_beam
from pipelines.cayley.ball import Ball
from pipelines.cayley.beam import Backend, Found, Progress, Scorer, beam_search
from pipelines.cayley.cancellation import cancel
from pipelines.cayley.frames import Frame, choose_frames
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Moves, Puzzle
from pipelines.cayley.settings import DEFAULT_WIDTH, SearchSettings
from pipelines.cayley.wide.checkpoints import Checkpoint
from pipelines.cayley.wide.hardware import choose_accelerator, widest_on_devices
from pipelines.errors import InputError, RefusedError
from pipelines.machine import core_count

if TYPE_CHECKING:
    from pipelines.cayley.classical import ClassicalSolver

WIDEST_SIDE_BY_SIDE = 1 << 20
"""Up to this width each core has a state of its own. Wider beams share the cores, to spare memory."""
WIDENING = 4
MIN_PATIENCE = 16
DEFAULT_DEPTH = 32
LONGEST_IN_PATIENCES = 100
FILL = 0.9
"""Free host memory comes and goes, so a beam that is to fill it leaves some."""


class Task(NamedTuple):
    """A sticker state to solve. With `max_length` there is one try: no rescue, no widening, no fallback."""

    id: int
    state: np.ndarray
    width: int = DEFAULT_WIDTH
    max_length: int | None = None


class Result(NamedTuple):
    """`moves` is None if nothing was found. `seconds` is this search's share of the machine's time."""

    task: Task
    moves: Moves | None
    seconds: float
    expanded: int
    classical: bool = False


class OutOfTimeError(Exception):
    pass


class StoppedError(OutOfTimeError):
    """Unlike a search that has used up its time, this one may be wanted again."""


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
                search = _Search(self, backend, task, check)
                moves = search.solve()
            classical = moves is None and task.max_length is None and self.settings.fallback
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


class _Search:
    """All the beams spent on one state."""

    def __init__(self, solver: Solver, backend: Backend, task: Task, on_step: Callable[[int], None]) -> None:
        self.solver, self.backend, self.task, self.on_step = solver, backend, task, on_step
        self.beams: list[Found] = []
        self.checkpoint = Checkpoint(solver.checkpoints, task.state, task.max_length, task.width, solver.widest)

    @property
    def expanded(self) -> int:
        return sum(found.expanded for found in self.beams)

    def solve(self) -> Moves | None:
        moves = self._widening(self.task._replace(width=self.checkpoint.width))
        self.checkpoint.discard()
        return moves

    def _widening(self, task: Task) -> Moves | None:
        solver, settings = self.solver, self.solver.settings
        groups = [solver.frames] if settings.pool else [[frame] for frame in solver.frames]
        widths = [task.width * WIDENING**times for times in range(1, settings.widenings + 1)]
        at_once = 1 if solver.accelerator else solver.threads  # an accelerator makes a search wait for its memory
        wider = (width for width in widths if task.max_length is None and width * at_once <= solver.widest())
        for width in chain([task.width], wider):
            best: Moves | None = None
            for frames in groups:
                path = self._in_frames(frames, task.state, width, task.max_length if best is None else len(best) - 1)
                best = best if path is None else path
            if best is not None:
                return best
        return None

    def _in_frames(self, frames: list[Frame], state: np.ndarray, width: int, max_length: int | None) -> Moves | None:
        pieces = self.solver.pieces
        roots = np.array([frame.view(pieces, state) for frame in frames])
        found = self._beam(roots, width, max_length)
        root, path = found.root, found.moves
        for rescue in range(1, 1 + (self.solver.settings.rescues if max_length is None else 0)):
            if found.solved:
                break
            # A stalled beam is full of near copies of one dead end. A new one, from before it, is not.
            path = path[: max(len(path) - rescue * self.solver.patience // 4, 0)]
            backed_off = roots[root]
            for move in path:
                backed_off = pieces.step[move][backed_off]
            found = self._beam(backed_off[None], width, None)
            path = path + found.moves
        return cancel(pieces.puzzle, frames[root].path_back(pieces, path)) if found.solved else None

    def _beam(self, roots: np.ndarray, width: int, max_length: int | None) -> Found:
        finished = self.checkpoint.finished
        if len(self.beams) == len(finished):
            finished.append(self._run_beam(roots, width, max_length))
        self.beams.append(finished[len(self.beams)])
        return self.beams[-1]

    def _run_beam(self, roots: np.ndarray, width: int, max_length: int | None) -> Found:
        solver, checkpoint = self.solver, self.checkpoint
        progress = checkpoint.restore(self.backend, width) or Progress()

        def between_steps(depth: int) -> None:
            try:
                self.on_step(depth)
            except StoppedError:
                checkpoint.save_if_due(self.backend, progress, len(solver.pieces.step), stopping=True)
                raise
            checkpoint.save_if_due(self.backend, progress, len(solver.pieces.step))

        return beam_search(
            self.backend,
            solver.ball,
            roots,
            width=width,
            max_length=LONGEST_IN_PATIENCES * solver.patience if max_length is None else max_length,
            patience=solver.patience,
            on_step=between_steps,
            progress=progress,
        )
