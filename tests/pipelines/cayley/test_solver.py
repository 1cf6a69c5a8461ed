import time

import numpy as np
import pytest
import torch
from hypothesis import assume, given

from pipelines.cayley import classical
from pipelines.cayley.builtin import cube3, scrambled
from pipelines.cayley.campaign import first_paths
from pipelines.cayley.frames import choose_frames
from pipelines.cayley.model import Model, shipped_model
from pipelines.cayley.module_scorer import module_scorer
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.schedule import Pace, fill_budget
from pipelines.cayley.scorers import BlindScorer, EnsembleScorer, model_scorer
from pipelines.cayley.settings import ScoringSettings, SearchSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task
from pipelines.errors import InputError
from tests.pipelines.cayley.families import distances, lrx, lx, neighbour_swaps, public, small_puzzles, solves

CUBE = cube3()
CUBES = list(scrambled(CUBE, 24, np.random.default_rng(7)).states.values())
ONE_BEAM = {"rescues": 0, "widenings": 0, "fallback": False}


class Noise:
    """Costs that depend on the state and mean nothing."""

    memory = 0.0

    def costs(self, states, out):
        out[:] = np.sin((states @ np.sqrt(np.arange(2, states.shape[1] + 2)))[:, None] * np.arange(1, out.shape[1] + 1))


class Inversions(torch.nn.Module):
    def forward(self, states):
        return (states[:, :, None] > states[:, None, :]).triu().sum(dim=(1, 2)).float()


def cube_solver(scoring=None, **settings):
    model = Model.load(shipped_model(CUBE), CUBE)
    scorer = model_scorer(model, Pieces.of(CUBE), ScoringSettings(**scoring or {}))
    return Solver(CUBE, scorer, SearchSettings(ball=120_000, device="cpu", **settings), model.depth)


def cube_paths(solver, width):
    paths = [solver.solve(state, width) for state in CUBES]
    assert all(path is None or solves(CUBE, state, path) for state, path in zip(CUBES, paths, strict=True))
    return paths


def total(paths):
    return sum(map(len, paths))


@given(small_puzzles())
def test_a_beam_as_wide_as_the_graph_is_optimal(puzzle):
    assume(Pieces.of(puzzle).count)
    solver = Solver(puzzle, Noise(), SearchSettings(ball=3, frames=4, device="cpu", **ONE_BEAM), depth=1000)
    for state, distance in list(distances(puzzle).items())[-3:]:
        path = solver.solve(np.array(state), width=4 * 720)
        assert len(path) == distance and solves(puzzle, np.array(state), path)


@pytest.mark.parametrize(
    ("puzzle", "inverted"), [(lrx(6), True), (lx(6), False), (lrx(6, [0, 0, 1, 1, 2, 2]), False), (CUBE, True)]
)
def test_every_frame_offered_maps_paths_back(puzzle, inverted):
    pieces = Pieces.of(puzzle)
    frames = choose_frames(pieces, Noise(), 100, inverse=True)
    assert any(frame.inverted for frame in frames) == inverted
    solver = Solver(puzzle, BlindScorer(), SearchSettings(ball=20_000, device="cpu"))
    state = puzzle.goal[puzzle.undo_moves[0]][puzzle.undo_moves[-1]][puzzle.undo_moves[0]]
    for frame in frames:
        path = solver.ball.path_to_goal(frame.view(pieces, state))
        assert solves(puzzle, state, frame.path_back(pieces, path))


def test_frames_that_tied_weights_cannot_tell_apart_are_left_out():
    assert [frame.inverted for frame in cube_solver(frames=8).frames] == [False, True]
    assert len(cube_solver(frames=8, inverse=False).frames) == 1


def test_width_and_separate_frames_shorten_paths():
    narrow = total(cube_paths(cube_solver(frames=1), 64))
    assert total(cube_paths(cube_solver(frames=1), 1024)) < narrow
    assert total(cube_paths(cube_solver(frames=2, pool=False), 64)) < narrow


@pytest.mark.parametrize("scoring", [{"memory": 0.1}, {"q_weight": 3}, {"policy_weight": 0.1}, {"shortlist": 4}])
def test_each_scoring_setting_changes_the_search(scoring):
    paths = cube_paths(cube_solver(scoring, fallback=False), 128)
    assert None not in paths and paths != cube_paths(cube_solver(), 128)


def test_threads_do_not_change_a_path():
    assert cube_solver(threads=1).solve(CUBES[0], 2048) == cube_solver(threads=3).solve(CUBES[0], 2048)


def test_rescue_widening_and_the_fallback_each_solve_more():
    def unsolved(**changes):
        return cube_paths(cube_solver(**ONE_BEAM | changes), 2).count(None)

    assert unsolved() > unsolved(rescues=4)
    assert unsolved() > unsolved(widenings=2)
    puzzle = lrx(12)
    state = scrambled(puzzle, 1, np.random.default_rng(0)).states[0]
    (result,) = Solver(puzzle, Noise(), SearchSettings(ball=10, device="cpu")).solve_all([Task(0, state, 1)])
    assert result.classical and solves(puzzle, state, result.moves)


