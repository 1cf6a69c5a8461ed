"""Stickers that always travel together form a piece, and a search state is one small integer a piece."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from pipelines.cayley.permutations import is_odd, scatter
from pipelines.cayley.puzzle import Puzzle
from pipelines.errors import InputError


@dataclass(frozen=True, eq=False)
class Pieces:
    """A piece's first sticker is its reference. A state says where each reference sticker is.

    home: [pieces], the solved state. States are uint8, or uint16 beyond 256 stickers.
    layout: [stickers, largest piece], where a piece's stickers are when its reference is at a position; -1 pads.
    places: bool [pieces, stickers], the positions that each reference sticker can reach.
    """

    puzzle: Puzzle
    home: np.ndarray
    layout: np.ndarray
    places: np.ndarray

    @staticmethod
    @lru_cache(maxsize=8)
    def of(puzzle: Puzzle) -> "Pieces":
        stickers = len(puzzle.goal)
        blocks = _blocks(puzzle.moves)
        layout = np.full((stickers, max(map(len, blocks), default=1)), -1)
        orbit_of: dict[int, tuple[int, ...]] = {}
        while blocks:
            block = blocks.pop(0)
            if (layout == block[0]).any():
                continue
            placements = _placements(block, puzzle.undo_moves)
            if placements is None:
                blocks[:0] = [(sticker,) for sticker in block]
                continue
            layout[list(placements), : len(block)] = list(placements.values())
            one_per_slot = {frozenset(placements[position]): position for position in sorted(placements, reverse=True)}
            orbit_of |= dict.fromkeys(one_per_slot.values(), tuple(placements))
        home = np.array(sorted(orbit_of), np.uint8 if stickers <= 256 else np.uint16)
        places = np.zeros((len(home), stickers), bool)
        for piece, position in enumerate(home):
            places[piece, list(orbit_of[position])] = True
        return Pieces(puzzle, home, layout, places)

    @property
    def count(self) -> int:
        return len(self.home)

    @cached_property
    def step(self) -> np.ndarray:
        """[moves, stickers]: move m takes a state to `step[m][state]`."""
        return self.puzzle.undo_moves.astype(self.home.dtype)

    @cached_property
    def step_back(self) -> np.ndarray:
        """[moves, stickers]: the inverse of `step`."""
        return self.puzzle.moves.astype(self.home.dtype)

    @cached_property
    def keys(self) -> np.ndarray:
        """uint64 [pieces, stickers]: Zobrist keys, whose XOR over the pieces is a state's hash.

        A key depends only on the colours that the piece shows, so states that look the same hash the same.
        """
        colours = self.puzzle.goal[self.layout[self.home]]
        keys = np.array([_colour_key(self.layout, shown) for shown in colours], np.uint64)
        return np.where(self.places, keys.reshape(self.places.shape), 0)

    @cached_property
    def unique(self) -> np.ndarray:
        """bool [pieces]: whether the colours tell which piece this is and which way it faces."""
        values, counts = np.unique(self.keys[self.places], return_counts=True)
        return ~(np.isin(self.keys, values[counts > 1]) & self.places).any(axis=1)

    @cached_property
    def paths_keep_parity(self) -> bool:
        """Whether a state's paths are all even or all odd: every move is odd on some orbit of distinct pieces."""
        slot = np.where(self.layout >= 0, self.layout, len(self.layout)).min(axis=1)
        first_places = self.places.argmax(axis=1)
        orbits = first_places == np.unique(first_places)[:, None]
        homes = (self.home[orbit] for orbit in orbits if self.unique[orbit].all())
        return any(all(is_odd(np.argsort(slot[step[home]])) for step in self.step) for home in homes)

    def encode(self, state: np.ndarray) -> np.ndarray:
        """The piece form of a sticker state. Identical pieces are assigned in order."""
        slots = self.layout[self.home]
        encoded = np.empty_like(self.home)
        unplaced = self.places.copy()
        for slot, key in zip(slots, _colour_key(slots, state[slots]), strict=True):
            positions = slot[slot >= 0]
            matches = np.argwhere(unplaced[:, positions] & (self.keys[:, positions] == key))
            if not len(matches):
                raise InputError(f"not reachable: no piece fits the colours at positions {positions.tolist()}")
            piece, index = matches[0]
            encoded[piece], unplaced[piece] = positions[index], False
        return encoded

    def decode(self, states: np.ndarray) -> np.ndarray:
        """Sticker states [n, stickers] from piece states [n, pieces]."""
        slots = self.layout[self.home]
        decoded = np.tile(self.puzzle.goal, (len(states), 1))
        np.put_along_axis(decoded, self.layout[states][:, slots >= 0], self.puzzle.goal[slots[slots >= 0]], axis=1)
        return decoded

    def under_symmetry(self, symmetry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How a permutation of stickers that maps moves to moves acts on states.

        Returns `source` [pieces] and `table` [pieces, stickers]: the image has piece p at `table[p, state[source[p]]]`.
        """
        wanted = np.argsort(symmetry)[self.home]
        source, index = np.array([np.argwhere(self.layout[self.home] == sticker)[0] for sticker in wanted]).T
        return source, symmetry[self.layout[:, index].T].astype(self.home.dtype)


def _blocks(moves: np.ndarray) -> list[tuple[int, ...]]:
    """Stickers that the same moves displace, split until every move maps blocks onto blocks. Fixed ones drop out."""
    displaced = (moves != np.arange(moves.shape[1])).T
    labels = np.unique(displaced, axis=0, return_inverse=True)[1]
    while True:
        refined = np.unique(np.column_stack([labels, labels[moves].T]), axis=0, return_inverse=True)[1]
        if refined.max() == labels.max():
            moving = np.unique(labels[displaced.any(axis=1)])
            return sorted(tuple(np.flatnonzero(labels == label).tolist()) for label in moving)
        labels = refined


def _placements(block: tuple[int, ...], step: np.ndarray) -> dict[int, tuple[int, ...]] | None:
    """Everywhere the block can go, by the position of its first sticker; None if that does not fix the others."""
    found = {block[0]: block}
    frontier = [block]
    while frontier:
        for image in map(tuple, step[:, list(frontier.pop())].tolist()):
            if image[0] not in found:
                found[image[0]] = image
                frontier.append(image)
            elif found[image[0]] != image:
                return None
    return found


def _colour_key(positions: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Hashes each row of (position, colour) pairs, in any order."""
    return np.bitwise_xor.reduce(np.where(positions >= 0, scatter((colours << 20) + positions), 0), axis=-1)
