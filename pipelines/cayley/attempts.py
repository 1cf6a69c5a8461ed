"""The beams spent on one state: its frames, then a rescue of a stalled beam, then a wider one."""

from collections.abc import Callable
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from pipelines.cayley.beam import Backend, Found, Progress, beam_search
from pipelines.cayley.cancellation import cancel
from pipelines.cayley.frames import Frame
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.task import StoppedError, Task
from pipelines.cayley.wide.checkpoints import Checkpoint

if TYPE_CHECKING:
    from pipelines.cayley.solver import Solver

WIDENING = 4
LONGEST_IN_PATIENCES = 100


class Attempts:
    def __init__(self, solver: "Solver", backend: Backend, task: Task, on_step: Callable[[int], None]) -> None:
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
        wider = (width for width in widths if task.insists and width * at_once <= solver.widest())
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
        for rescue in range(1, 1 + (self.solver.settings.rescues if max_length is None and self.task.insists else 0)):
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
