"""The default: on random walks, learn which move undoes the last step and how far each move leaves the goal."""

from collections.abc import Iterable

import torch

from pipelines.cayley.recipe import BaseRecipe, Targets
from pipelines.cayley.walks import Samples


class Recipe(BaseRecipe):
    def batches(self) -> Iterable[Targets]:
        return map(walk_targets, self.walk_batches())


def walk_targets(samples: Samples) -> Targets:
    """At depth d, a move that undoes a step leaves d − 1 and one that walks on leaves d + 1. Each kind weighs half."""
    homeward = samples.homeward / samples.homeward.sum(dim=1, keepdim=True)
    outward = samples.outward / samples.outward.sum(dim=1, keepdim=True).clamp(min=1)
    q = samples.depths[:, None] + torch.where(samples.homeward, -1.0, 1.0)
    return Targets(samples.states, q=q, q_weights=(homeward + outward) / 2, policy=homeward, value=samples.depths)
