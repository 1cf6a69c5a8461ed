"""GPUs, or CPU processes, as a mesh."""

import atexit
import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, cast

import numpy as np
import torch
from torch import Tensor

from pipelines.cayley.devices import fastest_dtype
from pipelines.cayley.wide.mesh import LostDeviceError
from pipelines.cayley.wide.ranks import Ranks
from pipelines.cayley.wide.shape import CPU_CHUNK, GPU_SHARE, HOST_SHARE, Shape, chunk_for
from pipelines.cayley.wide.torch_ops import TorchOps
from pipelines.machine import free_memory

T = TypeVar("T")


class TorchMesh:
    """See `mesh.Mesh`."""

    max_index = 2**63 - 1

    def __init__(self, ranks: Ranks, kind: str | None = None) -> None:
        """`kind` is `cuda` or `cpu`, as the leader says."""
        self.ranks, self.shards, self.is_leader, self.is_open = ranks, ranks.size, ranks.rank == 0, True
        self._keys = itertools.count()
        if ranks.announce(kind) == "cuda":
            self.device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
            torch.cuda.set_device(self.device)
            torch.cuda.empty_cache()
            self.memory = ranks.least(int(GPU_SHARE * torch.cuda.mem_get_info(self.device)[0]))
            name, self.fast, self.chunk = (
                torch.cuda.get_device_name(self.device),
                fastest_dtype(self.device),
                chunk_for(self.memory),
            )
        else:
            self.device = torch.device("cpu")
            self.memory = ranks.least(int(HOST_SHARE * free_memory()) // self.shards)
            name, self.fast, self.chunk = "cpu", torch.float32, CPU_CHUNK
        self.name = f"{self.shards} × {name} (torch)"
        ranks.connect(self.device)
        self.ops = TorchOps(self.device, ranks, "inductor" if self.device.type == "cuda" else None)
        if self.is_leader and self.shards > 1:
            atexit.register(self.close)

    def host(self, make: Callable[..., T], *arguments: Any, **leader_only: Any) -> T:
        key = next(self._keys)
        with self.ordered(key, make, arguments):
            return cast(T, _Mirrored(self, key, make(self, *arguments, **leader_only)))

    @contextmanager
    def ordered(self, key: int, what: Any, arguments: tuple[Any, ...]) -> Iterator[None]:
        """Has the followers do what the block does. After any failure they would be out of step, and are let go."""
        if not self.is_open:
            raise LostDeviceError("the devices that shared the beam have been let go")
        try:
            self.ranks.announce((key, what, arguments))
            yield
        except BaseException:
            if self.shards > 1:
                self.is_open = False
                self.ranks.close()
            raise

    def run(self, kernel: Callable[..., Any], shape: Shape, *arguments: Any, updates: bool = True) -> Any:
        return kernel(self.ops, shape, *arguments)

    def zeros(self, shape: tuple[int, ...], dtype: type | np.dtype) -> Tensor:
        return torch.zeros(shape, dtype=getattr(torch, np.dtype(dtype).name), device=self.device)

    def spread(self, parts: Sequence[np.ndarray] | np.ndarray, *, fast: bool = False) -> Tensor:
        part = np.ascontiguousarray(parts[self.ranks.rank])
        return torch.tensor(part, dtype=self.fast if fast else None, device=self.device)

    def scatter(self, parts: Iterable[list[np.ndarray]]) -> Iterator[Tensor]:
        if self.is_leader:
            shards = iter(parts)
            own = next(shards)
            for rank, arrays in enumerate(shards, 1):
                self.ranks.tell(rank, arrays)
        else:
            own = self.ranks.listen()
        return (torch.from_numpy(array).to(self.device) for array in own)

    def read(self, array: Tensor) -> np.ndarray:
        return array.cpu().numpy()

    def fetch(self, array: Tensor, index: tuple[int | slice, ...]) -> Iterator[np.ndarray]:
        return map(self.read, self.ranks.gather(array[index].contiguous()))

    def is_out_of_memory(self, error: Exception) -> bool:
        return isinstance(error, torch.OutOfMemoryError)

    def close(self) -> None:
        if self.is_open:
            self.is_open = False
            with suppress(LostDeviceError):
                self.ranks.announce(None)
            self.ranks.close()


class _Mirrored:
    """An object whose methods, when called, the followers call on theirs."""

    def __init__(self, mesh: TorchMesh, key: int, target: Any) -> None:
        self._mesh, self._key, self._target = mesh, key, target

    def __getattr__(self, name: str) -> Any:
        attribute = getattr(self._target, name)

        def call(*arguments: Any, **leader_only: Any) -> Any:
            with self._mesh.ordered(self._key, name, arguments):
                return attribute(*arguments, **leader_only)

        return call if callable(attribute) else attribute
