"""Knuth's counts for m=3 ("Claude's Cycles", 2026), from an enumeration of the environment's legal play."""

import numpy as np
import pytest

from pipelines.cycles.environment import Environment
from pipelines.cycles.torus import Torus


def all_cycles(m):
    """[cycles, m³]: the axis that each Hamiltonian cycle bumps at each vertex."""
    games, axes = Environment(Torus(m)), np.zeros((1, m**3), np.int8)
    for _ in range(m**3):
        parents, actions = np.nonzero(games.masks())
        games.vertices, games.steps, games.visited = (
            games.vertices[parents],
            games.steps[parents],
            games.visited[parents],
        )
        axes = axes[parents]
        axes[np.arange(len(axes)), games.vertices] = actions
        games.step(actions)
    return axes


def lifts(cycles, m):
    """Whether each cycle is still Hamiltonian when i, j and s are read as first, middle or last."""
    i, j, k = np.indices((m, m, m)).reshape(3, -1)
    i, j, s = ((value > 0).astype(int) + (value == m - 1) for value in (i, j, (i + j + k) % m))
    model = (i * 3 + j) * 3 + (s - i - j) % 3
    games, alive = Environment(Torus(m), len(cycles)), np.ones(len(cycles), bool)
    for _ in range(m**3):
        rewards, _ = games.step(cycles[np.arange(len(cycles)), model[games.vertices]])
        alive &= rewards > 0
    return alive


def count_decompositions(cycles):
    """With axes written 1, 2, 3 in two bits, the third cycle is the exclusive or of two that share no arc."""
    places = 4 ** np.arange(cycles.shape[1])
    first, second, third = (((cycles + 1) @ places)[cycles[:, 0] == axis] for axis in range(3))
    third, low_bits, count = set(third.tolist()), places.sum(), 0
    for cycle in first:
        rest = cycle ^ second
        count += len(third.intersection(rest[(rest | rest >> 1) & low_bits == low_bits].tolist()))
    return count


@pytest.fixture(scope="module")
def cycles():
    return all_cycles(3)


def test_cycles_and_decompositions(cycles):
    assert (len(cycles), count_decompositions(cycles)) == (11_502, 4_554)


def test_those_that_generalise(cycles):
    to_five = cycles[lifts(cycles, 5)]
    general = to_five[lifts(to_five, 7)]
    assert (len(to_five), len(general), count_decompositions(general)) == (1_012, 996, 760)


def test_two_has_cycles_and_no_decomposition():
    cycles = all_cycles(2)
    assert len(cycles) > 0 and count_decompositions(cycles) == 0
