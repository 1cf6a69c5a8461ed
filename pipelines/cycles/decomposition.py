"""Knuth's problem: split all the arcs into three Hamiltonian cycles."""

import numpy as np

from pipelines.cycles.annealing import anneal
from pipelines.cycles.rules import Layer, Rule
from pipelines.cycles.settings import LARGEST_DECOMPOSED, DecomposeSettings, check_size
from pipelines.cycles.torus import follow
from pipelines.errors import RefusedError
from pipelines.reporting import SILENT, Reporter

FIRST, SECOND, SUM = (1, 0), (0, 1), (1, 1)
"""The forms i, j and i + j."""

# The two rules that `discovery.discover` finds.
ODD = Rule(
    (1, 1, 1),
    (Layer(((((SECOND, 0),), "201"),), "021"), Layer(((((SECOND, 0),), "102"),), "120")),
)
EVEN = Rule(
    (1, 1, 1),
    (
        Layer(
            (
                (((SECOND, 0), (FIRST, 0)), "102"),
                (((SECOND, 0), (FIRST, -1)), "021"),
                (((SECOND, -1), (FIRST, 0)), "210"),
                (((FIRST, 0),), "021"),
                (((SUM, -1),), "102"),
                (((SECOND, -1), (FIRST, -1)), "201"),
                (((SECOND, -1), (SUM, 0)), "120"),
                (((SECOND, -1),), "210"),
                (((FIRST, -1), (SUM, 0)), "210"),
            ),
            "012",
        ),
        Layer(((((SECOND, 0),), "120"),), "102"),
        Layer(((((FIRST, 0),), "012"),), "021"),
    ),
)


def decompose(m: int, settings: DecomposeSettings, reporter: Reporter = SILENT) -> list[str]:
    """Three cycles, each as the axes that it bumps from the origin on."""
    check_size(m, LARGEST_DECOMPOSED)
    if m == 2:
        raise RefusedError("m=2 is impossible: no such decomposition exists (Aubert and Schneider, 1982).")
    if settings.method == "construction":
        return follow(m, (ODD if m % 2 else EVEN).orders(m))
    orders = anneal(m, settings, np.random.default_rng(settings.seed), reporter)
    if orders is None:
        raise RefusedError(f"Annealing found no decomposition in {settings.budget:g} s; try --method construction.")
    return follow(m, orders)
