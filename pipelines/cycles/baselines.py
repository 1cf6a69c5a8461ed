"""Two players that learn nothing, and a graph on which the better of them fails."""

from itertools import permutations

import numpy as np

from pipelines.cycles.annealing import anneal
from pipelines.cycles.rollouts import constant_network, play
from pipelines.cycles.settings import DecomposeSettings
from pipelines.cycles.torus import Torus
from pipelines.errors import InputError
from pipelines.settings import LARGEST

RANDOM = constant_network((0, 0, 0))
FIXED_ORDERS = [constant_network(logits) for logits in permutations((2000, 1000, 0))]
"""Each takes the first legal action in its own order of the three."""
LARGEST_PLANTED = 31
DRAWS = 200


def fixed_order_successes(torus: Torus) -> int:
    """How many of the six fixed orders close a cycle."""
    return sum(play(torus, order, np.random.default_rng(0)).cycle is not None for order in FIXED_ORDERS)


def make_torus(m: int, removed: float, seed: int) -> Torus:
    """The torus, less each arc outside one random Hamiltonian cycle with probability `removed`.

    A graph that some fixed order still solves is drawn again.
    """
    if not removed:
        return Torus(m)
    if not 3 <= m <= LARGEST_PLANTED:
        raise InputError(f"m is {m}; a cycle can be planted for m from 3 to {LARGEST_PLANTED}")
    rng = np.random.default_rng([seed, m])
    for _ in range(DRAWS):
        orders = anneal(m, DecomposeSettings(budget=LARGEST), rng)
        assert orders is not None
        arcs = rng.random((m**3, 3)) >= removed
        arcs[np.arange(m**3), orders[:, 0]] = True
        if not fixed_order_successes(torus := Torus(m, arcs)):
            return torus
    raise InputError(f"removed is {removed}, and a fixed order solved each of {DRAWS} such graphs; try 0.5")
