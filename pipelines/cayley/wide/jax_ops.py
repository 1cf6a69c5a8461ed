"""The tensor step's operations in JAX, in the forms that suit a TPU: it gathers single numbers slowly."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

AXIS = "shard"
FEW_VALUES = 16
"""With this many times fewer values than entries, a search bisects. With more, it sorts them together."""


class JaxOps:
    """See `arrays.Ops`. Indices and counts have 32 bits, since a TPU only emulates more."""

    np = jnp

    def arange(self, count: int) -> Array:
        return jnp.arange(count, dtype=jnp.int32)

    def cast(self, array: Array, dtype: Any) -> Array:
        return array.astype(dtype)

    def fill(self, array: Array, value: float) -> Array:
        return jnp.full_like(array, value)

    def take(self, array: Array, index: Array) -> Array:
        return jax.vmap(lambda lane, rows: lane[rows])(array, index.astype(jnp.int32))

    def put(self, array: Array, index: tuple[Array, ...], values: Array) -> Array:
        return array.at[tuple(part.astype(jnp.int32) for part in index)].set(values)

    def paste(self, array: Array, start: int, values: Array) -> Array:
        return lax.dynamic_update_slice_in_dim(array, values, start, axis=1)

    def entry(self, table: Array, row: Array, column: Array) -> Array:
        chosen = column[..., None] == self.arange(table.shape[1])
        return jnp.where(chosen, table[row], 0).sum(-1, promote_integers=False)

    def sort(self, array: Array) -> Array:
        return lax.sort(array, dimension=1, is_stable=False)

    def order(self, *keys: Array) -> Array:
        places = lax.broadcasted_iota(jnp.int32, keys[0].shape, 1)
        return lax.sort((*keys, places), dimension=1, num_keys=len(keys))[-1]

    def search(self, ascending: Array, values: Array, side: str = "left") -> Array:
        count = values.shape[1]
        values = jnp.broadcast_to(values.astype(ascending.dtype), (len(ascending), count))
        if FEW_VALUES * count < ascending.shape[1]:
            return jax.vmap(partial(jnp.searchsorted, side=side))(ascending, values)
        # JAX's own method "sort" needs twice the memory.
        first = 0 if side == "left" else ascending.shape[1]
        places = self.order(jnp.concatenate([ascending, values] if first else [values, ascending], axis=1))
        entries_before = self.running_sum((places < first) | (places >= first + count))
        return lax.sort((places, entries_before), dimension=1, is_stable=False)[1][:, first : first + count]

    def contains(self, ascending: Array, values: Array) -> Array:
        both = jnp.concatenate([ascending, values], axis=1)
        both, places = lax.sort((both, lax.broadcasted_iota(jnp.int32, both.shape, 1)), dimension=1)
        repeated = jnp.pad(both[:, 1:] == both[:, :-1], ((0, 0), (1, 0)))
        return lax.sort((places, repeated), dimension=1, is_stable=False)[1][:, ascending.shape[1] :]

    def running_sum(self, array: Array) -> Array:
        return array.cumsum(-1, dtype=jnp.int32)

    def count_below(self, array: Array, limit: Array) -> Array:
        return (array < limit[..., None]).sum(-1, dtype=jnp.int32)

    def sum_rows(self, table: Array, rows: Array) -> Array:
        start = jnp.zeros((len(rows), table.shape[1]), jnp.float32)
        return lax.scan(lambda total, row: (total + table[row], None), start, rows.T)[0].astype(table.dtype)

    def log_softmax(self, array: Array) -> Array:
        return jax.nn.log_softmax(array)

    def compiled(self, function: Callable[..., Array]) -> Callable[..., Array]:
        return function

    def total(self, array: Array) -> Array:
        return lax.psum(array, AXIS)

    def exchange(self, array: Array) -> Array:
        if array.dtype != jnp.int64:
            return lax.all_to_all(array, AXIS, 1, 1, tiled=True)
        high, low = (self.exchange(half.astype(jnp.uint32)).astype(jnp.int64) for half in (array >> 32, array))
        return high << 32 | low
