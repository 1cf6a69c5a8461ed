import numpy as np
import pytest
from hypothesis import given, settings

from pipelines.cayley import chain, classical, group, short_words, word_table
from pipelines.cayley.builtin import cube3, scrambled
from pipelines.cayley.classical import ClassicalSolver
from pipelines.errors import InputError, RefusedError
from tests.pipelines.cayley.families import (
    distances,
    lrx,
    lx,
    pancakes,
    public,
    puzzle_of,
    small_puzzles,
    solves,
    swap,
    three_cycles,
)


@pytest.fixture(autouse=True, scope="module")
def small_tables(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RL_CACHE", str(tmp_path_factory.mktemp("small-tables")))
        patch.setattr(word_table, "MAX_ROWS", 2000)
        patch.setattr(short_words, "MAX_CELLS", 400_000)
        yield


def mean_length(puzzle, states, width=16):
    solver = ClassicalSolver(puzzle)
    paths = [solver.solve(state, width) for state in states]
    assert all(solves(puzzle, state, path) for state, path in zip(states, paths, strict=True))
    return np.mean([len(path) for path in paths])


def shuffled(puzzle):
    rng = np.random.default_rng(0)
    return [rng.permutation(puzzle.goal) for _ in range(8)]


@settings(max_examples=20)
@given(small_puzzles())
def test_solves_any_small_puzzle(puzzle):
    reachable = distances(puzzle)
    states = list(reachable)[:: 1 + len(reachable) // 12]
    assert mean_length(puzzle, np.array(states), width=1) >= np.mean([reachable[state] for state in states])


@pytest.mark.parametrize(
    ("puzzle", "bound"),
    [
        (pancakes(30), 2 * 30 - 3),  # bringing each to the top, then down
        (lrx(30), 30 * 29),  # twice the conjectured diameter
        (lx(12), 12 * 12),
        (lrx(24, goal=[0] * 12 + [1] * 12), 24 * 23 / 2),
        (puzzle_of([np.random.default_rng(seed).permutation(14).tolist() for seed in (1, 2, 3)]), 2000),
    ],
    ids=["pancakes", "LRX", "no inverses", "two colours", "random generators"],
)
def test_words_are_short(puzzle, bound):
    assert mean_length(puzzle, shuffled(puzzle)) <= bound


def test_a_wider_beam_finds_shorter_cube_paths():
    cube = cube3()
    states = scrambled(cube, 10, np.random.default_rng(0)).states.values()
    assert mean_length(cube, states, width=64) + 10 < mean_length(cube, states, width=1) < 130
    assert ClassicalSolver(cube).solve(cube.goal) == []


def test_a_parity_hidden_by_alike_stickers_is_mended():
    for alike in (0, 4, 8):
        puzzle = three_cycles(10, goal=sorted([*range(9), alike]))
        assert mean_length(puzzle, shuffled(puzzle), width=1) > 0


def test_cube444(shared_data):
    competition = public(shared_data, "cube444")
    assert mean_length(competition.puzzle, list(competition.states.values())[::100]) < 300


def test_an_unreachable_state_is_refused_with_the_cause():
    with pytest.raises(InputError, match=r"not reachable.*swapped"):
        ClassicalSolver(three_cycles(5)).solve(np.array(swap(5, 0, 1)))


def test_the_table_is_built_once_for_each_fingerprint(monkeypatch):
    state = shuffled(lrx(7))[0]
    path = ClassicalSolver(lrx(7)).solve(state)
    monkeypatch.delattr(classical, "build_word_table")
    assert ClassicalSolver(lrx(7)).solve(state) == path
    with pytest.raises(NameError):
        ClassicalSolver(lrx(7, goal=[0, 0, 1, 2, 3, 4, 5]))


@pytest.mark.parametrize(
    ("module", "limit", "cause"),
    [
        (chain, "MAX_CELLS", "on 40 stickers would be too large"),
        (word_table, "MAX_LETTERS", r"words of over \d+ moves"),
    ],
)
def test_a_table_past_the_limit_is_refused_and_tried_only_once(monkeypatch, module, limit, cause):
    puzzle = puzzle_of([np.random.default_rng(seed).permutation(40).tolist() for seed in (1, 2)])
    monkeypatch.setattr(module, limit, 1000)
    solver = ClassicalSolver(puzzle)
    monkeypatch.delattr(classical, "build_word_table")
    with pytest.raises(RefusedError, match=cause):
        solver.solve(puzzle.apply(puzzle.goal, [0, 1]))


def test_a_path_past_the_limit_is_refused(monkeypatch):
    solver, state = ClassicalSolver(lx(12)), shuffled(lx(12))[0]
    monkeypatch.setattr(classical, "MAX_MOVES", len(solver.solve(state)) - 1)
    with pytest.raises(RefusedError, match=r"would have \d+ moves or more"):
        solver.solve(state)


def test_a_state_whose_reachability_is_undecided_is_refused(monkeypatch):
    puzzle = three_cycles(6)
    monkeypatch.setattr(group, "DEAD_END_LIMITS", [])
    with pytest.raises(RefusedError, match="it may have none"):
        ClassicalSolver(puzzle).solve(np.array(swap(6, 0, 1)))
