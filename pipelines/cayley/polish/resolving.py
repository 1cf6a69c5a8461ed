"""Solving part of a path afresh: the whole with the classical solver, or a tail or an inner segment with a model.

A search that starts nearer the goal, or that has less far to go, makes fewer mistakes than the one that found the path.
Without a model the classical solver stands in.
"""

from contextlib import suppress

import numpy as np

from pipelines.cayley.classical import DEFAULT_WIDTH
from pipelines.cayley.polish.toolkit import Attempt, Resolver, Toolkit
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task
from pipelines.errors import RefusedError

MAX_DOUBLINGS = 5


def beam_resolver(solver: Solver, width: int) -> Resolver:
    def resolve(state: np.ndarray, max_length: int, deadline: float) -> Moves | None:
        results = list(solver.solve_all([Task(0, state, width, max_length)], deadline=deadline))
        return results[0].moves if results else None

    return resolve


def classical(kit: Toolkit, attempt: Attempt) -> Moves:
    """Each repeat doubles the solver's width."""
    resolver = _classical_resolver(kit, DEFAULT_WIDTH << min(attempt.repeat, MAX_DOUBLINGS))
    return _resolved(kit, attempt, 0, len(attempt.path), -1, resolver)


def tails(kit: Toolkit, attempt: Attempt, slack: int = -1) -> Moves:
    """Re-solves a tail of random length, accepting up to `slack` moves more than it has."""
    length = len(attempt.path)
    return _resolved(kit, attempt, length - _random_length(kit, attempt), length, slack, kit.resolver)


def segments(kit: Toolkit, attempt: Attempt) -> Moves:
    """Solves the state that an inner segment alone would solve, which needs every piece to be known by its colours."""
    length = _random_length(kit, attempt)
    start = int(attempt.rng.integers(max(len(attempt.path) - length, 1)))
    return _resolved(kit, attempt, start, start + length, -1, kit.resolver)


def _random_length(kit: Toolkit, attempt: Attempt) -> int:
    """Too long for the ball to settle, if the path allows."""
    return int(attempt.rng.integers(min(kit.goal_ball.depth + 2, len(attempt.path)), len(attempt.path) + 1))


def _classical_resolver(kit: Toolkit, width: int) -> Resolver:
    def resolve(state: np.ndarray, max_length: int, deadline: float) -> Moves | None:
        with suppress(RefusedError):
            return kit.classical.solve(state, width)
        return None

    return resolve


def _resolved(kit: Toolkit, attempt: Attempt, start: int, end: int, slack: int, resolver: Resolver | None) -> Moves:
    """Solvers are deterministic, so each try shows the stretch under a random symmetry, and perhaps inverted."""
    path, most, puzzle = attempt.path, end - start + slack, kit.puzzle
    image, direction = attempt.rng.choice(kit.symmetries), 1
    moves_pair_off = sorted(puzzle.inverse) == list(range(len(image)))  # or the image could not be undone
    if kit.pieces.unique.all() and moves_pair_off and attempt.rng.random() < 0.5:
        image, direction = puzzle.inverse[image], -1
    resolver = resolver or _classical_resolver(kit, DEFAULT_WIDTH)
    word = resolver(kit.state_solved_by(image[path[start:end]].tolist()[::direction]), most, attempt.deadline)
    if word is None or len(word) > most:
        return path
    return path[:start] + np.argsort(image)[word].tolist()[::direction] + path[end:]
