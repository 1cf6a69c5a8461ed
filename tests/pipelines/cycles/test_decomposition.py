import numpy as np
import pytest

from pipelines.cycles.annealing import anneal
from pipelines.cycles.decomposition import EVEN, ODD, decompose
from pipelines.cycles.discovery import discover
from pipelines.cycles.settings import DecomposeSettings, DiscoverSettings
from pipelines.cycles.torus import follow
from pipelines.cycles.verifier import find_fault


def by_function(function, m):
    return follow(m, np.array([list(function(*vertex, m)) for vertex in np.ndindex(m, m, m)], np.int8))


@pytest.mark.parametrize("m", [*range(3, 41), 99, 100])
def test_the_constructions_hold(m):
    cycles = decompose(m, DecomposeSettings())
    assert len(cycles) == 3 and find_fault(m, cycles) is None


@pytest.mark.parametrize("m", [3, 4, 5, 6, 10])
def test_annealing_alone_decomposes(m):
    found = [decompose(m, DecomposeSettings(method="annealing", seed=seed)) for seed in range(2)]
    assert found[0] != found[1] and all(find_fault(m, cycles) is None for cycles in found)


def test_annealing_gives_up_on_two():
    assert anneal(2, DecomposeSettings(budget=0.02), np.random.default_rng(0)) is None


def test_discovery_finds_the_fiber_and_rules_whose_printed_source_holds_beyond_what_it_checked():
    found = discover(DiscoverSettings(up_to=19, seed=5))
    assert next(iter(found.clocks.items())) == ((1, 1, 1), 1)
    assert (found.findings["odd"].rule, found.findings["even"].rule) == (ODD, EVEN)
    printed = {}
    exec(found.source(), printed)
    for m in (3, 4, 20, 21):
        assert find_fault(m, by_function(printed["odd" if m % 2 else "even"], m)) is None
    assert find_fault(4, by_function(printed["odd"], 4))


def knuth(i, j, k, m):
    s = (i + j + k) % m
    if s == 0:
        return "012" if j == m - 1 else "210"
    if s == m - 1:
        return "210" if i == 0 else "120"
    return "201" if i == m - 1 else "102"


@pytest.mark.parametrize("m", range(3, 13))
def test_knuths_rule_holds_for_odd_m_only(m):
    assert (find_fault(m, by_function(knuth, m)) is None) == (m % 2 == 1)


GRAY = "".join("2" if step % 3 < 2 else "1" if step % 9 < 8 else "0" for step in range(27))


@pytest.mark.parametrize(
    ("cycles", "fault"),
    [
        ([GRAY[:-1]], "26 steps"),
        ([GRAY[:-1] + "1"], "ends at (2, 1, 0)"),
        (["0" * 27], "never visits (0, 0, 1)"),
        (["é" + GRAY[1:]], "step 1: 'é' is not an axis"),
        ([GRAY[:-1] + "/"], "step 27: '/'"),
        ([GRAY, GRAY], "cycles 0 and 1 share an arc out of (0, 0, 0)"),
    ],
)
def test_the_verifier_names_the_fault(cycles, fault):
    assert find_fault(3, [GRAY]) is None
    assert fault in find_fault(3, cycles)
