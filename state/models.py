"""Finding models: in the workspace's runs, in files, and among those shipped."""

import hashlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from pipelines.cayley.model import MODEL_FILE, OWN_NETWORK_FILE, own_weights, read_header, shipped_model
from pipelines.cayley.puzzle import Puzzle
from pipelines.errors import InputError
from state.runs import RECORD_FILE, find_run, list_runs
from state.workspace import Workspace

SHIPPED = "shipped"


class ModelSource(NamedTuple):
    """`name` is what `--model` takes to find it again."""

    name: str
    path: Path

    @property
    def hash(self) -> str:
        files = [file for file in (self.path, own_weights(self.path)) if file.exists()]
        return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:16]


def find_models(workspace: Workspace, names: str, puzzle: Puzzle) -> list[ModelSource]:
    """`names` are separated by commas."""
    return [find_model(workspace, name.strip(), puzzle) for name in names.split(",")]


def find_model(workspace: Workspace, name: str, puzzle: Puzzle) -> ModelSource:
    """`name` is `shipped`, a file, a run's folder, or a run's id."""
    if name == SHIPPED:
        if path := shipped_model(puzzle):
            return ModelSource(SHIPPED, path)
        raise InputError("no shipped model fits this puzzle; make one with `rl train`")
    if Path(name).name == OWN_NETWORK_FILE and (Path(name).parent / RECORD_FILE).exists():
        name = str(Path(name).parent)  # whose weights must be there too
    if Path(name).is_file():
        return ModelSource(name, Path(name))
    if path := _model_in(Path(name)):
        return ModelSource(name, path)
    if Path(name).suffix:
        raise InputError(f"{name}: no such model file")
    if Path(name).is_dir():
        raise InputError(f"{name}: this folder holds no trained model")
    run = find_run(workspace, name)
    if not (path := _model_in(run.folder)):
        raise InputError(f"run {run.id} has no model; it is a {run.kind}, and {run.state}")
    return ModelSource(run.id, path)


def _model_in(folder: Path) -> Path | None:
    if own_weights(folder / OWN_NETWORK_FILE).is_file():
        return folder / OWN_NETWORK_FILE
    return folder / MODEL_FILE if (folder / MODEL_FILE).is_file() else None


def default_model(workspace: Workspace, puzzle: Puzzle) -> ModelSource | None:
    """Of the workspace's finished trainings and the shipped model, the one with the shortest validation paths.

    A network of the user's own is code, and runs only when it is named.
    """
    lengths = {
        ModelSource(run.id, run.folder / MODEL_FILE): _pessimistic_length(run.summary)
        for run in reversed(list_runs(workspace))
        if run.record.get("fingerprint") == puzzle.fingerprint
        and run.state == "done"
        and (run.folder / MODEL_FILE).is_file()
    }
    if path := shipped_model(puzzle):
        lengths[ModelSource(SHIPPED, path)] = _pessimistic_length(read_header(path)["facts"])
    return min(lengths, key=lengths.__getitem__, default=None)


def _pessimistic_length(facts: Mapping[str, Any]) -> float:
    """A short training validates on few scrambles, and must not win by luck. Path lengths spread by about a tenth."""
    return facts.get("validation", math.inf) * (1 + 0.3 / math.sqrt(facts.get("scrambles", 1)))


def model_facts(sources: list[ModelSource]) -> dict[str, str]:
    """What a run records of the models that it used."""
    names, hashes = ",".join(source.name for source in sources), ",".join(source.hash for source in sources)
    return {"model": names, "model_hash": hashes} if sources else {}
