"""Which weights are equal under a puzzle's symmetries.

Hidden units come in orbits: unit (h, c) is channel c seen from symmetry h, and symmetry g sends it to (g·h, c).
Rotating a state then only permutes the units and the moves, so each sample teaches every rotation.

Tying also makes a layer cheap. Among the symmetries, up to 8 commute and undo themselves, like a cube's three mirrors
and their products. With the units in one block for each of them, the weights from block j to block i depend only on
i XOR j. The Walsh-Hadamard transform over the blocks then leaves 8 small products of the 64.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pipelines.cayley.features import components
from pipelines.cayley.model import MAX_BLOCKS, Features
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.symmetries import Symmetries

RowImages = Callable[[int], tuple[np.ndarray, np.ndarray]]
"""For a symmetry, some rows of a matrix and the rows that it sends them to."""


class Tying:
    """Each method gives int [rows, symmetries]: the shared run of channels that fills each place of a matrix."""

    def __init__(self, symmetries: Symmetries, most_blocks: int = MAX_BLOCKS) -> None:
        product = _product_table(symmetries)
        mirrors = _mirrors(product, most_blocks)
        by_block = product[mirrors][:, np.unique(product[mirrors].min(axis=0))].ravel()
        self.symmetries = Symmetries(symmetries.stickers[by_block], symmetries.moves[by_block])
        self.order, self.blocks, self.product = len(by_block), len(mirrors), _product_table(self.symmetries)

    def embedding(self, pieces: Pieces, features: Features) -> np.ndarray:
        return self._tie(features.row_count, lambda g: _feature_images(pieces, features, self.symmetries.stickers[g]))

    def layer(self, channels: int) -> np.ndarray:
        """Only the rows of the first block, which hold every weight."""
        units = np.arange(self.order * channels).reshape(self.order, channels)
        tied = self._tie(units.size, lambda g: (units.ravel(), units[self.product[g]].ravel()))
        return tied[: units.size // self.blocks]

    def per_move(self) -> np.ndarray:
        moves = self.symmetries.moves
        return self._tie(moves.shape[1], lambda g: (moves[0], moves[g]))

    @cached_property
    def _generators(self) -> list[int]:
        chosen: list[int] = []
        cosets = np.arange(self.order)
        for g in range(self.order):
            if cosets[g] != cosets[0]:
                chosen.append(g)
                cosets = components(self.order, np.tile(np.arange(self.order), len(chosen)), self.product[chosen])
        return chosen

    def _tie(self, row_count: int, images: RowImages) -> np.ndarray:
        places = np.arange(row_count * self.order).reshape(row_count, self.order)
        sources, targets = [places[:0]], [places[:0]]
        for g in self._generators:
            rows, row_images = images(g)
            sources.append(places[rows])
            targets.append(places[row_images][:, self.product[g]])
        return components(places.size, np.concatenate(sources), np.concatenate(targets)).reshape(places.shape)


def _product_table(symmetries: Symmetries) -> np.ndarray:
    index = {moves.tobytes(): g for g, moves in enumerate(symmetries.moves)}
    return np.array([[index[g[h].tobytes()] for h in symmetries.moves] for g in symmetries.moves])


def _mirrors(product: np.ndarray, most: int) -> list[int]:
    """A subgroup in which the product of elements i and j is element i XOR j."""
    mirrors = [0]
    for g in np.flatnonzero(product.diagonal() == 0):
        if g not in mirrors and 2 * len(mirrors) <= most and (product[g, mirrors] == product[mirrors, g]).all():
            mirrors += product[g, mirrors].tolist()
    return mirrors


def _feature_images(pieces: Pieces, features: Features, symmetry: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    source, table = pieces.under_symmetry(symmetry)
    reading = {frozenset(pair): f for f, pair in enumerate(zip(features.a, features.b, strict=True))}
    links = []
    for image, (a, b) in enumerate(zip(features.a, features.b, strict=True)):
        f = reading[frozenset((source[a], source[b]))]
        x, y = np.flatnonzero(pieces.places[source[a]]), np.flatnonzero(pieces.places[source[b]])
        if a != b:
            x, y = (grid.ravel() for grid in np.meshgrid(x, y))
        first, second = (x, y) if features.a[f] == source[a] else (y, x)
        row = features.first[f, first] + features.second[f, second]
        row_image = features.first[image, table[a, x]] + features.second[image, table[b, y]]
        links.append(row.astype(np.int64) * features.row_count + row_image)
    return np.divmod(np.unique(np.concatenate(links)), features.row_count)
