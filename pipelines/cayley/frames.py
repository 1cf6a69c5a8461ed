"""Other views of a state, with paths of the same lengths: its inverse (NISS) and its symmetric copies."""

from typing import NamedTuple

import numpy as np

from pipelines.cayley.beam import Scorer
from pipelines.cayley.builtin import scrambled
from pipelines.cayley.group import inverse_state
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.symmetries import find_symmetries

MAX_SYMMETRIES = 240
PROBES = 8
ROUNDING = 0.2
"""Tied copies still differ by the rounding to integers: by less than this share of the spread between moves."""


class Frame(NamedTuple):
    """A state is inverted, if at all, before the symmetry acts. `source` and `table` are `Pieces.under_symmetry`'s."""

    inverted: bool
    source: np.ndarray
    table: np.ndarray
    moves: np.ndarray

    def view(self, pieces: Pieces, state: np.ndarray) -> np.ndarray:
        """The piece state that this frame sees for a sticker state."""
        seen = inverse_state(pieces.puzzle, state) if self.inverted else state
        assert seen is not None
        return self.table[np.arange(pieces.count), pieces.encode(seen)[self.source]]

    def path_back(self, pieces: Pieces, path: Moves) -> Moves:
        """The path for the original state, from one that solves the view."""
        unturned = np.argsort(self.moves)[path]
        return (pieces.puzzle.inverse[unturned[::-1]] if self.inverted else unturned).tolist()


def choose_frames(pieces: Pieces, scorer: Scorer, count: int, *, inverse: bool) -> list[Frame]:
    """At most `count` frames, the plain one first. Those that are invalid, or that the scorer cannot tell apart
    because its weights are tied, would only repeat a search, and are left out."""
    puzzle = pieces.puzzle
    plain = Frame(False, *pieces.under_symmetry(np.arange(len(puzzle.goal))), np.arange(len(puzzle.moves)))
    if count == 1:
        return [plain]
    probes = scrambled(puzzle, PROBES, np.random.default_rng(0)).states
    invertible = inverse and (puzzle.inverse >= 0).all() and inverse_state(puzzle, probes[0]) is not None
    directions = [False, True] if invertible else [False]
    if count == len(directions):
        return [plain._replace(inverted=inverted) for inverted in directions]
    turned: list[Frame] = []
    opinions: list[np.ndarray] = []
    symmetries = find_symmetries(puzzle).subgroup(MAX_SYMMETRIES)
    for stickers, moves in zip(symmetries.stickers, symmetries.moves, strict=True):
        frame = Frame(False, *pieces.under_symmetry(stickers), moves)
        costs = np.empty((PROBES, len(moves)), np.float32)
        scorer.costs(np.array([frame.view(pieces, probe) for probe in probes.values()]), costs)
        opinion = np.nan_to_num(costs[:, moves], posinf=costs[np.isfinite(costs)].max())  # a shortlist drops moves
        if all(np.abs(opinion - other).mean() > ROUNDING * opinion.std(axis=1).mean() for other in opinions):
            turned.append(frame)
            opinions.append(opinion)
    return [frame._replace(inverted=inverted) for frame in turned for inverted in directions][:count]
