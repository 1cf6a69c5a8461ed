"""Finding models: in the workspace's runs, in files, and among those shipped."""

import hashlib
import math
from pathlib import Path
from typing import NamedTuple

from pipelines.cayley.model import MODEL_FILE, shipped_model
from pipelines.cayley.puzzle import Puzzle
from pipelines.errors import InputError
from state.runs import Run, find_run, list_runs
from state.workspace import Workspace

SHIPPED = "shipped"


class ModelSource(NamedTuple):
    """`name` is what `--model` takes to find it again."""

    name: str
    path: Path

    @property
    def hash(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:16]


def find_model(workspace: Workspace, name: str, puzzle: Puzzle) -> ModelSource:
    """`name` is `shipped`, a file, a run's folder, or a run's id."""
    if name == SHIPPED:
        if path := shipped_model(puzzle):
            return ModelSource(SHIPPED, path)
        raise InputError("no shipped model fits this puzzle; make one with `rl train`")
    if Path(name).is_file():
        return ModelSource(name, Path(name))
    if (Path(name) / MODEL_FILE).is_file():
        return ModelSource(name, Path(name) / MODEL_FILE)
    if Path(name).suffix:
        raise InputError(f"{name}: no such model file")
    run = find_run(workspace, name)
    if not (run.folder / MODEL_FILE).is_file():
        raise InputError(f"run {run.id} has no model; it is a {run.kind}, and {run.state}")
    return ModelSource(run.id, run.folder / MODEL_FILE)


def default_model(workspace: Workspace, puzzle: Puzzle) -> ModelSource | None:
    """Of the workspace's finished trainings the one with the shortest validation paths, else a shipped model."""
    trained = [
        run
        for run in reversed(list_runs(workspace))
        if run.record.get("fingerprint") == puzzle.fingerprint
        and run.state == "done"
        and (run.folder / MODEL_FILE).is_file()
    ]
    if trained:
        best = min(trained, key=_pessimistic_length)
        return ModelSource(best.id, best.folder / MODEL_FILE)
    path = shipped_model(puzzle)
    return ModelSource(SHIPPED, path) if path else None


def _pessimistic_length(run: Run) -> float:
    """A short training validates on few scrambles, and must not win by luck. Path lengths spread by about a tenth."""
    return run.summary.get("validation", math.inf) * (1 + 0.3 / math.sqrt(run.summary.get("scrambles", 1)))


def model_facts(sources: list[ModelSource]) -> dict[str, str]:
    """What a run records of the models that it used."""
    names, hashes = ",".join(source.name for source in sources), ",".join(source.hash for source in sources)
    return {"model": names, "model_hash": hashes} if sources else {}
