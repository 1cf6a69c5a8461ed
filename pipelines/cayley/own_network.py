"""A researcher's own network: one Python file, which `rl train --network` trains and `--model` searches with."""

import copy
import dataclasses
import json
import runpy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from pipelines.cayley.beam import Scorer
from pipelines.cayley.checkpoint import stored_weights
from pipelines.cayley.mixture import DISTANCE_ALONE, Mixture
from pipelines.cayley.model import FORMAT, OWN_HEADER, fitting_header, own_weights
from pipelines.cayley.module_scorer import module_heads, module_scorer
from pipelines.cayley.network import Heads
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.settings import ScoringSettings
from pipelines.errors import InputError
from pipelines.files import replacing


@dataclass(frozen=True)
class OwnModel:
    """What `Model` is for the built-in network."""

    module: nn.Module
    puzzle: Puzzle
    depth: int | None = None
    mixture: Mixture = DISTANCE_ALONE
    facts: dict[str, Any] = dataclasses.field(default_factory=dict)

    def scorer(self, settings: ScoringSettings) -> Scorer:
        return module_scorer(self.module, self.puzzle, settings.changed(self.mixture))

    def save(self, source: Path) -> None:
        """Puts the weights beside the Python file."""
        header = {"format": FORMAT, "fingerprint": self.puzzle.fingerprint, "depth": self.depth, "facts": self.facts}
        header["mixture"] = self.mixture._asdict()
        with replacing(own_weights(source)) as scratch:
            save_file(stored_weights(self.module), scratch, {OWN_HEADER: json.dumps(header)})

    @classmethod
    def load(cls, source: Path, puzzle: Puzzle) -> "OwnModel":
        """Runs the Python file. If `rl train` has left weights beside it, they are loaded."""
        module = build_module(source, puzzle)
        if not (weights := own_weights(source)).exists():
            return cls(module, puzzle)
        header = fitting_header(weights, puzzle, OWN_HEADER)
        try:
            module.load_state_dict(load_file(weights))
        except RuntimeError as error:
            raise InputError(f"{weights} does not fit the module of {source}; was that edited since?") from error
        return cls(module, puzzle, header["depth"], Mixture(**header["mixture"]), header["facts"])


class OwnNetwork(nn.Module):
    """What `Network` is for the built-in one."""

    def __init__(self, source: Path, pieces: Pieces, depth: int) -> None:
        super().__init__()
        self.module, self.pieces, self.depth = build_module(source, pieces.puzzle), pieces, depth
        if not list(self.module.parameters()):
            raise InputError(f"{source}: its module has no weights to train; search with it by --model")
        with torch.no_grad():
            self.has_policy = module_heads(self.module, pieces, pieces.home[None].repeat(2, axis=0)).logits is not None

    def forward(self, states: Tensor, dtype: torch.dtype = torch.float32) -> Heads:
        with torch.autocast(states.device.type, dtype, enabled=dtype != torch.float32):
            return module_heads(self.module, self.pieces, states.cpu().numpy())

    def learning_rates(self) -> list[tuple[list[Tensor], float]]:
        return [(list(self.parameters()), 1)]

    def recentre(self, states: Tensor) -> None:
        """A module normalises as its author sees fit."""

    def export(self, states: Tensor, *, mixture: Mixture, facts: dict[str, Any], **described: Any) -> OwnModel:
        mixture = mixture if self.has_policy else DISTANCE_ALONE
        return OwnModel(copy.deepcopy(self.module), self.pieces.puzzle, self.depth, mixture, facts)


def build_module(source: Path, puzzle: Puzzle) -> nn.Module:
    """Runs a Python file, and calls its `heuristic(puzzle)`."""
    heuristic = runpy.run_path(str(source)).get("heuristic")
    if not (callable(heuristic) and isinstance(module := heuristic(puzzle), nn.Module)):
        raise InputError(f"{source}: define `heuristic(puzzle)`, which returns a torch module")
    return module
