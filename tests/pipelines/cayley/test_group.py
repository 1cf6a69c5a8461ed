import itertools
import math

import numpy as np
import pytest
from hypothesis import given

from pipelines.cayley.builtin import cube3
from pipelines.cayley.chain import Chain
from pipelines.cayley.group import Group, group_order, inverse_state, why_unreachable
from pipelines.cayley.permutations import is_odd
from pipelines.cayley.pieces import Pieces
from tests.pipelines.cayley.families import (
    distances,
    lrx,
    lx,
    public,
    puzzle_of,
    scramble,
    small_puzzles,
    solves,
    swap,
    three_cycles,
    walk,
)

CUBE = cube3()
MATHIEU_24 = [
    [*range(1, 23), 0, 23],
    [0, 1, 16, 12, 3, 5, 8, 17, 2, 6, 11, 22, 13, 18, 19, 14, 9, 10, 4, 21, 15, 20, 7, 23],
    [23, 22, 11, 15, 17, 9, 19, 13, 20, 5, 16, 2, 21, 7, 18, 3, 10, 4, 14, 6, 8, 12, 1, 0],
]


def pieces_of_size(puzzle, size):
    pieces = Pieces.of(puzzle)
    return [slot[slot >= 0] for slot in pieces.layout[pieces.home] if (slot >= 0).sum() == size]


def altered(puzzle, positions, sources):
    """A scrambled state in which the stickers at `sources` were first peeled off and stuck on `positions`."""
    state = puzzle.goal.copy()
    state[positions] = state[sources]
    return puzzle.apply(state, walk(puzzle, 100))


@pytest.mark.parametrize(
    ("puzzle", "order"),
    [
        (CUBE, 43_252_003_274_489_856_000),
        (puzzle_of(MATHIEU_24), 244_823_040),
        (lrx(260), math.factorial(260)),
        (three_cycles(40), math.factorial(40) // 2),
        (puzzle_of([swap(200, k, k + 1) for k in range(0, 200, 2)]), 2**100),
        (puzzle_of([range(3)]), 1),
    ],
    ids=["cube", "M24", "S260", "A40", "2^100", "trivial"],
)
def test_known_orders(puzzle, order):
    assert group_order(puzzle) == Chain(puzzle.moves, np.arange(len(puzzle.goal))).order == order


def test_megaminx_order(shared_data):
    order = math.factorial(20) // 2 * 3**19 * math.factorial(30) // 2 * 2**29
    assert group_order(public(shared_data, "megaminx").puzzle) == order


@given(small_puzzles())
def test_order_and_reachability_agree_with_brute_force(puzzle):
    assert group_order(puzzle) == len(distances(puzzle_of(puzzle.moves.tolist())))
    reachable = distances(puzzle)
    for state in sorted(set(itertools.permutations(puzzle.goal.tolist())))[::7]:
        assert (why_unreachable(puzzle, np.array(state)) is None) == (state in reachable)


def test_each_fault_of_a_cube_is_named():
    corner, (edge, other_edge, *_) = pieces_of_size(CUBE, 3)[0], pieces_of_size(CUBE, 2)
    faults = {
        "has 53 stickers, and the puzzle has 54": CUBE.goal[:-1],
        "has 10 of colour 5, and the goal has 9": altered(CUBE, [0], [53]),
        "no move changes position 13": altered(CUBE, [4, 13], [13, 4]),
        "one too many": altered(CUBE, [0, 9], [9, 0]),
        "twisted": altered(CUBE, corner, np.roll(corner, 1)),
        "flipped": altered(CUBE, edge, edge[::-1]),
        "swapped": altered(CUBE, [*edge, *other_edge], [*other_edge, *edge]),
    }
    for cause, state in faults.items():
        assert cause in why_unreachable(CUBE, state)
    assert why_unreachable(CUBE, altered(CUBE, corner[:2], corner[1::-1]))  # a mirrored corner


def test_a_sticker_outside_its_orbit_is_named():
    puzzle = puzzle_of([swap(6, 0, 1), swap(6, 1, 2), swap(6, 3, 4), swap(6, 4, 5)])
    cause = why_unreachable(puzzle, np.array(swap(6, 0, 5)))
    assert cause == "the piece with colours [0] at positions [5] can never be there"


def test_identical_centres_hide_parity_but_not_a_twist(shared_data):
    competition = public(shared_data, "cube444")
    puzzle = competition.puzzle
    for state in list(competition.states.values())[::5]:
        assert why_unreachable(puzzle, state) is None
        assert np.array_equal(state[Group.of(puzzle).solving_element(state)], puzzle.goal)
    centres = np.concatenate(pieces_of_size(puzzle, 1))[[0, -1]]
    assert why_unreachable(puzzle, altered(puzzle, centres, centres[::-1])) is None
    corner = pieces_of_size(puzzle, 3)[0]
    assert "twisted" in why_unreachable(puzzle, altered(puzzle, corner, np.roll(corner, 1)))
    assert inverse_state(puzzle, puzzle.goal) is None


def test_one_pair_of_alike_stickers_makes_odd_states_reachable():
    odd = swap(30, 10, 20)
    assert "swapped" in why_unreachable(three_cycles(30), np.array(odd))
    puzzle = three_cycles(30, goal=[0, *range(29)])
    assert why_unreachable(puzzle, puzzle.goal[odd]) is None


@pytest.mark.parametrize("puzzle", [CUBE, lrx(9)])
def test_the_inverse_state_is_solved_by_the_inverse_path(puzzle):
    path = walk(puzzle, 40)
    assert solves(puzzle, inverse_state(puzzle, scramble(puzzle, path)), puzzle.inverse[path[::-1]])


@pytest.mark.parametrize("puzzle", [lx(5), lrx(5, goal=[0, 0, 1, 1, 2])])
def test_no_inverse_state_without_inverse_moves_or_with_alike_pieces(puzzle):
    assert inverse_state(puzzle, scramble(puzzle, walk(puzzle, 9))) is None


def test_symmetric_and_alternating_groups_need_no_tables(monkeypatch):
    monkeypatch.setattr("pipelines.cayley.chain.MAX_CELLS", 0)
    odd = np.array(swap(60, 0, 59))
    assert (group_order(lrx(60)), group_order(three_cycles(60))) == (math.factorial(60), math.factorial(60) // 2)
    assert why_unreachable(lrx(60), odd) is None
    assert "swapped" in why_unreachable(three_cycles(60), odd)
    two_alike = three_cycles(60, goal=[0, *range(59)])
    for state in (two_alike.goal, two_alike.goal[odd]):
        element = Group.of(two_alike).solving_element(state)
        assert np.array_equal(state[element], two_alike.goal) and not is_odd(element)


def test_a_smaller_group_with_a_long_prime_cycle_is_not_taken_for_one():
    rotation, doubling = [(k + 1) % 13 for k in range(13)], [2 * k % 13 for k in range(13)]
    assert group_order(puzzle_of([rotation, doubling])) == 13 * 12
    assert group_order(puzzle_of([[*range(1, 7), 0, 7, 8, 9, 10]])) == 7
