"""The same tests for every back end: Numba, torch, 2 and 4 processes over gloo, and JAX on 8 virtual devices."""

import dataclasses
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from pipelines.cayley.ball import Ball, state_hashes
from pipelines.cayley.cpu_beam import CpuBeam
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task
from pipelines.cayley.wide.shape import MERGE_BYTES, Shape
from pipelines.cayley.wide.sharded import ShardedBeams
from tests.pipelines.cayley.families import lrx, lx, scramble, solves, walk
from tests.pipelines.cayley.wide.exact import ExactScorer, check_steps, plain_beams, roots_of, whole_number_model

WIDTH = 100


@pytest.fixture(scope="module")
def scorer(cube_ball):
    return ExactScorer(whole_number_model(cube_ball.pieces))


def agrees(backend, pieces, scorer, steps, width=WIDTH, root_count=2):
    roots = roots_of(Pieces.of(pieces.puzzle), root_count)
    backend.start(roots, width)
    return check_steps(backend, pieces, plain_beams(pieces, scorer, roots, width), roots, steps)


def test_keeps_the_same_states_at_every_step(place, cube_ball, scorer):
    with place.backend(cube_ball, scorer) as backend:
        states = agrees(backend, cube_ball.pieces, scorer, steps=8)
        assert len(states) == WIDTH
        assert np.array_equal(backend.save()["states"], states)


def test_hashes_that_all_name_one_shard_lose_nothing(place, cube_ball, scorer):
    pieces = dataclasses.replace(cube_ball.pieces)
    pieces.__dict__["keys"] = cube_ball.pieces.keys >> np.uint64(4)
    with place.backend(Ball.build(pieces, 2000), scorer) as backend:
        agrees(backend, pieces, scorer, steps=4)
        if place.name != "numba":
            assert backend.batch.beams.sizes.max() == WIDTH


@pytest.mark.only("gloo-2")
def test_a_full_exchange_buffer_costs_rounds_and_no_states(place, cube_ball, scorer, monkeypatch):
    plan = Shape.plan
    monkeypatch.setattr(Shape, "plan", lambda *sizes: plan(*sizes)._replace(slices=3, drawn=32, quota=3))
    with place.backend(cube_ball, scorer) as backend:
        agrees(backend, cube_ball.pieces, scorer, steps=3)
        assert backend.batch.beams.rounds >= WIDTH / (3 * 3 * 2 * 2)


@pytest.mark.parametrize(
    "puzzle",
    [lrx(9), lx(9), lrx(12, goal=[0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4]), lrx(260)],
    ids=["lrx", "one-way", "coloured", "large"],
)
@pytest.mark.only("torch", "gloo-2", "cuda")
def test_other_puzzles_and_the_ban_on_recent_states(place, puzzle):
    pieces = Pieces.of(puzzle)
    scorer = ExactScorer(whole_number_model(pieces))
    with place.backend(Ball.build(pieces, 10), scorer) as backend:
        agrees(backend, pieces, scorer, steps=14, width=12)


@pytest.mark.only("gloo-2", "gloo-4")
def test_a_process_holds_only_its_share(place, cube_ball, scorer):
    width, pieces = 1 << 14, cube_ball.pieces
    with place.backend(cube_ball, scorer) as backend:
        backend.start(roots_of(pieces, 1), width)
        beams = backend.batch.beams
        held = sum(array.nbytes for array in [*beams.beam, *beams.visited, beams.work.waiting, *beams.work.pool])
        unshared = Shape.plan(width, beams.shape.lanes, 1, beams.mesh.chunk)
    buffers = unshared.bytes_needed(pieces) - MERGE_BYTES * unshared.lanes * unshared.pool
    assert buffers < held * place.settings.devices < 1.25 * buffers


def test_equal_scores_fill_the_beam_evenly(place, cube_ball):
    with place.backend(cube_ball, ExactScorer(whole_number_model(cube_ball.pieces, largest=0))) as backend:
        backend.start(roots_of(cube_ball.pieces, 1), WIDTH)
        assert [len(backend.step().links) for _ in range(4)] == [12, WIDTH, WIDTH, WIDTH]
        assert len(set(state_hashes(backend.save()["states"], cube_ball.pieces.keys))) == WIDTH
        if (shards := place.settings.devices or 1) > 1:
            assert backend.batch.beams.sizes.max() < WIDTH / shards + 20


