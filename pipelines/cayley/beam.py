"""The beam search driver: the endgame, path recovery and when to stop. A back end supplies only the step."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from pipelines.cayley.ball import Ball
from pipelines.cayley.puzzle import Moves


class Scorer(Protocol):
    memory: float
    """A child's score is `memory` times its parent's, plus the cost of the move. Lower is better."""

    def costs(self, states: np.ndarray, out: np.ndarray) -> None:
        """Fills `out`, float32 [n, moves], with the cost of each move from the piece states [n, pieces]."""


class Step(NamedTuple):
    """links: [survivors], each one's `parent * moves + move`. best: the survivor with the lowest score.

    in_ball: the survivors that the ball seems to hold.
    """

    links: np.ndarray
    best: int
    best_score: float
    in_ball: np.ndarray
    in_ball_states: np.ndarray


class Backend(Protocol):
    memory: float
    """That of its scorer."""

    def start(self, roots: np.ndarray, width: int) -> None:
        """Begins a search from the piece states [roots, pieces]."""

    def step(self) -> Step:
        """Replaces the beam by its `width` best distinct children, leaving out recently visited states."""


class Found(NamedTuple):
    """`moves` take root number `root` to the goal or, if not `solved`, to the most promising state met."""

    solved: bool
    root: int
    moves: Moves
    expanded: int


def beam_search(
    backend: Backend,
    ball: Ball,
    roots: np.ndarray,
    *,
    width: int,
    max_length: int,
    patience: int,
    on_step: Callable[[int], None] = lambda depth: None,
) -> Found:
    """The first path found from any root, if it has at most `max_length` moves.

    The beam has stalled, and gives up, after `patience` steps without a better score. `on_step` may raise to stop it.
    """
    history: list[np.ndarray] = []
    size, expanded = len(roots), 0
    best_score, best_depth, best_index, weight = np.inf, 0, 0, 0.0
    ending = _nearest(ball, np.arange(size), roots)
    if ending is None:
        backend.start(roots, width)
    while ending is None and size and len(history) + ball.depth < max_length and len(history) - best_depth < patience:
        on_step(len(history))
        expanded += size
        step = backend.step()
        history.append(step.links)
        size = len(step.links)
        weight = 1 + backend.memory * weight  # a score is a weighted sum of costs, and their mean is what must fall
        if step.best_score / weight < best_score:
            best_score, best_depth, best_index = step.best_score / weight, len(history), step.best
        ending = _nearest(ball, step.in_ball, step.in_ball_states)
    move_count = len(ball.pieces.step)
    if ending is None or len(history) + len(ending[1]) > max_length:
        return Found(False, *_trace(history[:best_depth], best_index, move_count), expanded)
    root, moves = _trace(history, ending[0], move_count)
    return Found(True, root, moves + ending[1], expanded)


def _trace(history: list[np.ndarray], index: int, move_count: int) -> tuple[int, Moves]:
    """The root from which a survivor of the last step descends, and the moves from there."""
    moves = []
    for links in reversed(history):
        index, move = divmod(int(links[index]), move_count)
        moves.append(move)
    return index, moves[::-1]


def _nearest(ball: Ball, indices: np.ndarray, states: np.ndarray) -> tuple[int, Moves] | None:
    """Of these states the one nearest the goal, with its path. A hit that does not replay is skipped."""
    if len(indices):
        for i in np.argsort(ball.distances(states), kind="stable"):
            if (path := ball.path_to_goal(states[i])) is not None:
                return int(indices[i]), path
    return None
