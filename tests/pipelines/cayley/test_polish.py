import time

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from pipelines.cayley.builtin import cube3
from pipelines.cayley.polish import annealing, polisher
from pipelines.cayley.polish.polisher import OPERATIONS, Polisher
from pipelines.cayley.polish.resolving import beam_resolver
from pipelines.cayley.polish.schedule import Held, polish_all
from pipelines.cayley.polish.settings import OPERATION_NAMES, PolishSettings
from pipelines.cayley.polish.toolkit import Attempt
from pipelines.cayley.scorers import BlindScorer
from pipelines.cayley.settings import SearchSettings
from pipelines.cayley.solver import Solver
from tests.pipelines.cayley.families import (
    distances,
    lrx,
    neighbour_swaps,
    scramble,
    small_puzzles,
    solves,
    walk,
    word,
)

CUBE = cube3()
SWAPS = neighbour_swaps(6)
DETOUR = [0, 1, 2, 0, 1, 0, 2, 1]
"""Has the effect of four swaps, and no two of its moves cancel."""


def polished(puzzle, name, path, *, others=(), tries=1, resolver=None, **options):
    tool, shorter = Polisher(puzzle, PolishSettings(ops=(name,), **options), resolver), path
    for _ in range(tries):
        shorter = tool.apply(name, shorter, others=others)
    assert solves(puzzle, scramble(puzzle, path), shorter)
    assert (tool.accounts[name].attempts, tool.accounts[name].saved) == (tries, len(path) - len(shorter))
    assert (tool.accounts[name].saved_per_minute > 0) == (shorter != path)
    return shorter


@pytest.fixture(scope="module")
def beam():
    """As wide as the group, so that it is a breadth-first search."""
    return beam_resolver(Solver(SWAPS, BlindScorer(), SearchSettings(ball=1)), width=720)


def test_the_settings_name_every_operation():
    assert tuple(OPERATIONS) == OPERATION_NAMES


def test_cancel():
    assert polished(CUBE, "cancel", word(CUBE, "F R L -R U")) == word(CUBE, "F L U")


def test_windows_finds_each_planted_stretch():
    path = word(CUBE, "F D L B F" + " R U -R -U" * 5 + " B L F D B L" + " F F R R" * 6 + " D")
    assert len(polished(CUBE, "windows", path, ball=20_000)) == 5 + 4 + 6 + 1


def test_windows_may_exchange_alike_pieces_only_at_the_end():
    puzzle = neighbour_swaps(4, goal=[0, 0, 1, 2])
    assert polished(puzzle, "windows", [0, 1, 0]) == [0, 1]


def test_shortcuts_inside_one_path():
    assert len(polished(SWAPS, "shortcuts", [4, 3, *DETOUR, 3, 4])) == 8


def test_shortcuts_sees_that_alike_pieces_were_exchanged_halfway():
    puzzle, path = neighbour_swaps(5, goal=[0, 1, 1, 2, 3]), [0, 2, 1, 2]
    assert polished(puzzle, "windows", path, ball=1) == path
    assert len(polished(puzzle, "shortcuts", path)) == distances(puzzle)[tuple(scramble(puzzle, path))] < len(path)


def test_shortcuts_takes_the_best_part_of_each_path():
    # Each pair of words has one effect, too far from the identity for one path's own neighbourhoods to bridge.
    short, long = word(CUBE, "R U " * 10), word(CUBE, "-U -R " * 95)
    other_short, other_long = word(CUBE, "L D " * 10), word(CUBE, "-D -L " * 95)
    path, other = short + other_long, long + other_short
    assert len(polished(CUBE, "shortcuts", path)) > 100
    assert len(polished(CUBE, "shortcuts", path, others=[other])) == 40


def test_classical_replaces_a_long_walk():
    puzzle = lrx(6)
    assert len(polished(puzzle, "classical", walk(puzzle, 200))) <= max(distances(puzzle).values())


@pytest.mark.parametrize("name", ["tails", "segments"])
@pytest.mark.parametrize("with_beam", [True, False])
def test_re_solving(name, with_beam, beam):
    path = [4, 3, *DETOUR, 3, 4]
    assert len(polished(SWAPS, name, path, tries=40, ball=1, resolver=beam if with_beam else None)) == 8


