"""A model in 8-bit integers: one Numba kernel from piece states to the cost of each move, all within the cache."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from pipelines.cayley.model import Features, Model
from pipelines.cayley.simd import TILE_COLUMNS, TILE_ROWS, aligned_zeros, multiply_tile, sum_rows

BLOCK_ROWS = 160 * TILE_ROWS
"""The embedding outgrows the L2 cache, so a block of states takes it one strip of columns at a time."""
PADDING = 64
TOP = 127


class Quantised(NamedTuple):
    """Stage 0 is the embedding, the last stage is the head, and the residual layers lie between.

    A stage's integer sums become `sums * gain + shift`, plus `carry` times its input.
    Each of the three is float32 [stages, columns].
    """

    embedding: np.ndarray
    panels: np.ndarray
    gain: np.ndarray
    shift: np.ndarray
    carry: np.ndarray


class IntegerScorer:
    """Scores all the moves of a state in one pass, from the Q and policy heads."""

    def __init__(self, model: Model) -> None:
        self.model, self.network = model, quantise(model)
        self.memory, self.q_weight, self.policy_weight = map(float, model.mixture)

    def costs(self, states: np.ndarray, out: np.ndarray) -> None:
        _costs(states, self.model.features, self.network, self.q_weight, self.policy_weight, out)


def quantise(model: Model) -> Quantised:
    hidden = model.hidden
    units = np.maximum(model.ranges, 1e-6) / TOP  # what one step of each activation is worth
    gain, shift, carry = np.zeros((3, len(units) + 1, _padded(max(hidden, len(model.head)))), np.float32)

    # Sums of embedding rows must fit 16 bits, however many features there are.
    embedding, steps = _round_rows(model.embedding.T, min(TOP, (2**15 - 1) // len(model.features.a)))
    gain[0, :hidden], shift[0, :hidden] = steps / units[0], model.biases[0] / units[0]
    panels = []
    for stage, layer in enumerate(model.layers, 1):
        weights, steps = _round_rows(layer * units[stage - 1], TOP)
        panels.append(_panels(weights))
        gain[stage, :hidden], shift[stage, :hidden] = steps / units[stage], model.biases[stage] / units[stage]
        carry[stage, :hidden] = units[stage - 1] / units[stage]
    weights, steps = _round_rows(model.head * units[-1], TOP)
    gain[-1, : len(steps)], shift[-1, : len(steps)] = steps, model.head_bias
    table = (
        np.pad(embedding.T, ((0, 0), (0, -hidden % PADDING))).reshape(len(model.embedding), -1, PADDING).swapaxes(0, 1)
    )
    return Quantised(_aligned(table), _aligned(np.concatenate([*panels, _panels(weights)])), gain, shift, carry)


def _padded(size: int) -> int:
    return size + -size % PADDING


def _round_rows(matrix: np.ndarray, top: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix in int8, and the value of one step in each row."""
    steps = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / top
    return np.rint(matrix / steps[:, None]).astype(np.int8), steps


def _panels(weights: np.ndarray) -> np.ndarray:
    """[outputs, inputs] in the order that `multiply_tile` reads."""
    padded = np.pad(weights, ((0, -len(weights) % PADDING), (0, -weights.shape[1] % 4)))
    return padded.reshape(-1, TILE_COLUMNS, padded.shape[1] // 4, 4).transpose(0, 2, 1, 3)


def _aligned(array: np.ndarray) -> np.ndarray:
    aligned = aligned_zeros(array.shape, np.int8)
    aligned[...] = array
    return aligned


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _costs(
    states: np.ndarray, features: Features, network: Quantised, q_weight: float, policy_weight: float, out: np.ndarray
) -> None:
    embedding, panels, gain, shift, carry = network
    a, b, first, second = features
    hidden, head = len(embedding) * PADDING, len(gain) - 1
    block_rows = min(BLOCK_ROWS, len(states) + TILE_ROWS)
    rows = np.empty((block_rows, len(a)), np.int32)
    activations = np.empty((block_rows, hidden), np.uint8)
    sums = np.empty((TILE_ROWS, gain.shape[1]), np.int32)
    for block in range(0, len(states), BLOCK_ROWS):
        size = min(BLOCK_ROWS, len(states) - block)
        for i in range(size):
            state = np.uint64(block + i)
            for f in range(len(a)):
                rows[i, f] = first[f, states[state, np.uint32(a[f])]] + second[f, states[state, np.uint32(b[f])]]
        for strip in range(len(embedding)):
            for i in range(size):
                sum_rows(embedding, strip, rows, i, sums)
                for lane in range(PADDING):
                    unit = np.uint64(strip * PADDING + lane)
                    activations[i, unit] = _activation(sums[0, lane], gain[0, unit], shift[0, unit], np.float32(0))
        for start in range(0, size, TILE_ROWS):
            chunk, panel = min(TILE_ROWS, size - start), 0
            inputs = activations[start:]
            for stage in range(1, head + 1):
                for column in range(0, hidden if stage < head else 2 * out.shape[1], TILE_COLUMNS):
                    multiply_tile(inputs, panels, panel, sums, column)
                    panel += 1
                for i in range(chunk if stage < head else 0):
                    for j in range(hidden):
                        carried = np.float32(inputs[i, j]) * carry[stage, j]
                        inputs[i, j] = _activation(sums[i, j], gain[stage, j], shift[stage, j], carried)
            costs = out[block + start : block + start + chunk]
            _mix(sums, gain[head], shift[head], np.float32(q_weight), np.float32(policy_weight), costs)


@njit(inline="always")
def _activation(total: np.int32, gain: np.float32, shift: np.float32, carried: np.float32) -> np.int32:
    value = max(np.float32(total) * gain + shift, np.float32(0)) + carried + np.float32(0.5)
    return np.int32(min(value, np.float32(TOP)))


@njit(inline="always")
def _mix(
    sums: np.ndarray,
    gain: np.ndarray,
    shift: np.ndarray,
    q_weight: np.float32,
    policy_weight: np.float32,
    out: np.ndarray,
) -> None:
    """From the head's sums to weighted Q plus surprisal."""
    moves = out.shape[1]
    for i in range(len(out)):
        top = np.float32(-1e30)
        for m in range(moves):
            out[i, m] = np.float32(sums[i, moves + m]) * gain[moves + m] + shift[moves + m]
            top = max(top, out[i, m])
        total = np.float32(0)
        for m in range(moves):
            total += _exp(out[i, m] - top)
        normaliser = top + math.log(total)
        for m in range(moves):
            q = np.float32(sums[i, m]) * gain[m] + shift[m]
            out[i, m] = q_weight * q + policy_weight * (normaliser - out[i, m])


@njit(inline="always")
def _exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0 to within 0.1% of 1, as (1 + x/256)^256. Unlike the library's, it vectorises."""
    y = max(np.float32(1) + x * np.float32(1 / 256), np.float32(0.8))
    for _ in range(8):
        y *= y
    return y
