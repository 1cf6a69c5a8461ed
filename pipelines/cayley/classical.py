"""A solver that needs no model: puts the stickers in place one by one, with short words that keep the earlier ones.

Each step has a choice of words, and of stickers where they look alike. A small beam makes those choices, favouring
words that happen to place later stickers too.
"""

import numpy as np
from numba import njit

from pipelines.cayley.cancellation import cancel
from pipelines.cayley.chain import SearchLimitError
from pipelines.cayley.group import Group, why_unreachable
from pipelines.cayley.puzzle import Moves, Puzzle
from pipelines.cayley.short_words import Alphabet
from pipelines.cayley.word_table import WordTable, build_word_table
from pipelines.errors import InputError, RefusedError
from pipelines.files import cache_folder, replacing

DEFAULT_WIDTH = 128
LOOK_AHEAD = 0.25
"""The share of its usual cost that a later position counts for while it is wrong."""
MAX_MOVES = 10_000_000


class ClassicalSolver:
    """The first use for a puzzle builds a table, in seconds, and caches it. Threads may share one solver."""

    def __init__(self, puzzle: Puzzle) -> None:
        self.puzzle, self.group, self.alphabet = puzzle, Group.of(puzzle), Alphabet.of(puzzle)
        self.refusal: str | None = None
        try:
            self.table = table = self._cached_table()
        except RefusedError as error:  # kept for `solve`, or every caller's next state would try the table again
            self.refusal = str(error)
            return
        has_entry = table.entry >= 0
        self.points = np.flatnonzero(has_entry.any(axis=1))
        cheapest = np.append(table.costs[table.first_row[:-1]], 0)[table.entry]
        self.penalties = (LOOK_AHEAD * cheapest.sum(axis=1) / has_entry.sum(axis=1).clip(1)).astype(np.float32)

    def solve(self, state: np.ndarray, width: int = DEFAULT_WIDTH) -> Moves:
        """A path for any state that has one. Time grows in proportion to `width`, and paths shorten slowly."""
        if self.refusal:
            raise RefusedError(self.refusal)
        if cause := why_unreachable(self.puzzle, state):
            raise InputError(f"the state is not reachable: {cause}")
        kinds, goal = np.unique(self.group.goal_looks, return_inverse=True)
        rows = self._search(np.searchsorted(kinds, self.group.looks(state)), goal, width)
        if rows is None:
            # Every choice among alike stickers ran into a parity. With each given its own home, none can.
            rows = self._search(self._told_apart(state), np.arange(len(state)), width)
        assert rows is not None
        table = self.table
        if (length := table.costs[rows].sum()) > MAX_MOVES:
            raise RefusedError(f"the classical path for this state would have {length:,} moves or more")
        words = (table.letters[table.first_letter[row] : table.first_letter[row + 1]] for row in rows)
        return cancel(self.puzzle, (move for word in words for move in self.alphabet.spell(word)))

    def _told_apart(self, state: np.ndarray) -> np.ndarray:
        try:
            element = self.group.solving_element(state)
        except SearchLimitError as error:
            raise RefusedError("found no way to send this state's alike stickers home; it may have none") from error
        assert element is not None
        return np.argsort(element)

    def _search(self, state: np.ndarray, goal: np.ndarray, width: int) -> list[int] | None:
        """The rows of the table that solve the state, in order."""
        table = self.table
        states, goal = state[None, table.positions].astype(np.uint16), goal[table.positions].astype(np.uint16)
        spent, history = np.zeros(1), []
        for level in range(len(self.points)):
            links, scores = _children(table, states, spent, goal, self.penalties, self.points[level:])
            if not len(links):
                return None
            parents, rows = links[np.argsort(scores, kind="stable")[: 2 * width]].T
            states, spent = states[parents[:, None], table.elements[rows]], spent[parents] + table.costs[rows]
            distinct = np.sort(np.unique(states.view(f"V{states[0].nbytes}"), return_index=True)[1])[:width]
            states, spent = states[distinct], spent[distinct]
            history.append((parents[distinct], rows[distinct]))
        chosen, index = [], 0
        for parents, rows in reversed(history):
            chosen.append(int(rows[index]))
            index = parents[index]
        return chosen[::-1]

    def _cached_table(self) -> WordTable:
        path = cache_folder() / f"words-1-{self.puzzle.fingerprint}.npz"
        if not path.exists():
            table = build_word_table(self.alphabet, self.group.orbit)
            with replacing(path) as scratch:
                np.savez(scratch, **table._asdict())
        with np.load(path) as arrays:
            return WordTable(**arrays)


@njit(cache=True, nogil=True, fastmath=True)
def _children(
    table: WordTable,
    states: np.ndarray,
    spent: np.ndarray,
    goal: np.ndarray,
    penalties: np.ndarray,
    points: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Every (parent, row) that puts the positions right from the first of `points` up to the next, and its score."""
    point, end = points[0], points[1] if len(points) > 1 else len(goal)
    most = 0
    for entry in table.entry[point]:
        if entry >= 0:
            most += len(states) * (table.first_row[entry + 1] - table.first_row[entry])
    links, scores, count = np.empty((most, 2), np.int64), np.empty(most), 0
    for parent in range(len(states)):
        for source in range(point, len(goal)):
            entry = table.entry[point, source]
            if entry < 0 or states[parent, source] != goal[point]:
                continue
            for row in range(table.first_row[entry], table.first_row[entry + 1]):
                wrong, penalty = 0, np.float32(0)
                for position in range(point, end):
                    wrong += states[parent, table.elements[row, position]] != goal[position]
                for later in points:
                    penalty += penalties[later] * np.float32(states[parent, table.elements[row, later]] != goal[later])
                if not wrong:
                    links[count, 0], links[count, 1] = parent, row
                    scores[count] = spent[parent] + table.costs[row] + penalty
                    count += 1
    return links[:count], scores[:count]
