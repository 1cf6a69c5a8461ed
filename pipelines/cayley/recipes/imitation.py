"""AlphaZero's network without its self-play: the policy imitates good paths, and the value counts their moves.

The paths are the parent's own, on fresh scrambles. They are few, so walks fill most of each batch, and training stops
at the first checkpoint that is clearly worse.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import torch

from pipelines.cayley.recipe import BaseRecipe, ParentRole, Targets
from pipelines.cayley.recipes.walks import walk_targets
from pipelines.cayley.scorers import model_scorer
from pipelines.cayley.settings import SearchSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task

WIDTH = 512
PATHS_AT_ONCE = 32
BATCHES_AT_ONCE = 16
SHARE_OF_BATCH = 1 / 8


@dataclass
class Recipe(BaseRecipe):
    parent_is: ClassVar[ParentRole] = "start"
    stops_early: ClassVar[bool] = True

    lessons: list[tuple[np.ndarray, int, int]] = field(default_factory=list)
    """A piece state on a path, the move made there, and the moves left after it."""

    def batches(self) -> Iterable[Targets]:
        self._solve_more()
        for samples in self.walk_batches(BATCHES_AT_ONCE):
            targets = walk_targets(samples)
            if self.lessons:
                self._replace_some(targets)
            yield targets

    def _solve_more(self) -> None:
        assert self.parent is not None
        pieces, settings = self.ball.pieces, SearchSettings(device="cpu")
        solver = Solver(pieces.puzzle, model_scorer(self.parent, pieces, settings), settings, self.parent.depth)
        scrambles = enumerate(pieces.decode(self.fresh_scrambles(PATHS_AT_ONCE)))
        tasks = [Task(id, state, WIDTH, 6 * self.parent.depth) for id, state in scrambles]
        for result in sorted(solver.solve_all(tasks), key=lambda result: result.task.id):
            state, path = pieces.encode(result.task.state), result.moves or []
            for done, move in enumerate(path, 1):
                self.lessons.append((state, move, len(path) - done))
                state = pieces.step[move][state]

    def _replace_some(self, targets: Targets) -> None:
        assert targets.q is not None and targets.q_weights is not None
        assert targets.policy is not None and targets.value is not None
        count = int(SHARE_OF_BATCH * len(targets.states))
        chosen = [self.lessons[index] for index in self.rng.integers(len(self.lessons), size=count)]
        states, moves, left = (self.tensor(np.array(column)) for column in zip(*chosen, strict=True))
        made = torch.nn.functional.one_hot(moves, targets.q.shape[1])
        targets.states[:count], targets.value[:count] = states, left + 1
        targets.policy[:count], targets.q[:count], targets.q_weights[:count] = made, left[:, None], made / 2
