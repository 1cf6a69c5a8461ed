"""A training's weights, optimiser and progress on disk, so that it can go on after a stop."""

import dataclasses
import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file

from pipelines.errors import InputError
from pipelines.files import replacing

CHECKPOINT_FILE = "checkpoint.safetensors"
FORMAT = 1


@dataclass
class Progress:
    """`done` is the share of the training behind us. `best` are the validation lengths of the model kept so far."""

    step: int = 0
    done: float = 0.0
    validations: int = 0
    best: list[int] = field(default_factory=list)


def save_checkpoint(path: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer, progress: Progress) -> None:
    tensors = {f"network.{name}": tensor for name, tensor in stored_weights(network).items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}.{name}": tensor.contiguous() for name, tensor in moments.items()}
    with replacing(path) as scratch:
        save_file(tensors, scratch, {"format": str(FORMAT), "progress": json.dumps(dataclasses.asdict(progress))})


def restore_checkpoint(path: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Progress:
    groups: dict[str, dict[str, torch.Tensor]] = {}
    with safe_open(path, "pt") as file:
        if file.metadata()["format"] != str(FORMAT):
            raise InputError(f"{path}: written by a newer rl; upgrade")
        progress = Progress(**json.loads(file.metadata()["progress"]))
        for key in file.keys():  # noqa: SIM118 - a safetensors file is no dict
            group, name = key.split(".", 1)
            copied = file.get_tensor(key).clone()  # Windows cannot replace a mapped file
            groups.setdefault(group, {})[name] = copied
    network.load_state_dict(groups.pop("network"))
    moments = {int(index): tensors for index, tensors in groups.items()}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return progress


def stored_weights(module: torch.nn.Module) -> dict[str, torch.Tensor]:
    """Copies, since safetensors refuses weights that are shared or strided."""
    return {name: weights.clone(memory_format=torch.contiguous_format) for name, weights in module.state_dict().items()}
