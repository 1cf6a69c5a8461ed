"""A model's weights as 8-bit integers, laid out for `integer_network.py`."""

from typing import NamedTuple

import numpy as np

from pipelines.cayley.model import Features, Model, hadamard
from pipelines.cayley.permutations import scatter
from pipelines.cayley.simd import LANES, PARTS, STRIP, TILE_COLUMNS, TOP, aligned_zeros


class Quantised(NamedTuple):
    """Each block of units is padded, so that the parts are whole strips. All products act on mixed blocks.

    embedding, places: the table of `sum_rows`, and int32 [rows], each row's place in it.
    layers: int8 [layers, blocks, panels, ...] and head: int8 [panels, ...], the panels of `multiply_tile`.
    stages: float32 [layers + 1, ...], the factors of `activate`. head_factors: [2, outputs], gain and bias.
    """

    embedding: np.ndarray
    places: np.ndarray
    layers: np.ndarray
    head: np.ndarray
    stages: np.ndarray
    head_factors: np.ndarray


def quantise(model: Model) -> Quantised:
    blocks, mixer = model.blocks, hadamard(model.blocks)
    size = model.hidden // blocks
    padding = block_padding(size, blocks)

    def by_block(array: np.ndarray) -> np.ndarray:
        return array.reshape(*array.shape[:-1], blocks, size)

    # The first of the mixed blocks is a sum of activations, and never negative. The others centre on zero.
    zero = np.where(np.arange(blocks) == 0, 0, (TOP + 1) // 2).astype(np.float32)[:, None]
    units = np.maximum(by_block(model.ranges), 1e-6) / (TOP - zero)  # what one step of each input is worth
    gain, bias, scale, rounding = stages = np.zeros((4, len(units), blocks, size), np.float32)
    bias[:], scale[:], rounding[:] = by_block(model.biases), 1 / units, zero + 0.5

    embedding, steps = _round_rows(model.embedding.T, largest_weight(model.features))
    gain[0] = by_block(steps)

    diagonal = (mixer @ by_block(model.layers[:, :size]) / blocks).swapaxes(1, 2)
    layers, gain[1:] = _round_rows(diagonal * units[:-1, :, None], TOP)
    bias[1:] -= mixer @ (gain[1:] * zero * layers.sum(axis=-1, dtype=np.float32))

    head, head_gain = _round_rows((mixer @ by_block(model.head) / blocks * units[-1]).reshape(len(model.head), -1), TOP)
    head_bias = model.head_bias - head_gain * (by_block(head) * zero).sum(axis=(1, 2))

    def padded(array: np.ndarray) -> np.ndarray:
        return _pad(array, -1, padding).reshape(*array.shape[:-2], -1)

    rows, places = distinct_rows(padded(by_block(embedding.T)))
    return Quantised(
        in_strips(rows),
        places,
        layers=_panels(_pad(_pad(layers, -1, padding), -2, padding)),
        head=_panels(padded(by_block(head))),
        stages=_aligned(padded(stages).reshape(4, len(units), PARTS, -1, LANES).transpose(1, 3, 2, 0, 4)),
        head_factors=np.array([head_gain, head_bias], np.float32),
    )


def block_padding(size: int, blocks: int) -> int:
    return -size % (STRIP * PARTS // blocks)


def largest_weight(features: Features) -> int:
    """Sums of embedding rows must fit 16 bits, however many features there are."""
    return min(TOP, (2**15 - 1) // len(features.a))


def distinct_rows(embedding: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Tied rows are each other with their parts swapped by an XOR. Stored once, they fit the L2 cache.

    Returns those stored and, for each row, its place: PARTS times the number of the stored row, plus the swap.
    """
    parts = np.ascontiguousarray(embedding).reshape(len(embedding), PARTS, -1)
    words = parts.view(np.uint64)
    swap = (scatter(words) @ scatter(np.arange(words.shape[2]))).argmin(axis=1)
    standard = parts[np.arange(len(parts))[:, None], np.arange(PARTS) ^ swap[:, None]].reshape(embedding.shape)
    _, first, index = np.unique(standard.view(f"V{standard[0].nbytes}"), return_index=True, return_inverse=True)
    return standard[first], (index.ravel() * PARTS + swap).astype(np.int32)


def in_strips(rows: np.ndarray) -> np.ndarray:
    """int8 [rows, units] as the table of `sum_rows`."""
    strips = np.ascontiguousarray(rows).view(f"V{STRIP}").reshape(len(rows) * PARTS, -1)
    return _aligned(strips.T).view(np.int8).reshape(-1, len(strips), STRIP)


def _round_rows(matrix: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix in int8, and the value of one step in each row."""
    steps = np.maximum(np.abs(matrix).max(axis=-1), 1e-12) / top
    return np.rint(matrix / steps[..., None]).astype(np.int8), steps


def _panels(weights: np.ndarray) -> np.ndarray:
    """[..., outputs, inputs] in the order that `multiply_tile` reads."""
    weights = _pad(weights, -2, -weights.shape[-2] % TILE_COLUMNS)
    *rest, outputs, inputs = weights.shape
    return _aligned(weights.reshape(*rest, outputs // TILE_COLUMNS, TILE_COLUMNS, inputs // 4, 4).swapaxes(-3, -2))


def _pad(array: np.ndarray, axis: int, zeros: int) -> np.ndarray:
    return np.pad(array, [(0, zeros * (each == axis)) for each in range(-array.ndim, 0)])


def _aligned(array: np.ndarray) -> np.ndarray:
    aligned = aligned_zeros(array.shape, array.dtype)
    aligned[...] = array
    return aligned
