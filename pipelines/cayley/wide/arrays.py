"""The array operations in which the tensor step is written. torch and JAX each supply them."""

from collections.abc import Callable
from typing import Any, Protocol

Array = Any
"""A torch tensor or a JAX array. Unless it is a table, its first axis is the lane."""


class Ops(Protocol):
    """None of these waits for the device, and no shape depends on a value.

    Those that change an array may do so in place, so the caller goes on with the result alone.
    """

    np: Any
    """`torch` or `jax.numpy`, for the functions and number types on which the two agree."""

    def arange(self, count: int) -> Array: ...

    def cast(self, array: Array, dtype: Any) -> Array: ...

    def fill(self, array: Array, value: float) -> Array: ...

    def take(self, array: Array, index: Array) -> Array:
        """`array[lane, index[lane]]` for each lane."""

    def put(self, array: Array, index: tuple[Array, ...], values: Array) -> Array:
        """`array[index] = values`."""

    def paste(self, array: Array, start: int, values: Array) -> Array:
        """`array[:, start : start + n] = values`."""

    def entry(self, table: Array, row: Array, column: Array) -> Array:
        """`table[row, column]`, where the table has a column a sticker."""

    def sort(self, array: Array) -> Array:
        """Each lane by itself."""

    def order(self, *keys: Array) -> Array:
        """The indices that sort each lane. Later keys break ties."""

    def search(self, ascending: Array, values: Array, side: str = "left") -> Array:
        """`searchsorted` in each lane."""

    def contains(self, ascending: Array, values: Array) -> Array:
        """Whether each value is in its lane of `ascending`. Of equal values, only the first gets a sure answer."""

    def running_sum(self, array: Array) -> Array:
        """Of whole numbers, along the last axis."""

    def count_below(self, array: Array, limit: Array) -> Array:
        """[lanes, n]: how many numbers in each row of [lanes, n, k] are below their lane's limit."""

    def sum_rows(self, table: Array, rows: Array) -> Array:
        """`table[rows].sum(1)`, without the large array in between."""

    def log_softmax(self, array: Array) -> Array: ...

    def compiled(self, function: Callable[..., Array]) -> Callable[..., Array]: ...

    def total(self, array: Array) -> Array:
        """The sum of whole numbers over all shards."""

    def exchange(self, array: Array) -> Array:
        """Sends `array[lane, s]` to shard s, and returns in its place what shard s has sent here."""
