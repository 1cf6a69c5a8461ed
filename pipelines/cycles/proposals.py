"""Proposes rules from a clock and a few forms, and screens them on small m.

Every arc advances the clock by one, so the vertices with one reading are a layer whose arcs all lead to the next.
Each layer can thus be made valid by itself, and a cycle is Hamiltonian when its return map, once round the clock,
is a single cycle on the m² points of a layer.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations, permutations, product

import numpy as np
from numba import njit

from pipelines.cycles.rules import STRAIGHT, Condition, Form, Layer, Rule, holds

ORDERS = np.array(list(permutations(range(3))))
CYCLE_ON_AXIS = np.argsort(ORDERS, axis=1)
MARKS = (0, -1)
"""A rule may ask whether a form is 0 or m − 1: the two ends of its range, which mean the same for every m."""
GENERIC_SIZE = 13
"""Large enough for the marked lines to meet as they do for every larger m."""


def valid_layers(forms: Sequence[Form]) -> list[Layer]:
    """Every layer that tells vertices apart only by the marks of these forms, and sends each cycle once into each
    vertex of the next layer.
    """
    tests = list(product(forms, MARKS))
    answers = np.stack([holds((test,), GENERIC_SIZE).ravel() for test in tests], axis=1)
    kinds, kind_at = np.unique(answers, axis=0, return_inverse=True)
    kind_at = kind_at.reshape(GENERIC_SIZE, GENERIC_SIZE)
    sources = np.stack([np.roll(kind_at, 1, axis=0), np.roll(kind_at, 1, axis=1), kind_at], axis=2).reshape(-1, 3)
    tables = np.zeros((1, 0), np.int8)
    for kind in range(len(kinds)):
        tables = np.column_stack([tables.repeat(6, axis=0), np.tile(np.arange(6, dtype=np.int8), len(tables))])
        for source in np.unique(sources[sources.max(axis=1) == kind], axis=0):
            by_i, by_j, by_k = (CYCLE_ON_AXIS[tables[:, source[axis]], axis] for axis in range(3))
            tables = tables[(by_i != by_j) & (by_j != by_k) & (by_k != by_i)]
    conditions = {
        tuple(tests[test] for test in chosen): np.logical_and.reduce(kinds[:, chosen], axis=1)
        for length in range(1, len(forms) + 1)
        for chosen in combinations(range(len(tests)), length)
    }
    return [_as_branches(table, conditions) for table in tables]


def _as_branches(table: np.ndarray, conditions: dict[Condition, np.ndarray]) -> Layer:
    """A short list of branches for a table of orders by kind of vertex, where kind 0 has no mark. Greedy."""
    branches = []
    left = np.ones(len(table), bool)
    while (table[left] != table[0]).any():
        pure = {test: table[left & kinds] for test, kinds in conditions.items() if len(set(table[left & kinds])) == 1}
        condition = max(pure, key=lambda test: (pure[test][0] != table[0], len(pure[test])))
        branches.append((condition, _text(pure[condition][0])))
        left &= ~conditions[condition]
    return Layer(tuple(branches), _text(table[0]))


def _text(order: int) -> str:
    return "".join(map(str, ORDERS[order]))


def screen(clock: Form, layers: Sequence[Layer], depth: int, sizes: Iterable[int]) -> list[Rule]:
    """Of all rules made of `depth` of these layers, those that hold for every one of `sizes`, simplest first."""
    choices = np.ascontiguousarray(np.indices((len(layers),) * depth, np.int16).reshape(depth, -1).T)
    for m in sizes:
        maps = np.stack([_maps(layer, m, 1) for layer in layers])
        choices = choices[_are_hamiltonian(maps, _maps(STRAIGHT, m, m - depth), choices)]
    rules = [Rule(clock, tuple(layers[layer] for layer in choice)) for choice in choices]
    return sorted(rules, key=lambda rule: (rule.branches, len(rule.source(""))))


def _maps(layer: Layer, m: int, steps: int) -> np.ndarray:
    """[3, m²]: where each cycle takes each point i·m + j, by `steps` bumps of its axis."""
    axes = layer.orders(m).transpose(2, 0, 1)
    i, j = np.indices((m, m))
    return np.ascontiguousarray(((i + steps * (axes == 0)) % m * m + (j + steps * (axes == 1)) % m).reshape(3, -1))


@njit(cache=True)
def _are_hamiltonian(maps: np.ndarray, rest: np.ndarray, choices: np.ndarray) -> np.ndarray:
    points = rest.shape[1]
    verdicts = np.ones(len(choices), np.bool_)
    for rule in range(len(choices)):
        for cycle in range(3):
            point = rounds = 0
            while rounds == 0 or (point != 0 and rounds <= points):
                for place in range(choices.shape[1]):
                    point = maps[choices[rule, place], cycle, point]
                point = rest[cycle, point]
                rounds += 1
            if rounds != points:
                verdicts[rule] = False
                break
    return verdicts
