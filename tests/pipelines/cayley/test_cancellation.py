import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.cayley.builtin import cube3
from pipelines.cayley.cancellation import cancel
from tests.pipelines.cayley.families import lx, public, puzzle_of, small_puzzles, word

CUBE = cube3()


@pytest.mark.parametrize(
    ("path", "shortened"),
    [
        ("", ""),
        ("R U -U -R", ""),
        ("R R R", "-R"),
        ("R L -R", "L"),
        ("F U D U D U D U D -F", ""),
        ("R U -R -U", "R U -R -U"),
        ("-R -R", "R R"),
    ],
)
def test_cube(path, shortened):
    assert cancel(CUBE, word(CUBE, path)) == word(CUBE, shortened)


def test_a_move_without_an_inverse_cancels_at_its_order():
    assert cancel(lx(5), [1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0]) == [0, 0, 0, 0]


def test_powers_copies_and_the_identity():
    turn = np.roll(np.arange(7), 1)
    puzzle = puzzle_of([turn, turn[turn][turn], turn, range(7)])
    assert cancel(puzzle, [0, 3, 2, 0]) == [1]


def test_a_move_of_enormous_order():
    cycles = np.split(np.arange(100), np.cumsum([2, 3, 5, 7, 11, 13, 17, 19]))
    move = np.concatenate([np.roll(cycle, 1) for cycle in cycles])
    puzzle = puzzle_of([move, np.argsort(move)])
    assert cancel(puzzle, [0] * 700 + [1] * 400) == [0] * 300


@given(small_puzzles(), st.lists(st.integers(0, 5), max_size=40))
def test_the_permutation_is_kept_and_one_pass_is_enough(puzzle, path):
    path = [move % len(puzzle.moves) for move in path]
    cancelled, identity = cancel(puzzle, path), np.arange(len(puzzle.goal))
    assert np.array_equal(puzzle.apply(identity, cancelled), puzzle.apply(identity, path))
    assert len(cancel(puzzle, cancelled)) == len(cancelled) <= len(path)


def test_megaminx_sample(shared_data):
    puzzle = public(shared_data, "megaminx").puzzle
    with (shared_data / "megaminx" / "sample_submission.csv").open() as rows:
        paths = [word(puzzle, row["path"].replace(".", " ")) for row in csv.DictReader(rows)]
    assert sum(len(cancel(puzzle, path)) for path in paths) <= 415_237
