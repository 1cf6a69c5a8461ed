"""The chips of one TPU host, or any other devices of JAX, as a mesh."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.sharding import NamedSharding, PartitionSpec

from pipelines.cayley.wide.jax_ops import AXIS, JaxOps
from pipelines.cayley.wide.shape import CPU_CHUNK, HOST_SHARE, TPU_SHARE, Shape, chunk_for
from pipelines.machine import free_memory

T = TypeVar("T")
SHARDED = PartitionSpec(AXIS)


class JaxMesh:
    """See `mesh.Mesh`. One process drives all the devices. An array's parts lie end to end along its first axis."""

    max_index = 2**31 - 1
    is_leader = True

    def __init__(self, devices: Sequence[Any]) -> None:
        jax.config.update("jax_enable_x64", True)  # for hashes and links
        self.devices, self.shards, self.is_open = list(devices), len(devices), True
        self.name = f"{self.shards} × {devices[0].device_kind} (JAX)"
        self.sharding = NamedSharding(jax.sharding.Mesh(np.array(devices), (AXIS,)), SHARDED)
        if memory := devices[0].memory_stats():
            self.memory = int(TPU_SHARE * (memory["bytes_limit"] - memory["bytes_in_use"]))
            self.chunk = chunk_for(self.memory)
        else:
            self.memory, self.chunk = int(HOST_SHARE * free_memory()) // self.shards, CPU_CHUNK
        self.fast = jnp.bfloat16 if devices[0].platform == "tpu" else jnp.float32

    def host(self, make: Callable[..., T], *arguments: Any, **leader_only: Any) -> T:
        return make(self, *arguments, **leader_only)

    def run(self, kernel: Callable[..., Any], shape: Shape, *arguments: Any, updates: bool = True) -> Any:
        traced = (np.int32(argument) if isinstance(argument, int) else argument for argument in arguments)
        result = self.program(kernel, shape, arguments, updates)(*traced)
        # Virtual devices share a few threads, and a long queue of programs leaves none for a collective.
        return jax.block_until_ready(result) if self.devices[0].platform == "cpu" else result

    def program(self, kernel: Callable[..., Any], shape: Shape, arguments: tuple[Any, ...], updates: bool) -> Any:
        numbers = tuple(isinstance(argument, int) for argument in arguments)
        return _program(self.sharding.mesh, kernel, shape, numbers, updates)

    def zeros(self, shape: tuple[int, ...], dtype: type | np.dtype) -> Array:
        return jnp.zeros((self.shards * shape[0], *shape[1:]), dtype, device=self.sharding)

    def spread(self, parts: Sequence[np.ndarray] | np.ndarray, *, fast: bool = False) -> Array:
        placed = [
            jax.device_put(np.array(part, self.fast if fast else None), device)
            for part, device in zip(parts, self.devices, strict=True)
        ]
        shape = (self.shards * len(parts[0]), *parts[0].shape[1:])
        return jax.make_array_from_single_device_arrays(shape, self.sharding, placed)

    def scatter(self, parts: Iterable[list[np.ndarray]]) -> Iterator[Array]:
        return map(self.spread, zip(*parts, strict=True))

    def read(self, array: Array) -> np.ndarray:
        return np.array(array.addressable_shards[0].data)

    def fetch(self, array: Array, index: tuple[int | slice, ...]) -> Iterator[np.ndarray]:
        parts = {shard.device: shard.data for shard in array.addressable_shards}
        return (np.array(parts[device])[index] for device in self.devices)

    def is_out_of_memory(self, error: Exception) -> bool:
        return "RESOURCE_EXHAUSTED" in str(error)

    def close(self) -> None:
        self.is_open = False


@cache
def _program(mesh: Any, kernel: Callable[..., Any], shape: Shape, numbers: tuple[bool, ...], updates: bool) -> Any:
    """`numbers` marks the arguments that are one integer for all shards."""
    inputs = tuple(PartitionSpec() if is_number else SHARDED for is_number in numbers)
    body = jax.shard_map(
        partial(kernel, JaxOps(), shape), mesh=mesh, in_specs=inputs, out_specs=SHARDED, check_vma=False
    )
    return jax.jit(body, donate_argnums=(0,) if updates else (), keep_unused=True)
