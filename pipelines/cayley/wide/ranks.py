"""The processes that share a beam, one to a device, and what they say to each other through `torch.distributed`.

The leader runs the `rl` command. The followers only do as they are told, so they need no workspace and no files.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor

from pipelines.cayley.wide.mesh import LostDeviceError
from pipelines.machine import core_count

IDLE = timedelta(days=30)
"""Followers wait for their next order while the leader trains or polishes."""
STUCK = timedelta(minutes=10)


class Ranks:
    """Orders go over gloo. Tensors go over a second group, which suits their device."""

    def __init__(self) -> None:
        """Of the process group that this process has joined, if any."""
        joined = dist.is_available() and dist.is_initialized()
        self.rank, self.size = (dist.get_rank(), dist.get_world_size()) if joined else (0, 1)
        self.followers: list[subprocess.Popen[bytes]] = []
        self._group: Any = None
        self._closing = ExitStack()

    @classmethod
    def launch(cls, size: int) -> "Ranks":
        """Starts followers on this machine."""
        with ExitStack() as closing:
            meeting = Path(closing.enter_context(tempfile.TemporaryDirectory(prefix="rl-ranks-")), "store").as_uri()
            if sys.platform == "linux":
                os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")  # no other machine has any business here
            followers = [closing.enter_context(_follower(meeting, rank, size)) for rank in range(1, size)]
            if not all(follower.stdout and follower.stdout.readline() for follower in followers):
                raise LostDeviceError("the process for one of the devices did not start")
            join(meeting, 0, size)
            ranks = cls()
            ranks.followers, ranks._closing = followers, closing.pop_all()
            return ranks

    def connect(self, device: torch.device) -> None:
        if self.size > 1:
            with _talking():
                self._group = dist.new_group(backend="nccl" if device.type == "cuda" else "gloo", timeout=STUCK)

    def announce(self, message: Any = None) -> Any:
        """The leader's message."""
        box = [message]
        if self.size > 1:
            with _talking():
                dist.broadcast_object_list(box, src=0)
        return box[0]

    def tell(self, rank: int, message: Any) -> None:
        with _talking():
            dist.send_object_list([message], dst=rank)

    def listen(self) -> Any:
        box = [None]
        with _talking():
            dist.recv_object_list(box, src=0)
        return box[0]

    def least(self, number: int) -> int:
        tensor = torch.tensor([number])
        if self.size > 1:
            with _talking():
                dist.all_reduce(tensor, dist.ReduceOp.MIN)
        return int(tensor)

    def total(self, tensor: Tensor) -> Tensor:
        with _talking():
            dist.all_reduce(tensor, group=self._group)
        return tensor

    def exchange(self, tensor: Tensor) -> Tensor:
        received = torch.empty_like(tensor)
        with _talking():
            dist.all_to_all_single(_bytes(received), _bytes(tensor), group=self._group)
        return received

    def gather(self, tensor: Tensor) -> Iterator[Tensor]:
        """Yields each rank's tensor to the leader, one at a time."""
        if self.rank:
            with _talking():
                dist.send(_bytes(tensor), dst=0, group=self._group)
            return
        yield tensor
        for rank in range(1, self.size):
            received = torch.empty_like(tensor)
            with _talking():
                dist.recv(_bytes(received), src=rank, group=self._group)
            yield received

    def close(self) -> None:
        with self._closing:
            if self.size > 1:
                self._group = None
                dist.destroy_process_group()


def join(meeting: str = "env://", rank: int = -1, size: int = -1) -> None:
    """By default, the group that `torchrun` has set up."""
    dist.init_process_group("gloo", meeting, IDLE, size, rank)


@contextmanager
def _follower(meeting: str, rank: int, size: int) -> Iterator[subprocess.Popen[bytes]]:
    command = [sys.executable, "-P", "-m", "pipelines.cayley.wide.follower", meeting, str(rank), str(size)]
    environment = os.environ | {"LOCAL_RANK": str(rank), "OMP_NUM_THREADS": str(max(core_count() // size, 1))}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def _talking() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise
    except RuntimeError as error:
        raise LostDeviceError(f"one of the devices that share the beam is gone ({error})") from error


def _bytes(tensor: Tensor) -> Tensor:
    """NCCL has no 16-bit integers."""
    return tensor.view(-1).view(torch.uint8)
