"""Playing with a network, compiled. `policy.py` computes the same networks in torch, for their gradients.

The cost of a step does not grow with m. The MLP's input gains one bit a step, so its first layer is a running sum.
The GNN is read at the current vertex, which two rounds of messages connect only to vertices two arcs away.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from pipelines.cycles.environment import CYCLE_CLOSED, NEW_VERTEX, SCALARS, is_legal, take_step, write_scalars
from pipelines.cycles.torus import NO_ARC, Tables, Torus, as_text

CONSTANT, MLP, GNN, LOCAL = range(4)
NODE_FEATURES = 4
GNN_NODES = 7
"""The current vertex and its six neighbours."""
GNN_INPUTS = 2 * NODE_FEATURES + 1
"""A node's features, the mean of its neighbours', and its share in the mean that the current vertex receives."""
VIEW_WIDTHS = (0, SCALARS, GNN_NODES * GNN_INPUTS, 18)


class Network(NamedTuple):
    """float32 weights, [inputs, outputs]. A `CONSTANT` network has only `head_bias`."""

    kind: int
    visited: np.ndarray
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray
    head: np.ndarray
    head_bias: np.ndarray


class Episode(NamedTuple):
    """One row per step. A failed episode's last step is the one out of its dead end."""

    vertices: np.ndarray
    views: np.ndarray
    masks: np.ndarray
    chances: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray

    @property
    def cycle(self) -> str | None:
        return as_text(self.actions) if self.rewards[-1] == CYCLE_CLOSED else None


def constant_network(logits: tuple[float, ...]) -> Network:
    matrix, vector = np.zeros((0, 0), np.float32), np.zeros(0, np.float32)
    return Network(CONSTANT, matrix, matrix, vector, matrix, vector, matrix, np.array([*logits, 0], np.float32))


def empty_episode(torus: Torus, network: Network) -> Episode:
    """Room for the longest episode."""
    return Episode(
        np.zeros(torus.size, np.int64),
        np.empty((torus.size, VIEW_WIDTHS[network.kind]), np.float32),
        np.empty((torus.size, 3), bool),
        np.empty((torus.size, 3), np.float32),
        np.empty(torus.size, np.int64),
        np.empty(torus.size, np.float32),
    )


def play(torus: Torus, network: Network, rng: np.random.Generator) -> Episode:
    episode = empty_episode(torus, network)
    steps = play_from(torus.tables, network, episode, 0, torus.size, rng)
    return Episode(*(array[:steps] for array in episode))


@njit(cache=True, fastmath=True)
def play_from(
    tables: Tables, network: Network, episode: Episode, given: int, until: int, rng: np.random.Generator
) -> int:
    """Repeats the first `given` actions of `episode`, then fills in the rest. Returns the number of steps.

    It stops early at step `until`, once that step's mask is known.
    """
    successors = tables.successors
    vertices, views, masks, chances, actions, rewards = episode
    visited = np.zeros(len(successors), np.bool_)
    visited[0] = True
    running = np.zeros(len(network.first_bias), np.float32)
    scratch = np.empty((3, 2 * len(running)), np.float32)
    logits = np.empty(4, np.float32)
    _copy(network.head_bias, logits)
    vertex = steps = 0
    while True:
        vertices[steps] = vertex
        choices = 0
        for action in range(3):
            masks[steps, action] = is_legal(successors, visited, vertex, steps, action)
            choices += masks[steps, action]
        if steps == until:
            return steps
        if network.kind == MLP:
            for unit in range(len(running)):
                running[unit] += network.visited[vertex, unit]
        if steps >= given:
            if network.kind != CONSTANT:
                _look(tables, network.kind, visited, vertex, steps, views[steps])
                if choices > 1:
                    _forward(network, views[steps], running, scratch, logits)
            actions[steps] = _sample(logits, masks[steps], chances[steps], rng.random())
        vertex, rewards[steps] = take_step(successors, visited, vertex, steps, actions[steps])
        steps += 1
        if rewards[steps - 1] != NEW_VERTEX:
            return steps


@njit(cache=True, fastmath=True)
def _sample(logits: np.ndarray, mask: np.ndarray, chances: np.ndarray, draw: float) -> int:
    """Draws from the masked softmax, which it leaves in `chances`."""
    best = 0
    for action in range(3):
        if mask[action] and (not mask[best] or logits[action] > logits[best]):
            best = action
    for action in range(3):
        chances[action] = 1 if action == best else np.exp(logits[action] - logits[best]) if mask[action] else 0
    scale = np.float32(1) / (chances[0] + chances[1] + chances[2])
    for action in range(3):
        chances[action] *= scale
    return 0 if draw < chances[0] else 1 if draw < chances[0] + chances[1] else 2 if mask[2] else best


