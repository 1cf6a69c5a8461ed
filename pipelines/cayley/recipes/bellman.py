"""Bellman refinement. A walk's depth only bounds the distance; one more than the nearest child's value is closer.

The target network is the model as it was some batches ago, and the breadth-first ball anchors it with exact distances.
"""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from pipelines.cayley.recipe import BaseRecipe, ParentRole, Targets
from pipelines.cayley.recipes.walks import walk_targets
from pipelines.cayley.scorers import IntegerValue, Value, child_values

BATCHES_PER_TARGET = 16


class Recipe(BaseRecipe):
    parent_is: ClassVar[ParentRole] = "start"

    @property
    def scoring(self) -> str:
        return self.parent.scoring if self.parent else "q"

    def batches(self) -> Iterable[Targets]:
        target_network = IntegerValue(self.target_model())
        for samples in self.walk_batches(BATCHES_PER_TARGET):
            targets = backed_up(self, target_network, samples.states)
            assert targets.value is not None
            targets.value, targets.policy = targets.value.minimum(samples.depths), walk_targets(samples).policy
            yield targets if self.scoring == "q" else Targets(targets.states, value=targets.value)


def backed_up(recipe: BaseRecipe, estimate: Value, states: Tensor) -> Targets:
    """Q is each child's estimated distance, and the value is one more than the least of them."""
    ball, encoded = recipe.ball, recipe.piece_states(states)

    def anchored(candidates: np.ndarray, estimates: np.ndarray) -> np.ndarray:
        exact = ball.distances(candidates)
        return np.where(exact >= 0, exact, np.maximum(estimates, ball.depth + 1)).astype(np.float32)

    moves = np.tile(np.arange(len(ball.pieces.step)), (len(states), 1))
    q = child_values(lambda children: anchored(children, estimate(children)), ball.pieces, encoded, moves)
    value = anchored(encoded, 1 + q.min(axis=1))
    weights = torch.full(q.shape, 1 / q.shape[1], device=states.device)
    return Targets(states, q=recipe.tensor(q), q_weights=weights, value=recipe.tensor(value))
