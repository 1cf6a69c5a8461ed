"""Reading run folders. `state.recorder` writes them."""

import json
import math
import os
import platform
import re
import time
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psutil

from pipelines.errors import InputError
from pipelines.files import write_text
from state.documents import FORMAT, read_document
from state.workspace import Workspace

RECORD_FILE = "run.yaml"
STATUS_FILE = "status.json"
METRICS_FILE = "metrics.jsonl"
LOG_FILE = "log.txt"
RECORD_TYPES = {"kind": str, "problem": str, "command": list, "settings": dict, "created": str}
STATUS_TYPES = {"state": str, "heartbeat": int | float, "seconds": int | float, "summary": dict, "progress": dict}
STATUS_DEFAULTS = {"heartbeat": 0, "seconds": 0, "summary": {}, "progress": {}}
INDEX_FILE = "runs.json"
MISSES_BEFORE_REINDEXING = 20
"""Reading a few folders costs less than writing the index again."""
SILENCE_BEFORE_LOST_SECONDS = 300


def process_identity(process: psutil.Process) -> dict[str, Any]:
    """Process ids are reused, so a process is known by its host and start time as well."""
    return {"host": platform.node(), "pid": process.pid, "started": round(process.create_time())}


def is_alive(identity: dict[str, Any]) -> bool:
    try:
        process = psutil.Process(identity["pid"])
        return abs(process.create_time() - identity["started"]) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, KeyError):
        return False


def number(value: object) -> float | None:
    """`value` if it is a finite number."""
    return value if isinstance(value, int | float) and math.isfinite(value) else None


def short_id(run_id: str) -> str:
    """Without its date and time. Every command takes this too."""
    return re.sub(r"^\d{8}-\d{6}-", "", run_id)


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
        record = _checked(folder / RECORD_FILE, RECORD_TYPES, {})
        return cls(folder, record, _checked(folder / STATUS_FILE, STATUS_TYPES, STATUS_DEFAULTS))

    @cached_property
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

    @property
    def score(self) -> float | None:
        return number(self.summary.get("score"))

    @property
    def seconds(self) -> float:
        return self.status.get("seconds", 0)

    @property
    def idea(self) -> str:
        return str(self.record.get("idea") or "")

    @cached_property
    def state(self) -> str:
        """`running`, `done`, `failed` or `interrupted`. A writer that died without a word counts as interrupted."""
        if self.status["state"] != "running":
            return self.status["state"]
        writer = self.status.get("process")
        if isinstance(writer, dict) and writer.get("host") == platform.node():
            return "running" if is_alive(writer) else "interrupted"
        silence = time.time() - self.status["heartbeat"]
        return "running" if silence < SILENCE_BEFORE_LOST_SECONDS else "interrupted"

    def metrics(self) -> list[dict[str, Any]]:
        """A damaged line is a point missing from a curve."""
        points = []
        for line in complete_lines(self.folder / METRICS_FILE):
            with suppress(ValueError, TypeError):
                points.append(dict(json.loads(line)))
        return points


def run_folders(workspace: Workspace) -> list[Path]:
    runs = workspace.runs
    return [runs / name for name in _run_ids(workspace)]


def list_runs(workspace: Workspace) -> list[Run]:
    """Every readable run, oldest first. A damaged one is named and skipped.

    An index in the cache holds each run's two documents, and is believed only while both files look untouched.
    """
    index, entries, runs = _read_index(workspace), {}, []
    misses = 0
    for folder in run_folders(workspace):
        try:
            stamp = _stamp(folder)  # before reading, so that a write in between makes the entry stale, not wrong
            entry = index.get(folder.name)
            fresh = entry is not None and entry[0] == stamp
            run = Run(folder, *entry[1:]) if entry and fresh else Run.read(folder)
        except (InputError, OSError) as error:
            warnings.warn(f"skipping damaged run {folder.name}: {error}", stacklevel=1)
            continue
        misses += not fresh
        entries[run.id] = stamp, run.record, run.status
        runs.append(run)
    if misses >= MISSES_BEFORE_REINDEXING:
        with suppress(OSError):  # a read-only workspace is read in full every time
            write_text(workspace.cache / INDEX_FILE, json.dumps({"format": FORMAT, "runs": entries}))
    return sorted(runs, key=lambda run: run.record["created"])


def find_run(workspace: Workspace, name: str) -> Run:
    """The run with this id, or the only one whose id ends in `name`. A run's folder names it too."""
    ending = Path(name).name
    ids = _run_ids(workspace)
    matches = [ending] if ending in ids else [run_id for run_id in ids if ending and run_id.endswith(ending)]
    if len(matches) != 1:
        problem = f"{len(matches)} runs end in" if matches else "there is no run"
        raise InputError(f"{problem} {name!r}; `rl runs` lists them")
    return Run.read(workspace.runs / matches[0])


def _run_ids(workspace: Workspace) -> list[str]:
    """Hidden folders are runs that are still being put in place."""
    if not workspace.runs.is_dir():
        return []
    return sorted(entry.name for entry in os.scandir(workspace.runs) if entry.is_dir() and entry.name[0] != ".")


def _checked(path: Path, types: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """The document as the index will give it back: what YAML reads as a date, say, becomes text."""
    try:
        document = json.loads(json.dumps(defaults | read_document(path), default=str))
    except TypeError as error:
        raise InputError(f"{path}: {error}") from error
    if faulty := [key for key, expected in types.items() if not isinstance(document.get(key), expected)]:
        raise InputError(f"{path}: lacks a proper {', '.join(faulty)}")
    return document


def _stamp(folder: Path) -> list[int]:
    stats = map(os.stat, [f"{folder}/{RECORD_FILE}", f"{folder}/{STATUS_FILE}"])
    return [part for stat in stats for part in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino)]


def _read_index(workspace: Workspace) -> dict[str, list[Any]]:
    with suppress(OSError, ValueError, TypeError, KeyError):
        index = json.loads((workspace.cache / INDEX_FILE).read_bytes())
        if index["format"] == FORMAT:
            return dict(index["runs"])
    return {}
