"""The first layer in training: the sum of one embedding row a feature."""

from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from pipelines.cayley.model import Features


class FeatureSum(nn.Module):
    a: Tensor
    b: Tensor
    first: Tensor
    second: Tensor

    def __init__(self, features: Features) -> None:
        super().__init__()
        self.features = features
        for name, table in features._asdict().items():
            self.register_buffer(name, torch.tensor(table), persistent=False)

    def forward(self, states: Tensor, table: Tensor) -> Tensor:
        """states: integers [n, pieces]. table: [rows, hidden]. Returns [n, hidden]."""
        if states.is_cpu:
            return sum_of_rows(torch.from_numpy(_rows(states.numpy(), self.features)), table)
        feature = torch.arange(len(self.a), device=states.device)
        rows = self.first[feature, states[:, self.a].long()] + self.second[feature, states[:, self.b].long()]
        return sum_of_rows(rows, table)


def sum_of_rows(rows: Tensor, table: Tensor) -> Tensor:
    """rows: int32 [n, k]. table: [rows, width]. Returns [n, width]."""
    if rows.is_cpu:
        return _SumOnCpu.apply(rows, table)
    return embedding_bag(rows, table.float(), mode="sum").to(table.dtype)


class _SumOnCpu(torch.autograd.Function):
    """The gradient of a sum of rows is another sum of rows, and torch's forward kernel beats its backward by far."""

    @staticmethod
    def forward(context: Any, rows: Tensor, table: Tensor) -> Tensor:
        context.rows, context.row_count = rows, len(table)
        return embedding_bag(rows, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[None, Tensor]:
        samples, offsets = map(torch.from_numpy, _samples_by_row(context.rows.numpy(), context.row_count))
        return None, embedding_bag(samples, gradient.contiguous(), offsets, mode="sum")


@njit(cache=True)
def _rows(states: np.ndarray, features: Features) -> np.ndarray:
    a, b, first, second = features
    rows = np.empty((len(states), len(a)), np.int32)
    for i in range(len(states)):
        for f in range(len(a)):
            rows[i, f] = first[f, states[i, a[f]]] + second[f, states[i, b[f]]]
    return rows


@njit(cache=True)
def _samples_by_row(rows: np.ndarray, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """A counting sort: the samples that use each row, and where each row's samples begin."""
    offsets = np.zeros(row_count, np.int32)
    for row in rows.ravel():
        offsets[row] += 1
    offsets[:] = np.cumsum(offsets)
    samples = np.empty(rows.size, np.int32)
    for i in range(len(rows) - 1, -1, -1):
        for row in rows[i]:
            offsets[row] -= 1
            samples[offsets[row]] = i
    return samples, offsets
