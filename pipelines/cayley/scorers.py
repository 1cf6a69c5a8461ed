"""Ways to score moves beyond one pass of one model: by the value of each child, by shortlist, by ensemble."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pipelines.cayley.beam import Scorer
from pipelines.cayley.integer_network import IntegerScorer
from pipelines.cayley.mixture import DISTANCE_ALONE, Mixture
from pipelines.cayley.model import Model
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.settings import ScoringSettings
from pipelines.errors import InputError

CHILDREN_AT_ONCE = 1 << 14

Value = Callable[[np.ndarray], np.ndarray]
"""From piece states [n, pieces] to float32 [n], their distances."""


def model_scorer(model: Model, pieces: Pieces, settings: ScoringSettings, reranker: Model | None = None) -> Scorer:
    """The model's own way of scoring, with whatever the settings change."""
    mixture = settings.changed(model.mixture)
    if reranker and not settings.shortlist:
        raise InputError("a reranker needs a shortlist; add --shortlist 3")
    if model.scoring == "value":
        if settings.shortlist or settings.policy_weight:
            raise InputError("this model has only a value head, so it has no shortlist and no policy to weigh")
        return ValueScorer(IntegerValue(model), pieces, mixture)
    if not settings.shortlist:
        return IntegerScorer(dataclasses.replace(model, mixture=mixture))
    shortlister = IntegerScorer(dataclasses.replace(model, mixture=mixture._replace(q_weight=mixture.q_weight / 2)))
    return ShortlistScorer(shortlister, IntegerValue(reranker or model), pieces, settings.shortlist)


class IntegerValue:
    """The value head alone, run as the Q head of a puzzle with one move."""

    def __init__(self, model: Model) -> None:
        head: dict[str, Any] = {"head": model.head[[-1, -1]], "head_bias": model.head_bias[[-1, -1]]}
        self.model, self._scorer = model, IntegerScorer(dataclasses.replace(model, **head, mixture=DISTANCE_ALONE))

    def __call__(self, states: np.ndarray) -> np.ndarray:
        out = np.empty((len(states), 1), np.float32)
        self._scorer.costs(states, out)
        return out[:, 0]


def child_values(value: Value, pieces: Pieces, states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """float32 [n, k]: the value of each state after each of its moves [n, k]."""
    values = np.empty(moves.shape, np.float32)
    parents_at_once = max(CHILDREN_AT_ONCE // moves.shape[1], 1)
    for start in range(0, len(states), parents_at_once):
        part = slice(start, start + parents_at_once)
        children = pieces.step[moves[part, :, None], states[part, None, :]]
        values[part] = value(children.reshape(-1, pieces.count)).reshape(-1, moves.shape[1])
    return values


class ValueScorer:
    """One pass a child."""

    def __init__(self, value: Value, pieces: Pieces, mixture: Mixture) -> None:
        self.value, self.pieces, self.memory, self.weight = value, pieces, mixture.memory, mixture.q_weight

    def costs(self, states: np.ndarray, out: np.ndarray) -> None:
        all_moves = np.broadcast_to(np.arange(out.shape[1]), out.shape)
        out[:] = self.weight * child_values(self.value, self.pieces, states, all_moves)


class ShortlistScorer:
    """Only each state's cheapest moves stay, and half of their predicted distance is the child's own value."""

    def __init__(self, shortlister: IntegerScorer, value: Value, pieces: Pieces, keep: int) -> None:
        self.shortlister, self.value, self.pieces, self.keep = shortlister, value, pieces, keep
        self.memory = shortlister.memory

    def costs(self, states: np.ndarray, out: np.ndarray) -> None:
        self.shortlister.costs(states, out)
        moves = np.argsort(out, axis=1)[:, : self.keep]
        values = child_values(self.value, self.pieces, states, moves)
        kept = np.take_along_axis(out, moves, axis=1) + self.shortlister.q_weight * values
        out[:] = np.inf
        np.put_along_axis(out, moves, kept, axis=1)


class EnsembleScorer:
    """The mean cost of several scorers."""

    def __init__(self, members: Sequence[Scorer]) -> None:
        self.members, self.memory = members, float(np.mean([member.memory for member in members]))

    def costs(self, states: np.ndarray, out: np.ndarray) -> None:
        out[:] = 0
        one = np.empty_like(out)
        for member in self.members:
            member.costs(states, one)
            out += one
        out /= len(self.members)


class BlindScorer:
    """Every move costs the same. A beam that is wide enough is then a breadth-first search."""

    memory = 0.0

    def costs(self, states: np.ndarray, out: np.ndarray) -> None:
        out[:] = 0
