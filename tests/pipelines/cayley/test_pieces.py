import numpy as np
import pytest
from hypothesis import given

from pipelines.cayley.ball import Ball, state_hashes
from pipelines.cayley.builtin import cube3
from pipelines.cayley.pieces import Pieces
from pipelines.errors import InputError
from tests.pipelines.cayley.families import distances, lrx, public, scramble, small_puzzles, solves, walk


@given(small_puzzles())
def test_pieces_move_as_the_stickers_do(puzzle):
    pieces, state = Pieces.of(puzzle), scramble(puzzle, walk(puzzle, 9))
    encoded = pieces.encode(state)
    for move in walk(puzzle, 9, seed=1):
        state, encoded = state[puzzle.moves[move]], pieces.step[move][encoded]
        assert pieces.decode(encoded[None])[0].tolist() == state.tolist()
        assert len(set(state_hashes(np.array([encoded, pieces.encode(state)]), pieces.keys))) == 1


@given(small_puzzles())
def test_the_ball_holds_exact_distances_and_paths(puzzle):
    pieces, exact = Pieces.of(puzzle), distances(puzzle)
    ball = Ball.build(pieces)
    assert ball.layers == np.bincount(list(exact.values())).tolist()
    for state, distance in list(exact.items())[::7]:
        path = ball.path_to_goal(pieces.encode(np.array(state)))
        assert len(path) == distance and solves(puzzle, np.array(state), path)


def test_the_cube_has_its_published_layers():
    pieces = Pieces.of(cube3())
    assert pieces.count == 20 and pieces.home.dtype == np.uint8
    assert Ball.build(pieces, 1_100_000).layers == [1, 12, 114, 1068, 10011, 93840, 878880]


@pytest.mark.parametrize(
    ("name", "count", "layers"), [("ihes", 26, [1, 18, 261, 3732, 52620]), ("megaminx", 50, [1, 24, 408, 6208, 90144])]
)
def test_the_competitions_have_their_published_layers(shared_data, name, count, layers):
    pieces = Pieces.of(public(shared_data, name).puzzle)
    assert (pieces.count, Ball.build(pieces, 120_000).layers) == (count, layers)


@pytest.mark.parametrize("stickers", [200, 256, 300])
def test_positions_do_not_wrap(stickers):
    puzzle = lrx(stickers)
    pieces, state = Pieces.of(puzzle), scramble(puzzle, walk(puzzle, 500))
    assert pieces.decode(pieces.encode(state)[None])[0].tolist() == state.tolist()


def test_a_cached_ball_is_the_built_one_and_belongs_to_its_puzzle():
    for puzzle in (lrx(6), lrx(6, [0, 0, 0, 1, 1, 1]), lrx(6)):
        assert sum(Ball.cached(Pieces.of(puzzle)).layers) == len(distances(puzzle))


def test_a_false_hit_gives_no_path():
    puzzle = lrx(7)
    pieces = Pieces.of(puzzle)
    ball, far = Ball.build(pieces, 20), pieces.encode(np.array([3, 6, 2, 5, 1, 4, 0]))
    table, far_hash = ball.table.copy(), int(state_hashes(far[None], pieces.keys)[0])
    table[(far_hash >> 8) % len(table)] = far_hash >> 8 << 8 | 1
    table.flags.writeable = False
    poisoned = Ball(pieces, table, ball.layers)
    assert poisoned.distances(far[None])[0] == 0
    assert poisoned.path_to_goal(far) is None


def test_a_piece_that_does_not_exist_is_named():
    state = cube3().goal.copy()
    state[[0, 9]] = state[[9, 0]]
    with pytest.raises(InputError, match="no piece fits"):
        Pieces.of(cube3()).encode(state)
