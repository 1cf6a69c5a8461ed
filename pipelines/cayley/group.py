"""What the moves can reach: the group's order, whether a state can be solved, and a state as a group element."""

import functools
import random
from collections import Counter
from contextlib import suppress
from functools import cached_property

import numpy as np

from pipelines.cayley.chain import Chain, SearchLimitError
from pipelines.cayley.giant import Giant
from pipelines.cayley.permutations import random_elements, scatter
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Puzzle

DEAD_END_LIMITS = [200 << doubling for doubling in range(8)]


def group_order(puzzle: Puzzle) -> int:
    """The number of permutations that the moves generate. With repeated colours, several may look the same."""
    return Group.of(puzzle).chain.order


def why_unreachable(puzzle: Puzzle, state: np.ndarray) -> str | None:
    """Why no path solves the state, or None. A state that can be solved is never refused."""
    if len(state) != len(puzzle.goal):
        return f"it has {len(state)} stickers, and the puzzle has {len(puzzle.goal)}"
    if not np.array_equal(np.sort(state), np.sort(puzzle.goal)):
        have, need = Counter(state.tolist()), Counter(puzzle.goal.tolist())
        colour = min(have - need)
        return f"it has {have[colour]} of colour {colour}, and the goal has {need[colour]}"
    group = Group.of(puzzle)
    if misfit := group.misfit(state):
        return misfit
    with suppress(SearchLimitError):
        if group.solving_element(state) is None:
            if group.can_place_pieces(state):
                return "its pieces cannot all be turned the right way, as when one is twisted or flipped"
            return "its pieces cannot all be brought home, as when two have been swapped"
    return None


def inverse_state(puzzle: Puzzle, state: np.ndarray) -> np.ndarray | None:
    """The inverse scramble: a path that solves it solves `state` once it is reversed and each move is inverted.

    None where that does not hold: some pieces look alike, a move has no inverse, or the state cannot be solved.
    """
    if (puzzle.inverse < 0).any() or not Pieces.of(puzzle).unique.all():
        return None
    element = Group.of(puzzle).solving_element(state)
    return None if element is None else puzzle.goal[element]


class Group:
    """A sticker is known by its look: its colour, its orbit, and those of the other stickers on its piece."""

    def __init__(self, puzzle: Puzzle) -> None:
        pieces = Pieces.of(puzzle)
        self.puzzle, self.home = puzzle, pieces.home.astype(np.int64)
        self.orbit = np.arange(len(puzzle.goal))
        self.piece = np.arange(len(puzzle.goal))
        for home, places in zip(self.home, pieces.places, strict=True):
            stickers = pieces.layout[home][pieces.layout[home] >= 0]
            self.piece[stickers] = home
            self.orbit[stickers] = pieces.layout[places, : len(stickers)].min(axis=0)
        self.goal_looks = self.looks(puzzle.goal)

    @staticmethod
    @functools.lru_cache(maxsize=8)
    def of(puzzle: Puzzle) -> "Group":
        return Group(puzzle)

    @cached_property
    def chain(self) -> Chain | Giant:
        return Giant.recognise(self.puzzle.moves) or Chain(self.puzzle.moves, _alike_last(self.goal_looks, self.orbit))

    def looks(self, state: np.ndarray) -> np.ndarray:
        """uint64 [stickers]. A move permutes looks as it does colours, and fewer of them are equal."""
        own = self._own_looks(state)
        return scatter(own) + self._piece_looks(own)[self.piece]

    def solving_element(self, state: np.ndarray) -> np.ndarray | None:
        """A permutation in the group with `state[element] == goal`, or None if there is none.

        Raises SearchLimitError if undecided: with repeated colours the question is as hard as graph isomorphism.
        """
        looks, start = self.looks(state), np.arange(len(state))
        # An early wrong choice among alike stickers can take for ever to undo, so start afresh from another scramble.
        scrambles = random_elements(self.puzzle.moves, random.Random(0))
        for limit in DEAD_END_LIMITS:
            with suppress(SearchLimitError):
                element = self.chain.arrange(looks[start], self.goal_looks, limit)
                return None if element is None else start[element]
            start = next(scrambles)
        raise SearchLimitError

    def misfit(self, state: np.ndarray) -> str | None:
        """Names a piece that the goal lacks, or has fewer of."""
        looks = self.looks(state)
        if np.array_equal(np.sort(looks), np.sort(self.goal_looks)):
            return None
        surplus = Counter(looks.tolist()) - Counter(self.goal_looks.tolist())
        position = max(p for p, look in enumerate(looks.tolist()) if look in surplus)
        if self.piece[position] not in self.home:
            return f"no move changes position {position}, so it must have colour {self.puzzle.goal[position]}"
        positions = np.flatnonzero(self.piece == self.piece[position])
        cause = "is one too many of its kind" if looks[position] in self.goal_looks else "can never be there"
        return f"the piece with colours {state[positions].tolist()} at positions {positions.tolist()} {cause}"

    def can_place_pieces(self, state: np.ndarray) -> bool:
        """Whether the moves can bring every piece home, whichever way it then faces."""
        looks, goal = (self._piece_looks(self._own_looks(s))[self.home] for s in (state, self.puzzle.goal))
        moves = np.searchsorted(self.home, self.piece[self.puzzle.moves[:, self.home]])
        chain = Giant.recognise(moves) or Chain(moves, _alike_last(goal, goal))
        with suppress(SearchLimitError):
            return chain.arrange(looks, goal, DEAD_END_LIMITS[-1]) is not None
        return False

    def _own_looks(self, state: np.ndarray) -> np.ndarray:
        return scatter(scatter(state) + self.orbit.astype(np.uint64))

    def _piece_looks(self, own_looks: np.ndarray) -> np.ndarray:
        sums = np.zeros_like(own_looks)
        np.add.at(sums, self.piece, own_looks)
        return sums


def _alike_last(looks: np.ndarray, orbit: np.ndarray) -> np.ndarray:
    """Positions, orbit by orbit, so that a parity that comes out wrong is mended by the last choice made."""
    _, kind, counts = np.unique(looks, return_inverse=True, return_counts=True)
    most_alike = np.array([counts[kind[orbit == label]].max() for label in orbit])
    return np.lexsort((looks, counts[kind], orbit, most_alike))
