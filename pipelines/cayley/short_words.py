"""Raw material for the classical solver and for polishing: the shortest words, and words that disturb little."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.cayley.permutations import cycle_order, scatter
from pipelines.cayley.puzzle import Moves, Puzzle

MAX_CELLS = 8_000_000
"""Bounds each enumeration, in stickers and letters held."""
MAX_LETTER_COST = 1 << 30
MACROS_PER_ORBIT = 3


@dataclass(frozen=True)
class Alphabet:
    """The moves, then a letter for each missing inverse, which costs as many moves as it takes to spell.

    elements: [letters, stickers]. inverse, costs: int64 [letters].
    """

    elements: np.ndarray
    inverse: np.ndarray
    costs: np.ndarray
    moves: int

    @classmethod
    def of(cls, puzzle: Puzzle) -> "Alphabet":
        lacking, moves = np.flatnonzero(puzzle.inverse < 0), len(puzzle.moves)
        inverse = np.concatenate([puzzle.inverse, lacking])
        inverse[lacking] = moves + np.arange(len(lacking))
        costs = [1] * moves + [min(cycle_order(puzzle.moves[move]) - 1, MAX_LETTER_COST) for move in lacking]
        elements = np.vstack([puzzle.moves, puzzle.undo_moves[lacking]]).astype(np.uint16)
        return cls(elements, inverse, np.array(costs), moves)

    def spell(self, letters: np.ndarray) -> Moves:
        return np.repeat(np.where(letters < self.moves, letters, self.inverse[letters]), self.costs[letters]).tolist()


class Words(NamedTuple):
    """Words of one length. elements: uint16 [n, stickers]. letters: int16 [n, length]."""

    elements: np.ndarray
    letters: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Words":
        return Words(self.elements[rows], self.letters[rows])

    def then(self, other: "Words") -> "Words":
        """Row by row."""
        return Words(np.take_along_axis(self.elements, other.elements, 1), np.hstack([self.letters, other.letters]))

    def inverted(self, alphabet: Alphabet) -> "Words":
        elements = np.argsort(self.elements, axis=1, kind="stable").astype(np.uint16)
        return Words(elements, alphabet.inverse[self.letters[:, ::-1]].astype(np.int16))

    @property
    def moved(self) -> np.ndarray:
        return self.elements != np.arange(self.elements.shape[1], dtype=np.uint16)


def shortest_words(alphabet: Alphabet) -> list[Words]:
    """A shortest word in the moves for each of the nearest permutations, by length. The last layer may be partial."""
    moves = _single_letters(alphabet).take(slice(alphabet.moves))
    return list(_spread(moves, moves, None, MAX_CELLS // 4))


def useful_words(alphabet: Alphabet, orbit: np.ndarray) -> list[Words]:
    """Short words, and macros carried all over the puzzle by conjugation. `orbit` labels each sticker's orbit."""
    single, ball = _single_letters(alphabet), shortest_words(alphabet)
    macros = _least_disturbing(_powers_and_commutators(ball, single, alphabet), orbit)
    cells = 3 * MAX_CELLS // max(len(macros), 1)
    return ball + [layer for macro in macros for layer in _spread(macro, single, single.inverted(alphabet), cells)]


def _single_letters(alphabet: Alphabet) -> Words:
    return Words(alphabet.elements, np.arange(len(alphabet.elements), dtype=np.int16)[:, None])


def _pairs(count: int, others: int, limit: int) -> tuple[np.ndarray, np.ndarray]:
    """All pairs of rows, or a sample of `limit`."""
    pairs = count * others
    return np.divmod(np.arange(pairs) if pairs <= limit else np.random.default_rng(0).choice(pairs, limit), others)


def _spread(layer: Words, after: Words, before: Words | None, cells: int) -> Iterator[Words]:
    """Breadth first: each layer is the last with a letter put after it, and perhaps its inverse before."""
    keys, seen = scatter(np.arange(layer.elements.shape[1])), set[int]()
    while cells > 0:
        hashes, first = np.unique(layer.elements @ keys, return_index=True)
        layer = layer.take(first[[each not in seen for each in hashes.tolist()]])
        if not len(layer.elements):
            return
        yield layer
        seen.update(hashes.tolist())
        cells -= layer.elements.size + layer.letters.size
        size = layer.elements.shape[1] + layer.letters.shape[1]
        rows, letters = _pairs(len(layer.elements), len(after.elements), max(cells // size, 1))
        layer = layer.take(rows).then(after.take(letters))
        layer = layer if before is None else before.take(letters).then(layer)


def _powers_and_commutators(ball: list[Words], single: Words, alphabet: Alphabet) -> Iterator[tuple[Words, int]]:
    """Candidates for macros, each with the number of times that its letters are to be repeated."""
    stickers, layers = single.elements.shape[1], ball[:16]
    for layer in layers:
        rows, letters = _pairs(len(layer.elements), len(single.elements), MAX_CELLS // stickers // len(layers))
        word, letter = layer.take(rows), single.take(letters)
        yield word.then(letter).then(letter.then(word).inverted(alphabet)), 1
        root = layer.take(slice(max(10 * MAX_CELLS // stickers**2 // len(layers), 1)))
        elements = root.elements
        for exponent in range(1, stickers + 1):
            yield Words(elements, root.letters), exponent
            elements = np.take_along_axis(elements, root.elements, 1)


def _least_disturbing(candidates: Iterator[tuple[Words, int]], orbit: np.ndarray) -> list[Words]:
    """For each orbit, a few words such that none is both shorter and disturbs fewer stickers."""
    best: dict[tuple[int, int], Words] = {}
    for words, repeats in candidates:
        moved = words.moved
        orbits, disturbed = orbit[moved.argmax(axis=1)], moved.sum(axis=1)
        for row in np.unique(orbits * (len(orbit) + 1) + disturbed, return_index=True)[1].tolist():
            key = int(orbits[row]), int(disturbed[row])
            if key[1] and (key not in best or repeats * words.letters.shape[1] < best[key].letters.size):
                best[key] = Words(words.elements[[row]], np.tile(words.letters[[row]], repeats))
    fronts: dict[int, list[Words]] = {}
    for (label, _), macro in sorted(best.items()):
        front = fronts.setdefault(label, [])
        if not front or macro.letters.size < front[-1].letters.size:
            front.append(macro)
    return [macro for front in fronts.values() for macro in front[:MACROS_PER_ORBIT]]


def filling_order(words: list[Words]) -> np.ndarray:
    """The positions, ordered so that as many short words as possible still keep the earlier ones in place."""
    moved = np.vstack([each.moved for each in words])
    weights = np.concatenate([np.full(len(each.letters), 1 + 2**40 // each.letters.shape[1] ** 6) for each in words])
    losses = np.einsum("w,ws->s", weights, moved)
    order, left = [], list(range(moved.shape[1]))
    while left:
        order.append(left.pop(int(losses[left].argmin())))
        lost = np.flatnonzero(moved[:, order[-1]] & (weights > 0))
        losses -= np.einsum("w,ws->s", weights[lost], moved[lost])
        weights[lost] = 0
    return np.array(order)
