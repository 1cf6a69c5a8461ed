"""Bellman updates on what the beam visits. A beam seeks out the states that a network is too hopeful about."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from pipelines.cayley.cpu_beam import CpuBeam
from pipelines.cayley.model import Model
from pipelines.cayley.recipe import BaseRecipe, ParentRole, Targets
from pipelines.cayley.recipes.bellman import backed_up
from pipelines.cayley.recipes.walks import walk_targets
from pipelines.cayley.scorers import IntegerValue, model_scorer
from pipelines.cayley.settings import ScoringSettings

WIDTH = 128
BATCHES_PER_TARGET = 8
WALK_BATCHES_PER_BATCH = 3


class Recipe(BaseRecipe):
    parent_is: ClassVar[ParentRole] = "start"

    def batches(self) -> Iterable[Targets]:
        model, size = self.target_model(), self.plan.batch
        target_network, visited = IntegerValue(model), self._visited(model, BATCHES_PER_TARGET * size)
        for start in range(0, len(visited), size):
            yield backed_up(self, target_network, self.tensor(visited[start : start + size]))
            yield from map(walk_targets, self.walk_batches(WALK_BATCHES_PER_BATCH))

    def _visited(self, model: Model, count: int) -> np.ndarray:
        beam = CpuBeam(self.ball, model_scorer(model, self.ball.pieces, ScoringSettings()))
        layers: list[np.ndarray] = []
        while sum(map(len, layers)) < 2 * count:
            beam.start(self.fresh_scrambles(1), WIDTH)
            for _ in range(3 * self.plan.walk_length):
                layers.append(beam.states)
                step = beam.step()
                if len(step.in_ball) or not len(step.links):
                    break
        return self.rng.permutation(np.concatenate(layers))[:count]
