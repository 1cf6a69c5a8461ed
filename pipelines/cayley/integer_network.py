"""A model in 8-bit integers: one Numba kernel from piece states to the cost of each move, all within the cache."""

import math

import numpy as np
from numba import njit

from pipelines.cayley.model import Features, Model
from pipelines.cayley.quantisation import Quantised, quantise
from pipelines.cayley.simd import PARTS, STRIP, TILE_COLUMNS, TILE_ROWS, activate, multiply_tile, sum_rows

BATCH = 8 * TILE_ROWS
"""The states whose features are looked up, and whose softmax is taken, side by side."""


class IntegerScorer:
    """Scores all the moves of a state in one pass, from the Q and policy heads."""

    def __init__(self, model: Model) -> None:
        self.model, self.network = model, quantise(model)
        self.memory, self.q_weight, self.policy_weight = map(float, model.mixture)

    def costs(self, states: np.ndarray, out: np.ndarray) -> None:
        _costs(states, self.model.features, self.network, self.q_weight, self.policy_weight, out)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _costs(
    states: np.ndarray, features: Features, network: Quantised, q_weight: float, policy_weight: float, out: np.ndarray
) -> None:
    embedding, places, layers, head, stages, head_factors = network
    blocks, units, outputs = layers.shape[1], len(embedding) * PARTS * STRIP, 2 * out.shape[1]
    rows = np.empty((BATCH, len(features.a)), np.int32)
    embedded = _scratch(BATCH, units, np.int32)
    sums = _scratch(TILE_ROWS, max(units, outputs) + TILE_COLUMNS, np.int32)  # the last tile may reach beyond the end
    hidden, inputs = _scratch(TILE_ROWS, units, np.float32), _scratch(TILE_ROWS, units, np.uint8)
    heads = np.zeros((outputs + 2, BATCH), np.float32)
    for batch in range(0, len(states), BATCH):
        size = min(BATCH, len(states) - batch)
        look_up_places(states[batch : batch + size], features, places, rows)
        for strip in range(len(embedding)):  # the common rows of one strip fit the L1 cache
            for i in range(size):
                sum_rows(embedding, strip, rows[i], embedded[i])
        for tile in range(0, size, TILE_ROWS):
            count = min(TILE_ROWS, size - tile)
            for i in range(count):
                activate(embedded[tile + i], stages[0], blocks, False, hidden[i], inputs[i])
            for layer in range(len(layers)):
                for block in range(blocks):
                    _multiply(inputs, block * (units // blocks), layers[layer, block], sums)
                for i in range(count):
                    activate(sums[i], stages[layer + 1], blocks, True, hidden[i], inputs[i])
            _multiply(inputs, 0, head[: -(-outputs // TILE_COLUMNS)], sums)
            for output in range(outputs):
                gain, bias = head_factors[0, output], head_factors[1, output]
                for i in range(TILE_ROWS):
                    heads[output, np.uint64(tile + i)] = np.float32(sums[i, output]) * gain + bias
        _mix(heads, np.float32(q_weight), np.float32(policy_weight), out[batch : batch + size])


@njit(inline="always")
def _scratch(rows: int, columns: int, dtype: type) -> np.ndarray:
    """Starts on a cache line."""
    spare: np.ndarray = np.empty(rows * columns + 64, dtype)
    start = -np.int64(spare.ctypes.data) % 64 // spare.itemsize
    return spare[start : start + rows * columns].reshape(rows, columns)


@njit(inline="always")
def look_up_places(states: np.ndarray, features: Features, places: np.ndarray, rows: np.ndarray) -> None:
    """Fills `rows`, int32 [n, features], with the place of each embedding row that the states select."""
    a, b, first, second = features
    for f in range(len(a)):
        piece, other = np.uint64(a[f]), np.uint64(b[f])
        for i in range(len(states)):
            rows[i, f] = places[np.uint32(first[f, states[i, piece]] + second[f, states[i, other]])]


@njit(inline="always")
def _multiply(inputs: np.ndarray, unit: int, panels: np.ndarray, sums: np.ndarray) -> None:
    for panel in range(len(panels)):
        multiply_tile(inputs, unit, panels[panel], sums, unit + panel * TILE_COLUMNS)


@njit(inline="always")
def _mix(heads: np.ndarray, q_weight: np.float32, policy_weight: np.float32, out: np.ndarray) -> None:
    """Weighted Q plus surprisal. heads: [2 * moves + 2, BATCH], Q, the logits and two rows to work in."""
    moves = out.shape[1]
    top, total = heads[2 * moves], heads[2 * moves + 1]
    for i in range(BATCH):
        top[i], total[i] = -1e30, 0
    for m in range(moves, 2 * moves):
        for i in range(BATCH):
            top[i] = max(top[i], heads[m, i])
    for m in range(moves, 2 * moves):
        for i in range(BATCH):
            total[i] += _exp(heads[m, i] - top[i])
    for i in range(len(out)):
        normaliser = top[i] + math.log(total[i])
        for m in range(moves):
            out[i, m] = q_weight * heads[m, i] + policy_weight * (normaliser - heads[np.uint64(moves + m), i])


@njit(inline="always")
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0 to within 0.1% of 1, as (1 + x/256)^256. Unlike the library's, it vectorises."""
    y = max(np.float32(1) + x * np.float32(1 / 256), np.float32(0.8))
    for _ in range(8):
        y *= y
    return y
