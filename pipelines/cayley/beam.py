"""The beam search driver: the endgame, path recovery and when to stop. A back end supplies only the step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from pipelines.cayley.ball import Ball
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.wide.history import spilled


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

    def save(self) -> dict[str, np.ndarray]:
        """The beam's `states`, `scores` and `banned` moves and, under names of its own, what it has visited."""

    def restore(self, saved: Mapping[str, np.ndarray], width: int) -> None:
        """Goes on from what any back end has saved."""


@dataclass
class Progress:
    """All that the driver knows between two steps. history: each step's links. best: the most promising state met."""

    history: list[np.ndarray] = field(default_factory=list)
    expanded: int = 0
    weight: float = 0.0
    best_score: float = np.inf
    best_depth: int = 0
    best_index: int = 0

    def add(self, step: Step, memory: float) -> None:
        self.history.append(spilled(step.links))
        self.weight = 1 + memory * self.weight  # a score is a weighted sum of costs, and their mean is what must fall
        if (score := step.best_score / self.weight) < self.best_score:
            self.best_score, self.best_depth, self.best_index = score, len(self.history), step.best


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
    progress: Progress | None = None,
) -> Found:
    """The first path found from any root, if it has at most `max_length` moves.

    The beam has stalled, and gives up, after `patience` steps without a better score. `on_step` may raise to stop it.
    `progress` is kept current. If it has a history, the back end must hold the beam that goes with it.
    """
    progress = progress or Progress()
    history, ending = progress.history, _nearest(ball, np.arange(len(roots)), roots)
    if ending is None and not history:
        backend.start(roots, width)
    while ending is None and len(history) < min(max_length - ball.depth, progress.best_depth + patience):
        if not (size := len(history[-1] if history else roots)):
            break
        on_step(len(history))
        progress.expanded += size
        step = backend.step()
        progress.add(step, backend.memory)
        ending = _nearest(ball, step.in_ball, step.in_ball_states)
    move_count = len(ball.pieces.step)
    if ending is None or len(history) + len(ending[1]) > max_length:
        return Found(False, *_trace(history[: progress.best_depth], progress.best_index, move_count), progress.expanded)
    root, moves = _trace(history, ending[0], move_count)
    return Found(True, root, moves + ending[1], progress.expanded)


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
