"""What a recipe is: the data and the loss of one way to train. Each file in `recipes/` defines one, as `Recipe`."""

import importlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor

from pipelines.cayley.ball import Ball
from pipelines.cayley.mixture import DISTANCE_ALONE, default_mixture
from pipelines.cayley.model import Model
from pipelines.cayley.network import Heads, Network
from pipelines.cayley.own_network import OwnModel, OwnNetwork
from pipelines.cayley.plan import Plan
from pipelines.cayley.walks import Samples, Walker

LABELS_AT_ONCE = 1 << 20
SHIFT_WEIGHT = 1e-3
ParentRole = Literal["optional", "start", "teacher"]


@dataclass
class Targets:
    """What to learn of `states` [n, pieces]. A head without a target is left alone.

    q, q_weights, policy: [n, moves]; each row of weights, and of the policy, sums to at most 1. value: [n].
    """

    states: Tensor
    q: Tensor | None = None
    q_weights: Tensor | None = None
    policy: Tensor | None = None
    value: Tensor | None = None


@dataclass
class BaseRecipe:
    network: Network | OwnNetwork
    walker: Walker
    ball: Ball
    plan: Plan
    parent: Model | None
    rng: np.random.Generator

    parent_is: ClassVar[ParentRole] = "optional"
    """Training starts from the weights of the parent, unless that is a teacher."""
    stops_early: ClassVar[bool] = False
    """Whether a checkpoint that is clearly worse ends the training."""

    @property
    def scoring(self) -> str:
        """Which heads the finished model searches with; see `Model.scoring`."""
        return "q"

    def batches(self) -> Iterable[Targets]:
        """Some more batches. Called again and again, so they may depend on the network as it is now."""
        raise NotImplementedError

    def losses(self, heads: Heads, targets: Targets) -> dict[str, Tensor]:
        """Terms whose sum is minimised."""
        # Distances count a quarter as much as the policy, in units of an eighth of a walk.
        weight, losses = 0.25 / (self.plan.walk_length / 8) ** 2, {}
        if heads.logits is not None and targets.policy is not None:
            losses["policy"] = -(heads.logits.log_softmax(dim=1) * targets.policy).sum(dim=1).mean()
            # A softmax ignores a shift of all logits. Left free, that grows until it drowns them in 8 or 16 bits.
            losses["shift"] = SHIFT_WEIGHT * heads.logits.mean(dim=1).square().mean()
        if heads.q is not None and targets.q is not None and targets.q_weights is not None:
            losses["q"] = weight * ((heads.q - targets.q).square() * targets.q_weights).sum(dim=1).mean()
        if heads.value is not None and targets.value is not None:
            losses["value"] = weight * (0.2 if losses else 4) * (heads.value - targets.value).square().mean()
        return losses

    def model(self, **described: Any) -> Model | OwnModel:
        """The network as it is now."""
        sample = self.walker.batches(4096, 1, self.plan.walk_length)[0].states
        mixture = DISTANCE_ALONE if self.scoring == "value" else default_mixture(self.plan.walk_length)
        if self.parent and self.parent_is != "teacher" and self.parent.scoring == self.scoring:
            mixture = self.parent.mixture
        return self.network.export(sample, scoring=self.scoring, mixture=mixture, **described)

    def target_model(self) -> Model:
        """For a recipe that starts from a parent, and so has the built-in network."""
        model = self.model()
        assert isinstance(model, Model)
        return model

    def walk_batches(self, count: int | None = None) -> list[Samples]:
        """By default as many as are worth making in one go."""
        count = count or max(LABELS_AT_ONCE // len(self.ball.pieces.step) // self.plan.batch, 1)
        return self.walker.batches(self.plan.batch, count, self.plan.walk_length)

    def fresh_scrambles(self, count: int) -> np.ndarray:
        """Piece states, at the ends of walks far longer than those of training."""
        length = 4 * self.plan.walk_length + int(self.rng.integers(2))
        return self.piece_states(self.walker.walks(count, length).states[-count:])

    def tensor(self, array: np.ndarray) -> Tensor:
        """On the training device. Piece states become int16, as the walker's are."""
        return torch.tensor(
            array.astype(np.int16) if array.dtype.kind == "u" else array, device=self.walker.home.device
        )

    def piece_states(self, states: Tensor) -> np.ndarray:
        return states.cpu().numpy().astype(self.ball.pieces.home.dtype)


def recipe_class(name: str) -> type[BaseRecipe]:
    return importlib.import_module(f"pipelines.cayley.recipes.{name}").Recipe
