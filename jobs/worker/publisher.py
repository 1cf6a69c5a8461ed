"""Sends what a job has written off the machine: files first, then the report that names them.

A file is stored under its hash, so a report always describes whole files, and whoever fetches one can check it.
"""

import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from .order import EMPTY, digest_of
from .place import Place

Stamp = tuple[int, int]
VIEWS = ("HANDOFF.md", "EXPERIMENTS.md")
"""Each run rewrites these, and they are made anew at home."""


def _stamp(path: Path) -> Stamp:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _scan(root: Path) -> dict[Path, Stamp]:
    """Hidden files are caches, or are still being written."""
    stamps = {}
    for parent, folders, files in os.walk(root):
        folders[:] = [name for name in folders if not name.startswith((".", "__pycache__"))]
        for path in (Path(parent, name) for name in files if not name.startswith(".")):
            with suppress(FileNotFoundError):
                stamps[path] = _stamp(path)
    return stamps


class Publisher:
    def __init__(self, job: str, place: Place, log: Path) -> None:
        self.job, self.place, self.log = job, place, log
        self.inputs: dict[Path, Stamp] = {}
        self.unpacked = False
        self.step_started = float("inf")
        self._sent: dict[Path, tuple[Stamp, str]] = {}
        self._stored = {EMPTY}
        self._announced: set[str] = set()
        self._runs: dict[str, dict[str, Any]] = {}
        self._evidence: object = None
        self._progressed = time.time()

    def mark_inputs(self) -> None:
        """What is in the workspace now goes back only if it changes."""
        self.inputs = _scan(self.place.workspace)

    def publish(self, report: dict[str, Any]) -> None:
        run = self.current_run()
        files = self._send_results() if self.unpacked else None
        log = self._send(self.log)
        progress = run.get("progress") or {}
        # A run that only beats its heart or fills its log is not getting anywhere. A script has no other sign of life.
        results = {name: digest for name, digest in (files or {}).items() if not name.endswith(("status.json", ".txt"))}
        signs = (progress.get("done"), progress.get("note"), results) if run.get("state") == "running" else (files, log)
        if (evidence := (report["state"], report["step"], signs)) != self._evidence:
            self._evidence, self._progressed = evidence, time.time()
        times = {"heartbeat": time.time(), "progressed": self._progressed}
        self.place.announce(report | times | {"progress": progress, "runs": [*self._runs], "log": log, "files": files})
        # Someone may still be fetching what the report before this one named.
        named = {EMPTY, log, *(files or {}).values()}
        for digest in self._stored - named - self._announced:
            self.place.discard(digest)
            self._stored.remove(digest)
        self._announced = named

    def current_run(self, command: str = "") -> dict[str, Any]:
        """The status of the newest run that this step has written to, if any; with `command`, of that one's runs."""
        statuses = []
        for path in self.place.workspace.glob("runs/[!.]*/status.json"):
            with suppress(OSError, ValueError):
                if path.stat().st_mtime >= self.step_started and self._is_ours(path.parent):
                    self._runs[path.parent.name] = json.loads(path.read_bytes())
                    if command in path.parent.name:
                        statuses.append(self._runs[path.parent.name])
        return max(statuses, key=lambda status: status.get("heartbeat", 0), default={})

    def _is_ours(self, run: Path) -> bool:
        return not self.place.shares_workspace or self.job in (run / "run.yaml").read_text(encoding="utf-8")

    def _send_results(self) -> dict[str, str]:
        root = self.place.workspace
        stamps = _scan(root)
        changed = {path for path, stamp in stamps.items() if self.inputs.get(path) != stamp}
        changed -= {root / name for name in VIEWS}
        runs = {path.parent for path in changed if path.parent.parent == root / "runs"}
        changed |= {path for path in stamps if runs.intersection(path.parents)}
        files = {}
        # A status goes first, so that it never claims more than the files beside it hold.
        for path in sorted(changed, key=lambda path: path.name != "status.json"):
            with suppress(FileNotFoundError):
                files[path.relative_to(root).as_posix()] = self._send(path)
        return files

    def _send(self, path: Path) -> str:
        stamp = _stamp(path)
        if path not in self._sent or self._sent[path][0] != stamp or self._sent[path][1] not in self._stored:
            snapshot = shutil.copyfile(path, self.place.folder / "snapshot")
            digest = digest_of(snapshot)
            if digest not in self._stored:
                self.place.put(digest, snapshot)
                self._stored.add(digest)
            self._sent[path] = stamp, digest
        return self._sent[path][1]
