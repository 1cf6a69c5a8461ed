"""What the operations share: the tables, built when first needed, and the states along a path.

No operation is given the scrambled state. A valid path determines it, by undoing the moves from the goal.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

from pipelines.cayley.ball import Ball
from pipelines.cayley.classical import ClassicalSolver
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.polish.settings import PolishSettings
from pipelines.cayley.puzzle import Moves, Puzzle
from pipelines.cayley.short_words import Alphabet, shortest_words
from pipelines.cayley.symmetries import find_symmetries

MAX_SYMMETRIES = 128

Resolver = Callable[[np.ndarray, int, float], Moves | None]
"""Takes a sticker state, the most moves wanted and a `time.monotonic` deadline. Called from several threads."""


class Attempt(NamedTuple):
    """others: more paths for the same state. repeat: how often this operation has been tried on this state."""

    path: Moves
    rng: np.random.Generator
    others: Sequence[Moves] = ()
    deadline: float = math.inf
    repeat: int = 0


class Macros(NamedTuple):
    """The shortest words, the empty one first. Word i takes a piece state to `forward[i][state]`, and back."""

    words: list[Moves]
    lengths: np.ndarray
    forward: np.ndarray
    backward: np.ndarray


@dataclass(frozen=True)
class Toolkit:
    puzzle: Puzzle
    settings: PolishSettings
    resolver: Resolver | None = None

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(self.puzzle)

    @cached_property
    def goal_ball(self) -> Ball:
        return Ball.cached(self.pieces, self.settings.ball)

    @cached_property
    def window_ball(self) -> Ball:
        """The ball with all stickers told apart.

        Inside a path, a word may be replaced only by the same permutation. One that merely looks the same on the goal
        exchanges pieces that are alike there, and other pieces are in those places halfway along the path.
        """
        if self.pieces.unique.all():
            return self.goal_ball
        distinct = Puzzle(np.arange(len(self.puzzle.goal)), self.puzzle.moves, self.puzzle.names)
        return Ball.cached(Pieces.of(distinct), self.settings.ball)

    @cached_property
    def classical(self) -> ClassicalSolver:
        return ClassicalSolver(self.puzzle)

    @cached_property
    def macros(self) -> Macros:
        layers = shortest_words(Alphabet.of(self.puzzle))
        words: list[Moves] = [[], *(word for layer in layers for word in layer.letters.tolist())]
        backward = np.vstack([np.arange(len(self.puzzle.goal)), *(layer.elements for layer in layers)])
        forward, dtype = np.argsort(backward, axis=1), self.pieces.home.dtype
        return Macros(words, np.array([len(word) for word in words]), forward.astype(dtype), backward.astype(dtype))

    @cached_property
    def symmetries(self) -> np.ndarray:
        """int64 [symmetries, moves]: what each makes of each move."""
        return find_symmetries(self.puzzle).subgroup(MAX_SYMMETRIES).moves

    def state_solved_by(self, path: Moves) -> np.ndarray:
        return self.pieces.decode(states_along(self.pieces, path)[:1])[0]


def states_along(pieces: Pieces, path: Moves) -> np.ndarray:
    """[len(path) + 1, pieces]: the piece states on a path that ends at the goal."""
    return _undo(np.array(path, np.int64), pieces.step_back, pieces.home)


@njit(cache=True, nogil=True)
def _undo(path: np.ndarray, step_back: np.ndarray, home: np.ndarray) -> np.ndarray:
    states = np.empty((len(path) + 1, len(home)), home.dtype)
    for piece in range(len(home)):
        states[len(path), piece] = home[piece]
        for i in range(len(path) - 1, -1, -1):
            states[i, piece] = step_back[path[i], states[i + 1, piece]]
    return states


@njit(cache=True, nogil=True)
def hashes_after(states: np.ndarray, steps: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """uint64 [states, steps]: the hash of each piece state after each row of `steps`."""
    hashes = np.empty((len(states), len(steps)), np.uint64)
    for i in range(len(states)):
        for step in range(len(steps)):
            state_hash = np.uint64(0)
            for piece in range(states.shape[1]):
                state_hash ^= keys[piece, steps[step, states[i, piece]]]
            hashes[i, step] = state_hash
    return hashes
