"""What a network sees of a state: where each piece is, and where each closely joined pair of pieces is."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pipelines.cayley.model import Features
from pipelines.cayley.pieces import Pieces

MAX_PAIRS_PER_PIECE = 4
MAX_PAIR_ROWS = 20_000
MAX_ROWS_FOR_MORE_PAIRS = 9_000
"""Once most pieces are in a pair, looser pairs go in only while the embedding stays in the cache."""
MAX_PAIR_MOVES = 30_000_000

PairClass = list[tuple[int, int]]
"""Pairs of home stickers that share one embedding table."""


def derive_features(pieces: Pieces, *, pairs: bool = True) -> Features:
    # Rows follow the keys, so that identical pieces share theirs.
    piece_rows = np.zeros(pieces.places.shape, int)
    piece_rows[pieces.places] = np.unique(pieces.keys[pieces.places], return_inverse=True)[1]
    features = [(piece, piece, rows, np.zeros_like(rows)) for piece, rows in enumerate(piece_rows)]
    offset = piece_rows.max() + 1
    for pair_class in _choose_classes(pieces) if pairs else []:
        for sticker_a, sticker_b in pair_class:
            (a, rank_a), (b, rank_b) = _position_ranks(pieces, sticker_a), _position_ranks(pieces, sticker_b)
            features.append((a, b, offset + rank_a * (rank_b.max() + 1), rank_b))
        offset += _table_rows(pieces, pair_class)
    return Features(*(np.array(column, np.int32) for column in zip(*features, strict=True)))


def components(node_count: int, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The connected component of each node of an undirected graph."""
    graph = coo_array((np.ones(sources.size, bool), (sources.ravel(), targets.ravel())), shape=(node_count, node_count))
    return connected_components(graph, directed=False)[1]


def _position_ranks(pieces: Pieces, sticker: int) -> tuple[int, np.ndarray]:
    """The sticker's piece, and for each place of that piece the rank of the sticker's position within its orbit."""
    piece, index = np.argwhere(pieces.layout[pieces.home] == sticker)[0]
    ranks = np.zeros(len(pieces.layout), int)
    ranks[pieces.places[piece]] = np.unique(pieces.layout[pieces.places[piece], index], return_inverse=True)[1]
    return piece, ranks


def _table_rows(pieces: Pieces, pair_class: PairClass) -> int:
    return int(np.prod([_position_ranks(pieces, sticker)[1].max() + 1 for sticker in pair_class[0]]))


def _choose_classes(pieces: Pieces) -> list[PairClass]:
    """The most closely joined classes. Equally close ones go in together, or the choice would break symmetry."""
    chosen: list[PairClass] = []
    if len(pieces.layout) ** 2 * len(pieces.step) > MAX_PAIR_MOVES:
        return chosen
    for _, level in groupby(_classes_by_closeness(pieces), key=lambda found: found[0]):
        grown = chosen + [pair_class for _, pair_class in level]
        if sum(map(len, grown)) > MAX_PAIRS_PER_PIECE * pieces.count:
            break
        enough = sum(map(len, chosen)) >= pieces.count - 1
        room = MAX_ROWS_FOR_MORE_PAIRS - pieces.places.sum() if enough else MAX_PAIR_ROWS
        if sum(_table_rows(pieces, pair_class) for pair_class in grown) > room:
            break
        chosen = grown
    return chosen


def _classes_by_closeness(pieces: Pieces) -> Iterator[tuple[float, PairClass]]:
    """A class is a component of the graph on sticker pairs whose edges are moves that displace both or neither.

    Its closeness is the share of the moves that displace either sticker which displace both.
    """
    moves, stickers = pieces.puzzle.moves, len(pieces.layout)
    displaced = moves != np.arange(stickers)
    move, a, b = np.nonzero(displaced[:, :, None] & displaced[:, None, :])
    labels = components(stickers**2, a * stickers + b, moves[move, a] * stickers + moves[move, b])
    both = np.bincount(a * stickers + b, minlength=stickers**2)
    either = np.add.outer(displaced.sum(axis=0), displaced.sum(axis=0)).ravel() - both
    closeness = np.bincount(labels, both) / np.maximum(np.bincount(labels, either), 1)

    piece_of = {
        int(sticker): int(piece)
        for piece in np.flatnonzero(pieces.unique)
        for sticker in pieces.layout[pieces.home[piece]]
        if sticker >= 0
    }
    covered: set[frozenset[int]] = set()
    ordered = np.lexsort((labels, -closeness[labels])).tolist()
    for label, members in groupby(ordered, key=lambda pair: labels[pair]):
        pair_class = []
        for first, second in (divmod(pair, stickers) for pair in members):
            joined = frozenset(piece_of.get(sticker, -1) for sticker in (first, second))
            if len(joined) == 2 and -1 not in joined and joined not in covered:
                covered.add(joined)
                pair_class.append((first, second))
        if pair_class and closeness[label] > 0:
            yield closeness[label], pair_class
