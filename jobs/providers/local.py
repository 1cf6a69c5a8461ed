"""This machine. A job is a detached worker, and workers queue among themselves."""

import json
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from jobs.archive import bundles_folder
from jobs.detached import start_detached
from jobs.providers.provider import Provider, Sighting, message
from jobs.targets import Target
from jobs.worker.on_local import OUTBOX, PROCESS_FILE
from jobs.worker.order import REPORT_FILE, STOP_FILE, Order
from pipelines.files import cache_folder, write_text
from state.job_records import Attempt, launches_folder
from state.provenance import SOURCE_ROOT
from state.runs import is_alive

START_SECONDS = 60
STOP_SECONDS = 30


class Local(Provider):
    def request(self, order: Order, target: Target) -> dict[str, Any]:
        return {"steps": order.steps, "folder": order.start_in, "limit_seconds": order.limit_seconds}

    def start(self, order: Order, target: Target) -> str:
        folder = self._folder(order.machine)
        place = {
            "workspace": str(self.workspace.root),
            "bundles": str(bundles_folder(self.workspace)),
            "cache": str(cache_folder().resolve() / "jobs"),
            "ticket": f"{time.time():.6f}-{order.machine}",
        }
        (folder / OUTBOX).mkdir(parents=True, exist_ok=True)
        write_text(folder / "order.json", message(order, "local", **place))
        start_detached(["-m", "jobs.worker.main", str(folder / "order.json")], SOURCE_ROOT, folder / "errors.txt")
        return "this machine"

    def poll(self, attempt: Attempt) -> Sighting:
        folder = self._folder(attempt.name)
        worker = _read(folder / PROCESS_FILE)
        if not worker:
            is_due = attempt.place and time.time() - attempt.requested < START_SECONDS
            return Sighting("coming" if is_due and not (folder / "errors.txt").stat().st_size else "gone")
        alive = is_alive(worker)
        report = _read(folder / OUTBOX / REPORT_FILE)
        if alive:
            return Sighting("up" if report else "coming", report, "this machine")
        if "process" in report and is_alive(report["process"]):
            return Sighting("halted", report, "this machine")
        return Sighting("gone", report, "this machine", "its process was killed, or this machine restarted")

    def fetch(self, attempt: Attempt, digest: str, destination: Path) -> None:
        shutil.copyfile(self._folder(attempt.name) / OUTBOX / digest, destination)

    def stop(self, name: str, place: str | None) -> None:
        """Asks the worker. A worker that does not listen, or a step that has lost its worker, is ended from here."""
        folder = self._folder(name)
        if not (folder / STOP_FILE).exists():
            write_text(folder / STOP_FILE, "")
        worker, step = _read(folder / PROCESS_FILE), _read(folder / OUTBOX / REPORT_FILE).get("process")
        overdue = time.time() - (folder / STOP_FILE).stat().st_mtime > STOP_SECONDS
        if overdue or (worker and not is_alive(worker)):
            for identity in filter(is_alive, filter(None, [step, worker])):
                _kill_tree(identity["pid"])

    def _folder(self, name: str) -> Path:
        return launches_folder(self.workspace) / "local" / name


def _read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.exists() else {}


def _kill_tree(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        for process in [*psutil.Process(pid).children(recursive=True), psutil.Process(pid)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
