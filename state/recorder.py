"""The one writer of a run's folder."""

import json
import os
import threading
import time
from pathlib import Path
from types import TracebackType
from typing import Any, Self

import psutil

from pipelines.errors import InputError
from pipelines.reporting import SILENT, Reporter
from state import digests, provenance
from state.documents import write_document
from state.moments import Moment
from state.runs import LOG_FILE, METRICS_FILE, RECORD_FILE, STATUS_FILE, Run, process_identity
from state.workspace import Workspace

HEARTBEAT_SECONDS = 2


class Recorder(Reporter):
    """A context manager: leaving it marks the run done, failed or interrupted.

    `summary` is stored with every heartbeat. Its `score` is what comparisons and the score history read, and its
    `goal` (`min` or `max`) says which way is better.
    """

    def __init__(self, run: Run) -> None:
        self.id, self.folder, self.record = run.id, run.folder, run.record
        self.summary = dict(run.summary)
        self.display = SILENT
        self._progress = run.status.get("progress", {})
        self._started = time.monotonic() - run.status.get("seconds", 0)
        self._cost, self._costed_from = run.status.get("cost", 0), self.seconds
        self._lock = threading.RLock()
        self._mended: set[str] = set()
        self._closed = threading.Event()
        self._heart = threading.Thread(target=self._beat, daemon=True)

    @classmethod
    def create(cls, workspace: Workspace, kind: str, problem: str, **facts: Any) -> Self:
        """A new run. `facts` go into run.yaml: `command` and `settings`, and such as `idea` and `model`."""
        now = Moment()
        name = now.new_id(*kind.split())
        record = {
            "kind": kind,
            "problem": problem,
            "created": now.text,
            "command": [],
            "settings": {},
            "origin": "own",
            "code": provenance.code_version(),
            "source": digests.source_digest(),
            "hardware": provenance.hardware(),
        } | facts
        # Filled under a hidden name, so that no reader meets half a run.
        recorder = cls(Run(workspace.runs / f".{name}", record, {}))
        recorder.amend()
        recorder._write_status("running")
        recorder.id, recorder.folder = name, recorder.folder.rename(workspace.runs / name)
        return recorder

    @classmethod
    def reopen(cls, run: Run) -> Self:
        if run.state == "running":
            raise InputError(f"run {run.id} is still running")
        return cls(run)

    @property
    def seconds(self) -> float:
        """Time spent on this run, over all its sittings."""
        return time.monotonic() - self._started

    def amend(self, **facts: Any) -> None:
        """Adds to run.yaml what is known only once work has begun, such as the model's hash."""
        self.record = self.record | facts
        write_document(self.folder / RECORD_FILE, self.record)

    def append(self, file: str, line: str, *, header: str = "") -> None:
        """Adds one line to a file of the run. When this returns, killing the process cannot lose it."""
        with self._lock:
            path = self.folder / file
            if file not in self._mended:
                _drop_torn_line(path)
                self._mended.add(file)
            with path.open("a", encoding="utf-8", newline="") as stream:
                stream.write(f"{header}\n{line}\n" if header and stream.tell() == 0 else f"{line}\n")

    def progress(self, done: float, total: float, note: str = "") -> None:
        self._progress = {"done": done, "total": total, "note": note, "at": round(time.time(), 1)}
        self.display.progress(done, total, note)

    def metric(self, **values: float | str) -> None:
        self.append(METRICS_FILE, json.dumps({"seconds": round(self.seconds, 3), **values}))

    def log(self, text: str) -> None:
        self.append(LOG_FILE, text)
        self.display.log(text)

    def __enter__(self) -> Self:
        self._write_status("running")
        self._heart.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self._closed.set()
        self._heart.join()
        if error is None:
            # A summary that echoes a setting, or names the run's own model, would hide that nothing else differs.
            echoes = {"model", "model_hash", *self.record["settings"]}
            figures = {name: value for name, value in self.summary.items() if name not in echoes}
            self._write_status("done", output=digests.output_digest(self.folder, figures))
        elif isinstance(error, KeyboardInterrupt):
            self._write_status("interrupted")
        else:
            self._write_status("failed", error=str(error) or repr(error))

    def _beat(self) -> None:
        while not self._closed.wait(HEARTBEAT_SECONDS):
            self._write_status("running")

    def _write_status(self, state: str, **extra: str | None) -> None:
        status = {
            "state": state,
            "progress": self._progress,
            "heartbeat": round(time.time(), 1),
            "seconds": round(self.seconds, 3),
            "summary": dict(self.summary),
            **extra,
        }
        hours = (self.seconds - self._costed_from) / 3600
        if cost := self._cost + hours * float(os.environ.get("RL_JOB_PRICE") or 0):
            status["cost"] = round(cost, 6)
        if state == "running":
            status["process"] = process_identity(psutil.Process())
        write_document(self.folder / STATUS_FILE, status)


def _drop_torn_line(path: Path) -> None:
    if path.exists():
        os.truncate(path, path.read_bytes().rfind(b"\n") + 1)
