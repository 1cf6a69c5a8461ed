"""From `--device` and `--devices` to a mesh. Finding that there is no accelerator imports neither torch nor JAX."""

import shutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.cayley.ball import Ball
from pipelines.cayley.beam import Scorer
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.scorers import BlindScorer
from pipelines.cayley.settings import SearchSettings
from pipelines.cayley.wide.mesh import Mesh, widest_on
from pipelines.errors import InputError

if TYPE_CHECKING:
    from pipelines.cayley.wide.accelerator import Accelerator

_open: dict[tuple[str, int | None], Mesh] = {}
"""A process belongs to one group of ranks, so its solvers share one mesh."""


def choose_accelerator(settings: SearchSettings, ball: Ball, scorer: Scorer) -> "Accelerator | None":
    """None stands for the Numba step on this machine's cores."""
    if isinstance(scorer, BlindScorer) or not (mesh := choose_mesh(settings)):
        return None
    from pipelines.cayley.wide.accelerator import Accelerator, members_of

    if members := members_of(scorer):
        return Accelerator(mesh, ball, members, scorer.memory)
    if settings.device == "auto" and not settings.devices:
        return None
    raise InputError("only the built-in network runs in the tensor step; leave out --device and --devices")


def widest_on_devices(settings: SearchSettings, pieces: Pieces) -> int | None:
    mesh = choose_mesh(settings)
    return widest_on(mesh, pieces, settings.ball) if mesh else None


def choose_mesh(settings: SearchSettings) -> Mesh | None:
    kind, count = _best_kind() if settings.device == "auto" else settings.device, settings.devices
    if kind == "cpu" and count is None:
        return None
    if not ((mesh := _open.get((kind, count))) and mesh.is_open):
        close_mesh()
        _open[kind, count] = _jax_mesh(kind, count) if kind in ("tpu", "jax") else _torch_mesh(kind, count)
    return _open[kind, count]


def close_mesh() -> None:
    while _open:
        _open.popitem()[1].close()


def _best_kind() -> str:
    if shutil.which("nvidia-smi"):
        import torch

        if torch.cuda.is_available():
            return "cuda"
    return "tpu" if _has_tpu() and find_spec("jax") and find_spec("libtpu") else "cpu"


def _has_tpu() -> bool:
    return any(Path("/dev").glob("accel[0-9]*")) or any(Path("/dev").glob("vfio/[0-9]*"))


def _torch_mesh(kind: str, count: int | None) -> Mesh:
    import torch

    from pipelines.cayley.devices import choose_device
    from pipelines.cayley.wide.ranks import Ranks
    from pipelines.cayley.wide.torch_mesh import TorchMesh

    choose_device(kind)
    ranks = Ranks()
    if ranks.size > 1:
        if count not in (None, ranks.size):
            raise InputError(f"devices is {count}, but torchrun has started {ranks.size} processes")
    elif kind == "cuda":
        shareable = torch.distributed.is_available() and torch.distributed.is_nccl_available()
        count = _at_most(count, torch.cuda.device_count() if shareable else 1)
    return TorchMesh(Ranks.launch(count) if ranks.size == 1 and count and count > 1 else ranks, kind)


def _jax_mesh(kind: str, count: int | None) -> Mesh:
    if kind == "tpu" and not _has_tpu():
        raise InputError("device is tpu, but this machine has none")
    if not find_spec("jax") or (kind == "tpu" and not find_spec("libtpu")):
        raise InputError(f"device is {kind}, which needs JAX: run pip install '.[tpu]' in your clone of rl")
    import jax

    from pipelines.cayley.wide.jax_mesh import JaxMesh

    devices = jax.local_devices(backend="tpu" if kind == "tpu" else None)
    return JaxMesh(devices[: _at_most(count, len(devices))])


def _at_most(count: int | None, present: int) -> int:
    if count and count > present:
        raise InputError(f"devices is {count}, but only {present} can be used here")
    return count or present