@njit(cache=True)
def _look(tables: Tables, kind: int, visited: np.ndarray, vertex: int, steps: int, view: np.ndarray) -> None:
    """What the network sees, apart from the MLP's visited bits."""
    if kind == MLP:
        write_scalars(tables.m, vertex, steps, view)
    elif kind == GNN:
        _look_at_nodes(tables, visited, vertex, view)
    else:
        _look_ahead(tables, visited, vertex, view)


@njit(cache=True)
def _look_ahead(tables: Tables, visited: np.ndarray, vertex: int, view: np.ndarray) -> None:
    """For each successor, six bits: whether it is open, and which other ways into it and which ways out of it are."""
    view[:] = 0
    for action in range(3):
        target = tables.successors[vertex, action]
        if target == NO_ARC or visited[target]:
            continue
        for axis in range(3):
            source, onward = tables.predecessors[target, axis], tables.successors[target, axis]
            view[6 * action + axis] = axis == action or (source != NO_ARC and not visited[source])
            view[6 * action + 3 + axis] = onward != NO_ARC and not visited[onward]


@njit(cache=True)
def _look_at_nodes(tables: Tables, visited: np.ndarray, current: int, view: np.ndarray) -> None:
    """Messages pass both ways along each arc. A node's features: is current, is visited, is the start, its fiber."""
    m, successors, predecessors = tables
    fiber = (current // (m * m) + current // m + current) % m
    view[:] = 0
    for place in range(GNN_NODES):
        node, shift = _neighbour(successors, predecessors, current, place)
        if node == NO_ARC:
            continue
        degree = 0
        for other in range(GNN_NODES):
            degree += other > 0 and _neighbour(successors, predecessors, node, other)[0] != NO_ARC
        for other in range(GNN_NODES):
            sender, further = _neighbour(successors, predecessors, node, other)
            if sender == NO_ARC:
                continue
            at, share = place * GNN_INPUTS + (NODE_FEATURES if other else 0), 1 / degree if other else 1.0
            reading = fiber + shift + further
            view[at] += share * (sender == current)
            view[at + 1] += share * visited[sender]
            view[at + 2] += share * (sender == 0)
            view[at + 3] += share * (reading + m * (reading < 0) - m * (reading >= m)) / m
            if place == 0 and other > 0:
                view[(other + 1) * GNN_INPUTS - 1] = share


@njit(cache=True, inline="always")
def _neighbour(successors: np.ndarray, predecessors: np.ndarray, vertex: int, place: int) -> tuple[int, int]:
    """The vertex itself, its successors, then its predecessors; and how much further on their fiber is."""
    if place == 0:
        return int(vertex), 0
    return (int(successors[vertex, place - 1]), 1) if place <= 3 else (int(predecessors[vertex, place - 4]), -1)


@njit(cache=True, fastmath=True)
def _forward(network: Network, view: np.ndarray, running: np.ndarray, scratch: np.ndarray, logits: np.ndarray) -> None:
    width = len(running)
    inner, node, outer = scratch[0, : len(network.second)], scratch[1, :width], scratch[2, :width]
    if network.kind == GNN:
        inner[:] = 0
        for place in range(GNN_NODES):
            inputs = view[place * GNN_INPUTS : (place + 1) * GNN_INPUTS]
            _affine(inputs, network.first, network.first_bias, node)
            part, share = (inner[width:], inputs[-1]) if place else (inner[:width], np.float32(1))
            for unit in range(width):
                part[unit] += share * max(node[unit], np.float32(0))
    else:
        _affine(view, network.first, network.first_bias, inner)
        for unit in range(width):
            inner[unit] = max(inner[unit] + running[unit], np.float32(0))
    _affine(inner, network.second, network.second_bias, outer)
    residual = np.float32(network.kind == GNN)
    for unit in range(width):
        outer[unit] = max(outer[unit], np.float32(0)) + residual * inner[unit]
    _affine(outer, network.head, network.head_bias, logits)


@njit(cache=True, fastmath=True)
def _affine(inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray, out: np.ndarray) -> None:
    """Row by row, because most inputs are zero after a ReLU."""
    _copy(bias, out)
    for row in range(len(weights)):
        value = inputs[row]
        if value != 0:
            for column in range(len(out)):
                out[column] += value * weights[row, column]


@njit(cache=True, inline="always")
def _copy(source: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = source` takes seconds to compile, for the sake of its error message."""
    for index in range(len(out)):
        out[index] = source[index]
