import itertools
import math

import numpy as np
import pytest
from hypothesis import given

from pipelines.cayley.builtin import cube3
from pipelines.cayley.symmetries import find_symmetries
from tests.pipelines.cayley.families import lrx, lx, pancakes, public, puzzle_of, small_puzzles, swap, transpositions


def keeps_colour_classes(puzzle, stickers):
    return len(set(zip(puzzle.goal, puzzle.goal[stickers], strict=True))) == len(set(puzzle.goal))


def check_group(puzzle, symmetries):
    assert symmetries.stickers[0].tolist() == list(range(len(puzzle.goal)))
    maps = {tuple(moves) for moves in symmetries.moves}
    assert len(maps) == len(symmetries)
    assert {tuple(a[b]) for a in symmetries.moves for b in symmetries.moves} == maps
    for stickers, moves in zip(symmetries.stickers, symmetries.moves, strict=True):
        assert sorted(moves) == list(range(len(puzzle.moves)))
        assert np.array_equal(stickers[puzzle.moves], puzzle.moves[moves][:, stickers])
        assert keeps_colour_classes(puzzle, stickers)


@pytest.mark.parametrize(
    ("puzzle", "count"),
    [
        (cube3(), 48),
        (lrx(200), 2),
        (lx(9), 1),
        (pancakes(12), 1),
        (lrx(6, goal=[0, 0, 0, 1, 1, 2]), 1),
        (transpositions(30), math.factorial(30)),
        (puzzle_of([swap(40, 0, 1), swap(40, 0, 1), swap(40, 1, 2), swap(40, 1, 2), range(40)]), 2),
    ],
)
def test_known_counts(puzzle, count):
    group = find_symmetries(puzzle)
    assert group.count == count
    subgroup = group.subgroup(48)
    assert len(subgroup) == min(count, 48)
    check_group(puzzle, subgroup)


# The 4×4×4 has one more than its shape has: mirror only the inner slices.
@pytest.mark.parametrize(
    ("name", "count", "orders"),
    [("ihes", 48, {30: 24, 64: 48}), ("megaminx", 120, {60: 60, 64: 60, 500: 120}), ("cube444", 96, {24: 24, 60: 48})],
)
def test_competition_puzzles(shared_data, name, count, orders):
    puzzle = public(shared_data, name).puzzle
    assert find_symmetries(puzzle).count == count
    for cap, order in orders.items():
        subgroup = find_symmetries(puzzle).subgroup(cap)
        assert len(subgroup) == order
        check_group(puzzle, subgroup)


def test_a_cap_of_one_leaves_the_identity():
    assert find_symmetries(cube3()).subgroup(1).moves.tolist() == [list(range(12))]


@given(small_puzzles(stickers=5))
def test_count_agrees_with_trying_every_relabelling(puzzle):
    moves, maps = sorted(puzzle.moves.tolist()), set()
    for stickers in map(np.array, itertools.permutations(range(len(puzzle.goal)))):
        images = stickers[puzzle.moves][:, np.argsort(stickers)]
        if sorted(images.tolist()) == moves and keeps_colour_classes(puzzle, stickers):
            maps.add(images.tobytes())
    assert find_symmetries(puzzle).count == len(maps)
    check_group(puzzle, find_symmetries(puzzle).subgroup(120))
