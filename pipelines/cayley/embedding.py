"""The first layer in training: the sum of one embedding row a feature.

On a CPU both passes run in 8-bit integers, in the kernel of the search: the gradient of a sum of rows is another sum of
rows. The gradient is rounded at random, so that its error is only noise, and less than a batch has.
"""

from typing import Any

import numba
import numpy as np
import torch
from numba import njit, prange
from torch import Tensor
from torch.nn.functional import embedding_bag, pad

from pipelines.cayley.integer_network import look_up_places
from pipelines.cayley.model import Features
from pipelines.cayley.quantisation import block_padding, distinct_rows, in_strips, largest_weight
from pipelines.cayley.simd import PARTS, STRIP, TOP, sum_rows
from pipelines.cayley.tied import Tied

LONGEST_SUM = 256
"""Of bytes, within 16 bits."""
SUMS_AT_ONCE = 64


class Embedding(Tied):
    a: Tensor
    b: Tensor
    first: Tensor
    second: Tensor

    def __init__(self, features: Features, index: np.ndarray, channels: int, blocks: int) -> None:
        super().__init__(index, channels, 0.5 * len(features.a) ** -0.5)
        self.features, self.blocks, self.size = features, blocks, index.shape[1] * channels // blocks
        for name, table in features._asdict().items():
            self.register_buffer(name, torch.tensor(table), persistent=False)
        weights = (index.astype(np.int32)[..., None] * channels + np.arange(channels, dtype=np.int32)).ravel()
        self.padding = block_padding(self.size, blocks)
        padding = [(0, 0), (0, 0), (0, self.padding)]
        padded = np.pad(weights.reshape(-1, blocks, self.size), padding, constant_values=self.runs.numel())
        self.sources, self.places = distinct_rows(padded.reshape(len(index), -1))
        """Which of the weights fills each place of the distinct rows. One past the last stands for padding."""

    def sums(self, states: Tensor, dtype: torch.dtype) -> Tensor:
        """From integers [n, pieces] to [blocks, n, padded units]."""
        if states.is_cpu:
            return _IntegerSums.apply(self.runs, self, _places(states.numpy(), self.features, self.places), dtype)
        return self.by_block(embedding_bag(self._rows(states), self(), mode="sum").to(dtype))

    def usage(self, states: Tensor) -> Tensor:
        """[runs]: how often each run of weights is added to a channel, on average."""
        rows = self._rows(states).flatten().bincount(minlength=len(self.index)) / len(states) / self.index.shape[1]
        return self.index.flatten().bincount(rows.repeat_interleave(self.index.shape[1]))

    def by_block(self, rows: Tensor) -> Tensor:
        """From [n, hidden] to [blocks, n, padded units]."""
        return pad(rows.view(len(rows), self.blocks, self.size).transpose(0, 1), (0, self.padding)).contiguous()

    def by_unit(self, channels: Tensor) -> Tensor:
        """From [channels] to [padded units]."""
        return pad(channels.repeat(self.size // len(channels)), (0, self.padding))

    def _rows(self, states: Tensor) -> Tensor:
        feature = torch.arange(len(self.a), device=states.device)
        return self.first[feature, states[:, self.a].long()] + self.second[feature, states[:, self.b].long()]


class _IntegerSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, runs: Tensor, embedding: Embedding, places: np.ndarray, dtype: torch.dtype) -> Tensor:
        threads = torch.get_num_threads()
        numba.set_num_threads(min(threads, numba.config.NUMBA_NUM_THREADS))
        torch.set_num_threads(threads)  # the two may share OpenMP, whose count Numba resets as it starts
        context.embedding, context.places = embedding, places
        steps = runs.abs().amax(dim=0).clamp(min=1e-12) / largest_weight(embedding.features)
        weights = np.append((runs / steps).round().to(torch.int8).numpy(), np.int8(0))
        table = in_strips(_take(weights, embedding.sources))
        sums = torch.from_numpy(_sums(table, places.ravel(), np.arange(len(places) + 1) * places.shape[1]))
        by_block = sums.view(len(sums), embedding.blocks, -1).transpose(0, 1)
        return by_block.to(dtype, memory_format=torch.contiguous_format).mul_(embedding.by_unit(steps.to(dtype)))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        embedding, channels = context.embedding, context.embedding.runs.shape[1]
        largest = gradient.abs().flatten(0, 1).amax(dim=0)[: embedding.size].view(-1, channels).amax(dim=0)
        scales = ((TOP - 2) / largest.float().clamp(min=1e-20)).to(gradient.dtype)
        # Most entries are below half a step, and plain rounding would drop them all.
        dither = (torch.rand(gradient.shape[1], 1) - 0.5).to(gradient.dtype)
        rounded = torch.addcmul(dither, gradient, embedding.by_unit(scales)).round_().to(torch.int8)
        samples, bounds, owners = _samples_by_row(context.places, len(embedding.sources))
        sums = _sums(in_strips(rounded.transpose(0, 1).flatten(1).numpy()), samples, bounds)
        totals = _add_up(sums, owners, embedding.sources, embedding.runs.numel())
        return torch.from_numpy(totals).view_as(embedding.runs) / scales.float(), None, None, None


@njit(cache=True)
def _places(states: np.ndarray, features: Features, places: np.ndarray) -> np.ndarray:
    chosen = np.empty((len(states), len(features.a)), np.int32)
    look_up_places(states, features, places, chosen)
    return chosen


@njit(cache=True)
def _take(weights: np.ndarray, sources: np.ndarray) -> np.ndarray:
    taken = np.empty(sources.shape, np.int8)
    for row in range(len(sources)):
        for unit in range(sources.shape[1]):
            taken[row, unit] = weights[np.uint32(sources[row, unit])]
    return taken


@njit(cache=True, parallel=True)
def _sums(table: np.ndarray, chosen: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """int32 [sums, units]. Sum i is that of the rows `chosen[bounds[i] : bounds[i + 1]]`."""
    count = len(bounds) - 1
    sums = np.empty((count, len(table) * PARTS * STRIP), np.int32)
    groups = -(-count // SUMS_AT_ONCE)
    for job in prange(len(table) * groups):
        strip, group = divmod(int(np.int64(job)), groups)
        for i in range(group * SUMS_AT_ONCE, min((group + 1) * SUMS_AT_ONCE, count)):
            sum_rows(table, strip, chosen[bounds[i] : bounds[i + 1]], sums[i])
    return sums


@njit(cache=True)
def _samples_by_row(places: np.ndarray, row_count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A counting sort: the places of the samples that use each row, the bounds of the sums, and each sum's row."""
    starts = np.zeros(row_count + 1, np.int64)
    for place in places.ravel():
        starts[np.uint32(place) // PARTS + 1] += 1
    starts = np.cumsum(starts)
    sums = [(start, row) for row in range(row_count) for start in range(starts[row], starts[row + 1], LONGEST_SUM)]
    samples = np.empty(places.size, np.int32)
    for i in range(len(places)):
        for place in places[i]:
            row, swap = divmod(np.uint32(place), np.uint32(PARTS))
            samples[np.uint64(starts[row])] = i * PARTS + swap
            starts[row] += 1
    return samples, np.array([start for start, _ in sums] + [places.size]), np.array([row for _, row in sums])


@njit(cache=True)
def _add_up(sums: np.ndarray, owners: np.ndarray, sources: np.ndarray, weight_count: int) -> np.ndarray:
    totals = np.zeros(weight_count + 1, np.float32)
    for i, row in enumerate(owners):
        for unit in range(sums.shape[1]):
            totals[np.uint32(sources[row, unit])] += np.float32(sums[i, unit])
    return totals[:-1]