def test_reports_the_survivor_nearest_the_goal(place, cube_ball, scorer):
    pieces = cube_ball.pieces
    root = pieces.encode(scramble(pieces.puzzle, [0, 2, 4, 1, 3]))[None]
    with place.backend(cube_ball, scorer) as backend:
        backend.start(np.vstack([roots_of(pieces, 2), root, pieces.step[0][root]]), WIDTH)
        step = backend.step()
        states = backend.save()["states"]
    assert np.array_equal(states[step.in_ball], step.in_ball_states)
    assert set(cube_ball.distances(step.in_ball_states)) == {cube_ball.depth}


def test_goes_on_from_a_saved_beam(place, cube_ball, scorer):
    pieces, roots = cube_ball.pieces, roots_of(cube_ball.pieces, 2)
    expected = plain_beams(pieces, scorer, roots, WIDTH)
    with place.backend(cube_ball, scorer) as backend:
        backend.start(roots, WIDTH)
        states = check_steps(backend, pieces, expected, roots, 3)
        saved = backend.save()
    with place.backend(cube_ball, scorer) as backend:
        backend.restore(saved, WIDTH)
        check_steps(backend, pieces, expected, states, 4)


def test_a_beam_moves_between_back_ends(place, cube_ball, scorer):
    first = CpuBeam(cube_ball, scorer)
    states = agrees(first, cube_ball.pieces, scorer, steps=3)
    with place.backend(cube_ball, scorer) as backend:
        backend.restore(first.save(), WIDTH)
        parents, moves = np.divmod(backend.step().links, 12)
        first.restore(backend.save(), WIDTH)
    assert np.array_equal(first.states, cube_ball.pieces.step[moves[:, None], states[parents]])


@pytest.mark.parametrize("first", [2**28, 2**31 + 5])
@pytest.mark.only("torch", "jax-8")
def test_links_beyond_31_and_32_bits(place, cube_ball, scorer, monkeypatch, first):
    """As on the last shard of a very wide beam."""
    roots, firsts = roots_of(cube_ball.pieces, 2), ShardedBeams._firsts
    with place.backend(cube_ball, scorer) as backend:
        backend.start(roots, WIDTH)
        links = backend.step().links.tolist()
        monkeypatch.setattr(ShardedBeams, "_firsts", lambda beams: firsts(beams) + first)
        backend.start(roots, WIDTH)
        assert backend.step().links.tolist() == [link + 12 * first for link in links]


def test_searches_that_share_a_batch_come_and_go_undisturbed(place, cube_ball, scorer):
    def search(number):
        with opened() as backend:
            return len(agrees(backend, cube_ball.pieces, scorer, 2 + number % 3, WIDTH + number, 1 + number))

    with place.backends(cube_ball, scorer) as opened, ThreadPoolExecutor(3) as pool:
        assert list(pool.map(search, range(5))) == [WIDTH + number for number in range(5)]


@pytest.mark.only("torch", "gloo-2", "cuda")
def test_a_batch_of_searches_finds_the_paths_that_each_finds_alone(place):
    puzzle = lrx(8)
    scorer = ExactScorer(whole_number_model(Pieces.of(puzzle)))
    settings = dataclasses.replace(place.settings, ball=8000)
    tasks = [Task(id, scramble(puzzle, walk(puzzle, 200, id)), 49 + id, 24) for id in range(7)]
    alone = Solver(puzzle, scorer, dataclasses.replace(settings, device="cpu", devices=None))
    results = sorted(Solver(puzzle, scorer, settings).solve_all(tasks, side_by_side=3), key=lambda one: one.task.id)
    assert sum(result.expanded > 0 for result in results) > 3
    for task, result in zip(tasks, results, strict=True):
        assert solves(puzzle, task.state, result.moves)
        assert len(result.moves) == len(alone.solve(task.state, task.width, task.max_length))