def test_max_length_is_exact():
    solver = cube_solver()
    length = len(solver.solve(CUBES[0], 256))
    assert len(solver.solve(CUBES[0], 256, max_length=length)) == length
    assert solver.solve(CUBES[0], 256, max_length=length - 1) is None


def test_a_researchers_own_module_guides_the_beam():
    puzzle = neighbour_swaps(12)
    exact = module_scorer(Inversions(), puzzle)
    for scorer in (exact, EnsembleScorer([BlindScorer(), exact])):
        solver = Solver(puzzle, scorer, SearchSettings(ball=10, device="cpu", **ONE_BEAM))
        assert len(solver.solve(np.arange(12)[::-1], width=1)) == 66
    with pytest.raises(InputError, match=r"returned \[2, 12\]"):
        module_scorer(torch.nn.Identity(), puzzle)


def test_a_budget_gives_every_state_a_path_and_then_shortens_them():
    solver = cube_solver()
    solver.warm_up()
    results = list(fill_budget(solver, dict(enumerate(CUBES[:8])), {}, {}, time.monotonic() + 2))
    first = {result.task.id: result for result in results[:8]}
    assert len(first) == 8 and any(result.moves for result in results[8:])
    for result in results[8:]:
        assert result.task.width > first[result.task.id].task.width
        assert result.moves is None or len(result.moves) < len(first[result.task.id].moves)


def test_a_budget_that_runs_out_still_leaves_every_state_a_path():
    states = dict(enumerate(CUBES[:3]))
    results = list(fill_budget(cube_solver(), states, {}, {}, time.monotonic()))
    assert sorted(result.task.id for result in results) == [0, 1, 2]
    assert all(result.classical and solves(CUBE, result.task.state, result.moves) for result in results)
    assert not list(fill_budget(cube_solver(fallback=False), states, {}, {}, time.monotonic()))


def test_a_long_budget_on_a_small_graph_is_optimal_and_no_wider_than_it_must_be():
    puzzle = lrx(7)
    farthest = dict(enumerate(map(np.array, list(distances(puzzle))[-3:])))
    solver = Solver(puzzle, Noise(), SearchSettings(ball=2000, device="cpu"))
    longer = dict.fromkeys(farthest, 23)
    results = list(fill_budget(solver, farthest, longer, dict.fromkeys(farthest, 1), time.monotonic() + 3600))
    assert [len(result.moves) for result in results] == [distances(puzzle)[tuple(r.task.state)] for r in results]
    assert len(results) == 3 and max(result.task.width for result in results) < 5040


def test_first_paths_go_to_the_neediest_and_outlast_a_refusal(monkeypatch):
    states = dict(enumerate(CUBES[:3]))
    assert [id for id, _, _ in first_paths(CUBE, states, {0: 500, 1: 900}, seconds=60)] == [2, 1, 0]
    assert [id for id, _, _ in first_paths(CUBE, states, {0: 500, 1: 5}, seconds=60)] == [2, 0]
    assert [id for id, _, _ in first_paths(CUBE, states, {0: 500, 1: 900}, seconds=-1)] == [2]
    monkeypatch.setattr(classical, "MAX_MOVES", 1)
    assert not list(first_paths(CUBE, states, {}, seconds=60))


@given(small_puzzles())
def test_parity_rules_out_a_gain_of_one_only_where_no_cycle_is_odd(puzzle):
    assume(Pieces.of(puzzle).count)
    if Pace(Solver(puzzle, Noise(), SearchSettings(ball=3, frames=1, device="cpu"))).least_gain == 2:
        exact = distances(puzzle)
        assert all((exact[tuple(np.array(state)[move])] - exact[state]) % 2 for state in exact for move in puzzle.moves)


@pytest.mark.parametrize(("name", "keeps"), [("cube3", True), ("ihes", True), ("megaminx", False), ("cube444", False)])
def test_which_competitions_keep_parity(shared_data, name, keeps):
    assert Pieces.of(public(shared_data, name).puzzle).paths_keep_parity == keeps


def test_the_cube_gains_two_moves_at_a_time():
    assert Pace(cube_solver()).least_gain == 2


@pytest.mark.parametrize(("puzzle", "ball"), [(CUBE, 1), (lrx(24, [0] * 12 + [1] * 12), 1000)])
def test_a_ball_that_says_little_calls_no_narrow_search_exhaustive(puzzle, ball):
    solver = Solver(puzzle, Noise(), SearchSettings(ball=ball, device="cpu"))
    assert Pace(solver).exhaustive_width(solver.ball.depth + 12) > len(puzzle.moves) ** 10
