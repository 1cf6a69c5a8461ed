"""The tensor step's operations in torch."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from pipelines.cayley.wide.ranks import Ranks

COUNTED_AT_ONCE = 1 << 23


class TorchOps:
    """See `arrays.Ops`."""

    np = torch

    def __init__(self, device: torch.device, ranks: Ranks, compiler: str | None) -> None:
        """`compiler` is a back end of `torch.compile`."""
        self.device, self.ranks, self.compiler = device, ranks, compiler
        self._compiled: dict[Callable[..., Tensor], Callable[..., Tensor]] = {}

    def arange(self, count: int) -> Tensor:
        return torch.arange(count, device=self.device)

    def cast(self, array: Tensor, dtype: torch.dtype) -> Tensor:
        return array.to(dtype)

    def fill(self, array: Tensor, value: float) -> Tensor:
        return array.fill_(value)

    def take(self, array: Tensor, index: Tensor) -> Tensor:
        if array.dim() == 2:
            return array.gather(1, index)
        rows = index + self.arange(len(array))[:, None] * array.shape[1] if len(array) > 1 else index
        return array.flatten(0, 1).index_select(0, rows.flatten()).unflatten(0, index.shape)

    def put(self, array: Tensor, index: tuple[Tensor, ...], values: Tensor) -> Tensor:
        return array.index_put_(index, values)

    def paste(self, array: Tensor, start: int, values: Tensor) -> Tensor:
        array[:, start : start + values.shape[1]] = values
        return array

    def entry(self, table: Tensor, row: Tensor, column: Tensor) -> Tensor:
        return table[row, column.int()]

    def sort(self, array: Tensor) -> Tensor:
        return array.sort(dim=1).values

    def order(self, *keys: Tensor) -> Tensor:
        order = keys[-1].argsort(dim=1, stable=True)
        for key in reversed(keys[:-1]):
            order = order.gather(1, key.gather(1, order).argsort(dim=1, stable=True))
        return order

    def search(self, ascending: Tensor, values: Tensor, side: str = "left") -> Tensor:
        return torch.searchsorted(
            ascending, values.to(ascending.dtype).expand(len(ascending), -1).contiguous(), side=side
        )

    def contains(self, ascending: Tensor, values: Tensor) -> Tensor:
        return ascending.gather(1, self.search(ascending, values).clamp_(max=ascending.shape[1] - 1)) == values

    def running_sum(self, array: Tensor) -> Tensor:
        """As one long sum, since CUDA gives each row of a matrix to a single block of threads."""
        sums = array.flatten().cumsum(0).view(array.shape)
        return sums.sub_(sums[..., :1] - array[..., :1].long())

    def count_below(self, array: Tensor, limit: Tensor) -> Tensor:
        """In parts, since torch widens truth values before it adds them."""
        parts = array.split(max(COUNTED_AT_ONCE // array[:, 0].numel(), 1), dim=1)
        return torch.cat([(part < limit[..., None]).sum(-1, dtype=torch.int32) for part in parts], dim=1)

    def sum_rows(self, table: Tensor, rows: Tensor) -> Tensor:
        return embedding_bag(rows, table, mode="sum")

    def log_softmax(self, array: Tensor) -> Tensor:
        return array.log_softmax(-1)

    def compiled(self, function: Callable[..., Tensor]) -> Callable[..., Tensor]:
        if self.compiler is None:
            return function
        if function not in self._compiled:
            self._compiled[function] = torch.compile(function, backend=self.compiler, dynamic=False)

        def call(*arguments: Any) -> Tensor:
            try:
                return self._compiled[function](*arguments)
            except torch.OutOfMemoryError:
                raise
            except Exception as error:  # no Triton, no C compiler, too old a card: each has an exception of its own
                warnings.warn(f"the network runs uncompiled: {str(error).strip().splitlines()[0]}", stacklevel=1)
                self.compiler = None
                return function(*arguments)

        return call

    def total(self, array: Tensor) -> Tensor:
        return self.ranks.total(array.contiguous())

    def exchange(self, array: Tensor) -> Tensor:
        return self.ranks.exchange(array.transpose(0, 1).contiguous()).transpose(0, 1)
