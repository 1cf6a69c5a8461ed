"""A puzzle as data: a goal and a table of moves."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pipelines.errors import InputError

Moves = list[int]
"""A path: rows of `Puzzle.moves`, applied left to right."""


@dataclass(frozen=True, eq=False)
class Puzzle:
    """Applying move m to a state gives `state[moves[m]]`.

    goal: int64 [stickers], the colour of each sticker when solved.
    moves: int64 [moves, stickers], one permutation a row.
    """

    goal: np.ndarray
    moves: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def from_generators(cls, goal: Sequence[int], generators: Mapping[str, Sequence[int]]) -> "Puzzle":
        for name, generator in generators.items():
            if sorted(generator) != list(range(len(goal))):
                raise InputError(f"generator {name!r} is not a permutation of 0 to {len(goal) - 1}")
        return cls(np.array(goal, np.int64), np.array(list(generators.values()), np.int64), tuple(generators))

    @cached_property
    def fingerprint(self) -> str:
        """Equal for puzzles with the same goal and the same moves in the same order, whatever their names."""
        return hashlib.sha256(np.vstack([self.goal, self.moves]).astype("<i8").tobytes()).hexdigest()[:16]

    @cached_property
    def undo_moves(self) -> np.ndarray:
        """int64 [moves, stickers]: the inverse permutation of each move, whether or not it is a move itself."""
        return np.argsort(self.moves, axis=1)

    @cached_property
    def inverse(self) -> np.ndarray:
        """int64 [moves]: the move that undoes each move, or -1 where there is none."""
        index = {move.tobytes(): m for m, move in enumerate(self.moves)}
        return np.array([index.get(undo.tobytes(), -1) for undo in self.undo_moves])

    @cached_property
    def commutes(self) -> np.ndarray:
        """bool [moves, moves]."""
        return np.array([(move[self.moves] == self.moves[:, move]).all(axis=1) for move in self.moves])

    def apply(self, state: np.ndarray, path: Iterable[int]) -> np.ndarray:
        for move in path:
            state = state[self.moves[move]]
        return state

    def spell(self, path: Iterable[int]) -> str:
        """The path as a submission writes it."""
        return ".".join(self.names[move] for move in path)

    def parse(self, path: str) -> Moves:
        """The inverse of `spell`, for a path that the verifier has passed."""
        return [self._numbers[name] for name in path.split(".")] if path else []

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: move for move, name in enumerate(self.names)}
