"""A trained heuristic as plain arrays, and its file. Every search back end starts from this."""

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pipelines.cayley.mixture import Mixture
from pipelines.cayley.puzzle import Puzzle
from pipelines.errors import InputError
from pipelines.files import replacing

FORMAT = 1
MAX_BLOCKS = 8
MODEL_FILE = "model.safetensors"
OWN_NETWORK_FILE = "network.py"
"""In the folder of a run that trained a researcher's own network."""
HEADER, OWN_HEADER = "rl", "rl.module"
SHIPPED_FOLDER = Path(__file__).parent / "shipped"
WEIGHTS = ("embedding", "layers", "biases", "head", "head_bias", "ranges")
DESCRIPTION = ("fingerprint", "symmetries", "blocks", "depth", "scoring", "facts")


class Features(NamedTuple):
    """Feature f of a piece state s selects the embedding row `first[f, s[a[f]]] + second[f, s[b[f]]]`.

    a, b: int32 [features], the pieces that it reads; equal for a single piece.
    first, second: int32 [features, stickers].
    """

    a: np.ndarray
    b: np.ndarray
    first: np.ndarray
    second: np.ndarray

    @property
    def row_count(self) -> int:
        return int((self.first.max(axis=1) + self.second.max(axis=1)).max()) + 1

    def rows(self, states: np.ndarray) -> np.ndarray:
        feature = np.arange(len(self.a))
        return self.first[feature, states[:, self.a]] + self.second[feature, states[:, self.b]]


@dataclass(frozen=True, eq=False)
class Model:
    """A residual MLP, dense and in float32:

        h = relu(sum of the embedding rows + biases[0])
        h = h + relu(layers[i] @ h + biases[i + 1])    for each layer
        q, logits, value = split(head @ h + head_bias)

    embedding: [rows, hidden]. layers: [layers, hidden, hidden]. biases: [layers + 1, hidden].
    head: [2 * moves + 1, hidden].
    symmetries: the order of the group under which the weights are tied.
    blocks: a layer's weights from block j of the units to block i depend only on i XOR j; see `tying.py`.
    ranges: [layers + 1, hidden], how large each activation gets after `hadamard` mixes the blocks.
    depth: the length of its training walks. scoring: `q` if its Q and policy heads are trained, else `value`.
    facts: how it was made: recipe, samples, parent, command.
    """

    fingerprint: str
    features: Features
    embedding: np.ndarray
    layers: np.ndarray
    biases: np.ndarray
    head: np.ndarray
    head_bias: np.ndarray
    ranges: np.ndarray
    symmetries: int = 1
    blocks: int = 1
    depth: int = 20
    scoring: str = "q"
    mixture: Mixture = dataclasses.field(default_factory=Mixture)
    facts: dict[str, Any] = dataclasses.field(default_factory=dict)

    @property
    def hidden(self) -> int:
        return self.embedding.shape[1]

    def save(self, path: Path) -> None:
        """Tied weights repeat in runs of one orbit's channels, and each distinct run is stored once."""
        tensors = {f"features.{name}": np.ascontiguousarray(table) for name, table in self.features._asdict().items()}
        for name in WEIGHTS:
            weights = getattr(self, name)
            channels = 1 if name == "head_bias" else self.hidden // self.symmetries
            runs = np.ascontiguousarray(weights, np.float32).reshape(-1, channels)
            _, first, index = np.unique(runs.view(f"V{4 * channels}"), return_index=True, return_inverse=True)
            tensors[name] = runs[first]
            shape = (*weights.shape[:-1], weights.shape[-1] // channels)
            tensors[f"{name}.index"] = index.reshape(shape).astype(np.min_scalar_type(len(first)))
        header = {"format": FORMAT, "mixture": self.mixture._asdict()}
        header |= {name: getattr(self, name) for name in DESCRIPTION}
        with replacing(path) as scratch:
            scratch.write_bytes(save(tensors, {HEADER: json.dumps(header)}))

    @classmethod
    def load(cls, path: Path, puzzle: Puzzle) -> "Model":
        header = fitting_header(path, puzzle)
        with safe_open(path, "numpy") as file:
            features = Features(*(file.get_tensor(f"features.{name}") for name in Features._fields))
            runs = {name: file.get_tensor(name).take(file.get_tensor(f"{name}.index"), axis=0) for name in WEIGHTS}
        weights = {name: run.reshape(*run.shape[:-2], run.shape[-2] * run.shape[-1]) for name, run in runs.items()}
        described = {name: header[name] for name in DESCRIPTION if name in header}
        return cls(features=features, mixture=Mixture(**header["mixture"]), **weights, **described)


def hadamard(blocks: int) -> np.ndarray:
    """float32 [blocks, blocks]: the Walsh-Hadamard transform. Applied twice, it multiplies by `blocks`."""
    index = np.arange(blocks)
    return np.where(np.bitwise_count(index[:, None] & index) % 2, -1, 1).astype(np.float32)


def shipped_model(puzzle: Puzzle) -> Path | None:
    shipped = SHIPPED_FOLDER.glob("*.safetensors")
    return next((path for path in shipped if read_header(path)["fingerprint"] == puzzle.fingerprint), None)


def own_weights(source: Path) -> Path:
    return source.with_suffix(".weights.safetensors")


def fitting_header(path: Path, puzzle: Puzzle, key: str = HEADER) -> dict[str, Any]:
    """The header of a model file, which must be for this puzzle."""
    header = read_header(path, key)
    if header["fingerprint"] != puzzle.fingerprint:
        mismatch = f"fingerprint {header['fingerprint']}, not {puzzle.fingerprint}"
        raise InputError(f"{path}: this model is for another puzzle ({mismatch})")
    return header


def read_header(path: Path, key: str = HEADER) -> dict[str, Any]:
    """What a model file says of itself, without reading its weights."""
    if path.suffix == ".py":
        raise InputError(f"{path}: a network of your own can only be searched with, by --model")
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[key])
    except (SafetensorError, KeyError) as error:
        raise InputError(f"{path}: not a model file written by `rl train`") from error
    if header["format"] != FORMAT:
        raise InputError(f"{path}: this rl reads model format {FORMAT}, not {header['format']}; upgrade rl")
    return header