def test_a_search_past_its_deadline_finds_nothing(beam):
    state = scramble(SWAPS, DETOUR)
    assert len(beam(state, 7, np.inf)) == 4
    assert beam(state, 3, np.inf) is None
    assert beam(state, 7, time.monotonic()) is None


@pytest.mark.parametrize(
    ("proposal", "puzzle", "path", "ball"),
    [
        (annealing.commuting_swap, neighbour_swaps(12), [0, 5, 1, 7, 0, 9, 1], 200),
        (annealing.macro_insert, SWAPS, DETOUR, 6),
        (annealing.tail_resolve, SWAPS, DETOUR, 6),
    ],
)
def test_each_proposal_uncovers_what_windows_miss(monkeypatch, proposal, puzzle, path, ball):
    assert proposal in annealing.PROPOSALS
    monkeypatch.setattr(annealing, "PROPOSALS", {proposal: 1.0})
    assert polished(puzzle, "windows", path, ball=ball) == path
    assert len(polished(puzzle, "anneal", path, ball=ball)) < len(path)


@pytest.mark.parametrize(("temperature", "climbs"), [(0, False), (50, True)])
def test_only_a_warm_annealing_accepts_longer_paths(monkeypatch, temperature, climbs):
    seen = []

    def lengthen(kit, attempt):
        seen.append(len(attempt.path))
        return word(CUBE, "R U -R -U " * 6) + attempt.path

    monkeypatch.setattr(annealing, "PROPOSALS", {lengthen: 1.0})
    polished(CUBE, "anneal", word(CUBE, "F D"), ball=1, temperature=temperature, anneal_steps=7)
    assert len(seen) == 7
    assert (max(seen) > 2) == climbs


@settings(max_examples=15)
@given(small_puzzles(stickers=5), st.integers(0, 99))
def test_every_operation_keeps_a_path_valid_before_any_replay(puzzle, seed):
    assume(len(distances(puzzle)) > 1)
    path = walk(puzzle, 14, seed)
    state = scramble(puzzle, path)
    tool = Polisher(puzzle, PolishSettings(ball=8, anneal_steps=10))
    for name in tool.accounts:
        result = OPERATIONS[name](tool.kit, Attempt(path, np.random.default_rng(seed)))
        assert solves(puzzle, state, result) and len(result) <= len(path), name
    assert len(polished(puzzle, "windows", path)) == distances(puzzle)[tuple(state)]


def test_a_result_that_does_not_replay_is_dropped(monkeypatch):
    monkeypatch.setitem(polisher.OPERATIONS, "cancel", lambda kit, attempt: attempt.path[1:])
    assert polished(SWAPS, "cancel", DETOUR) == DETOUR


def test_segments_are_not_offered_where_pieces_look_alike():
    assert "segments" not in Polisher(lrx(4, goal=[0, 0, 1, 2])).accounts


def test_polish_all_reaches_the_exact_distances_and_then_stops():
    paths = [Held(seed, walk(SWAPS, 40, seed)) for seed in range(6)]
    exact = [distances(SWAPS)[tuple(scramble(SWAPS, held.path))] for held in paths]
    tool, reported = Polisher(SWAPS, PolishSettings(ball=6, anneal_steps=3, patience=1)), {}
    polish_all(tool, paths, 3600, lambda held: reported.update({held.id: len(held.path)}))
    assert [reported[held.id] for held in paths] == exact
    assert sum(account.saved for account in tool.accounts.values()) == 6 * 40 - sum(exact)
    assert all(account.attempts for account in tool.accounts.values())


@pytest.mark.parametrize(("seconds", "patience", "attempts"), [(0, 1, 0), (3600, 1, 20), (3600, 2, 40)])
def test_the_budget_and_the_patience_end_the_work(seconds, patience, attempts):
    tool = Polisher(SWAPS, PolishSettings(ops=("tails",), patience=patience, threads=1))
    polish_all(tool, [Held(0, [0, 1])], seconds, pytest.fail)
    assert tool.accounts["tails"].attempts == attempts
