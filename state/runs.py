"""Reading run folders. `state.recorder` writes them."""

import json
import platform
import time
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from pipelines.errors import InputError
from state.documents import read_document
from state.workspace import Workspace

RECORD_FILE = "run.yaml"
STATUS_FILE = "status.json"
METRICS_FILE = "metrics.jsonl"
LOG_FILE = "log.txt"
REQUIRED_KEYS = ("kind", "problem", "command", "settings", "created")
SILENCE_BEFORE_LOST_SECONDS = 300


def process_identity(process: psutil.Process) -> dict[str, Any]:
    """Process ids are reused, so a process is known by its host and start time as well."""
    return {"host": platform.node(), "pid": process.pid, "started": round(process.create_time())}


def is_alive(identity: dict[str, Any]) -> bool:
    try:
        process = psutil.Process(identity["pid"])
        return abs(process.create_time() - identity["started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def complete_lines(path: Path) -> list[bytes]:
    """The lines of an append-only file, without a last one that a crash or a live writer left torn."""
    return path.read_bytes().split(b"\n")[:-1] if path.exists() else []


@dataclass(frozen=True)
class Run:
    folder: Path
    record: dict[str, Any]
    status: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        record = read_document(folder / RECORD_FILE)
        if missing := [key for key in REQUIRED_KEYS if key not in record]:
            raise InputError(f"{folder / RECORD_FILE}: lacks {', '.join(missing)}")
        return cls(folder, record, read_document(folder / STATUS_FILE))

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def kind(self) -> str:
        """The command that made it, such as `solve` or `grid search`."""
        return self.record["kind"]

    @property
    def problem(self) -> str:
        """A puzzle's name, or a study's instance such as `no-three-in-line-40`."""
        return self.record["problem"]

    @property
    def summary(self) -> dict[str, Any]:
        return self.status.get("summary", {})

    @cached_property
    def state(self) -> str:
        """`running`, `done`, `failed` or `interrupted`. A writer that died without a word counts as interrupted."""
        if self.status["state"] != "running":
            return self.status["state"]
        writer = self.status.get("process", {})
        if writer.get("host") == platform.node():
            return "running" if is_alive(writer) else "interrupted"
        silence = time.time() - self.status["heartbeat"]
        return "running" if silence < SILENCE_BEFORE_LOST_SECONDS else "interrupted"

    def metrics(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in complete_lines(self.folder / METRICS_FILE)]


def run_folders(workspace: Workspace) -> list[Path]:
    """Hidden folders are runs that are still being put in place."""
    return sorted(folder for folder in workspace.runs.glob("[!.]*") if folder.is_dir())


def list_runs(workspace: Workspace) -> list[Run]:
    """Every readable run, oldest first. A damaged one is named and skipped."""
    runs = []
    for folder in run_folders(workspace):
        try:
            runs.append(Run.read(folder))
        except (InputError, OSError) as error:
            warnings.warn(f"skipping damaged run {folder.name}: {error}", stacklevel=1)
    return sorted(runs, key=lambda run: run.record["created"])


def find_run(workspace: Workspace, name: str) -> Run:
    """The run with this id, or the only one whose id ends in `name`."""
    matches = [folder for folder in run_folders(workspace) if name and folder.name.endswith(name)]
    if len(matches) != 1:
        problem = f"{len(matches)} runs end in" if matches else "there is no run"
        raise InputError(f"{problem} {name!r}; `rl runs` lists them")
    return Run.read(matches[0])
