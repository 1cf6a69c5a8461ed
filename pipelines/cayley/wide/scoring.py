"""Running models on a device: by the Q and policy heads, by the value of each child, by shortlist, by ensemble."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pipelines.cayley.model import Features, Model
from pipelines.cayley.wide.arrays import Array, Ops


class Network(NamedTuple):
    """The arrays of a `Model`, with only the outputs that are used."""

    features: Features
    embedding: Array
    layers: Array
    biases: Array
    head: Array
    head_bias: Array

    @classmethod
    def of(cls, model: Model, outputs: slice) -> "Network":
        return cls(
            model.features, model.embedding, model.layers, model.biases, model.head[outputs], model.head_bias[outputs]
        )

    def placed(self, place: Callable[..., Array]) -> "Network":
        """The head stays in float32: 16 bits would round distances to an eighth of a move."""
        body = (place(array, fast=True) for array in (self.embedding, self.layers, self.biases))
        return Network._make([Features(*map(place, self.features)), *body, place(self.head), place(self.head_bias)])


class Member(NamedTuple):
    """One member of an ensemble. A move costs what `per_move` says of it, plus what `per_child` says of its result.

    weights: float32 [3], of Q, of the policy's surprisal and of the child's value.
    judged: [k]. Only the k cheapest moves go to `per_child`, and the others are dropped.
    """

    per_move: Network | None
    per_child: Network | None
    weights: Array
    judged: Array

    @classmethod
    def of(cls, per_move: Model | None, per_child: Model | None, value_weight: float = 0, judged: int = 0) -> "Member":
        weights = (per_move.mixture.q_weight, per_move.mixture.policy_weight) if per_move else (0, 0)
        return cls(
            Network.of(per_move, slice(-1)) if per_move else None,
            Network.of(per_child, slice(-1, None)) if per_child else None,
            np.array([*weights, value_weight], np.float32),
            np.arange(max(judged, 1), dtype=np.int32),
        )

    def placed(self, place: Callable[..., Array]) -> "Member":
        networks = (None if network is None else network.placed(place) for network in (self.per_move, self.per_child))
        return Member._make([*networks, place(self.weights), place(self.judged)])


def costs(xp: Ops, members: tuple[Member, ...], step: Array, states: Array) -> Array:
    """float32 [n, moves], from piece states [n, pieces]."""
    return sum(_member_costs(xp, member, step, states) for member in members) / len(members)


def _member_costs(xp: Ops, member: Member, step: Array, states: Array) -> Array:
    if member.per_move is None:
        return _child_costs(xp, member, step, states, member.judged[None])
    moves, outputs = len(step), _forward(xp, member.per_move, states)
    cost = member.weights[0] * outputs[:, :moves] - member.weights[1] * xp.log_softmax(outputs[:, moves:])
    if member.per_child is None:
        return cost
    shortlist = xp.order(cost)[:, : len(member.judged)]
    added = _child_costs(xp, member, step, states, shortlist)
    return cost + xp.np.amin(xp.np.where(shortlist[..., None] == xp.arange(moves), added[..., None], np.inf), 1)


def _child_costs(xp: Ops, member: Member, step: Array, states: Array, moves: Array) -> Array:
    assert member.per_child is not None
    children = xp.entry(step, moves[..., None], states[:, None])
    values = _forward(xp, member.per_child, children.reshape(-1, states.shape[1]))
    return member.weights[2] * values.reshape(len(states), -1)


def _forward(xp: Ops, network: Network, states: Array) -> Array:
    a, b, first, second = network.features
    feature = xp.arange(len(a))
    rows = xp.entry(first, feature, states[:, a]) + xp.entry(second, feature, states[:, b])
    hidden = (xp.sum_rows(network.embedding, rows) + network.biases[0]).clip(min=0)
    for layer in range(len(network.layers)):
        hidden = hidden + (hidden @ network.layers[layer].T + network.biases[layer + 1]).clip(min=0)
    return xp.cast(hidden, xp.np.float32) @ network.head.T + network.head_bias
