"""The devices that share a beam, as the host sees them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np

from pipelines.cayley.pieces import Pieces
from pipelines.cayley.wide.arrays import Array
from pipelines.cayley.wide.shape import Shape, widest

T = TypeVar("T")


class Mesh(Protocol):
    """An array on a mesh has one part a shard, all of one shape. A kernel sees only its own shard's part.

    Where there are several processes, all make the same calls in the same order. The first is the leader.
    """

    name: str
    shards: int
    memory: int
    """The bytes that a search may use on each device."""
    chunk: int
    """States in one pass of the network."""
    max_index: int
    is_leader: bool
    is_open: bool

    def host(self, make: Callable[..., T], *arguments: Any, **leader_only: Any) -> T:
        """`make(mesh, ...)` in every process, as is every later call of its methods, until `close`.

        Keyword arguments, which may be large, reach only the leader.
        """

    def run(self, kernel: Callable[..., Any], shape: Shape, *arguments: Any, updates: bool = True) -> Any:
        """`kernel(ops, shape, *arguments)` on every shard. If it `updates` its first argument, that is used up."""

    def zeros(self, shape: tuple[int, ...], dtype: type | np.dtype) -> Array: ...

    def spread(self, parts: Sequence[np.ndarray] | np.ndarray, *, fast: bool = False) -> Array:
        """From parts that every process knows. `fast` stores them in the device's fastest number format."""

    def scatter(self, parts: Iterable[list[np.ndarray]]) -> Iterator[Array]:
        """Some arrays, from the leader's list of parts for each shard."""

    def read(self, array: Array) -> np.ndarray:
        """Waits for an array whose parts are all equal."""

    def fetch(self, array: Array, index: tuple[int | slice, ...]) -> Iterator[np.ndarray]:
        """Yields `part[index]` of each shard to the leader, and nothing elsewhere. Each is valid until the next."""

    def is_out_of_memory(self, error: Exception) -> bool: ...

    def close(self) -> None: ...


def widest_on(mesh: Mesh, pieces: Pieces, ball_states: int) -> int:
    return widest(pieces, mesh.shards, mesh.memory - 8 * ball_states // mesh.shards, mesh.chunk, mesh.max_index)


class LostDeviceError(RuntimeError):
    """One of the processes that share the beam is gone."""
