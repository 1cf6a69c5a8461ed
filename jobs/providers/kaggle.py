"""Kaggle kernels: private scripts, with each bundle in a private dataset named by its hash."""

import json
import math
import threading
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import requests
from kagglesdk.blobs.types.blob_api_service import ApiBlobType
from kagglesdk.datasets.types.dataset_api_service import ApiCreateDatasetResponse, ApiDatasetNewFile
from kagglesdk.kernels.types.kernels_api_service import ApiSaveKernelResponse
from kagglesdk.kernels.types.kernels_enums import KernelsListSortType, KernelsListViewType

from jobs import network
from jobs.archive import bundle_path
from jobs.kaggle_client import Kaggle, ask, check_credentials, once, pages, patiently, send
from jobs.network import UnreachableError
from jobs.providers.provider import MARGIN_SECONDS, Machine, NoRoomError, Provider, Sighting, bootstrap, message
from jobs.targets import Target
from jobs.worker.on_kaggle import PRINTED, replay
from jobs.worker.order import LAST_WORDS, REPORT_FILE, Order
from pipelines.cayley.model import MODEL_FILE
from pipelines.errors import RefusedError
from state.job_records import MACHINE_NAME, Attempt
from state.workspace import Workspace

DATASET_SECONDS = 600
APPEAR_SECONDS = 60
FRESH_SECONDS = 300
LOG_SILENCE_SECONDS, LOG_SECONDS = 1.5, 20
LIVE = {"QUEUED": "coming", "NEW_SCRIPT": "coming", "RUNNING": "up", "CANCEL_REQUESTED": "up"}


def dataset_slug(digest: str) -> str:
    return f"rl-bundle-{digest[:24]}"


class Kernels(Provider):
    keeps_results = False

    def __init__(self, workspace: Workspace, target: Target) -> None:
        super().__init__(workspace, target)
        self._lock = threading.Lock()
        self._uploaded: set[str] = set()
        self._files: dict[str, dict[str, bytes | str]] = {}
        """For each kernel polled, its files by hash: their content from the log, or their address."""

    @cached_property
    def kaggle(self) -> Kaggle:
        return Kaggle()

    def check_access(self) -> None:
        check_credentials()

    def request(self, order: Order, target: Target, owner: str = "USERNAME") -> dict[str, Any]:
        return {
            "slug": f"{owner}/{order.machine}",
            "new_title": order.machine,
            "language": "python",
            "kernel_type": "script",
            "is_private": True,
            "enable_internet": True,
            "machine_shape": target.machine or None,
            "session_timeout_seconds": math.ceil(order.limit_seconds) + MARGIN_SECONDS,
            "dataset_data_sources": [f"{owner}/{dataset_slug(digest)}" for digest in order.bundles.values()],
            "text": bootstrap(message(order, "kaggle")),
        }

    def start(self, order: Order, target: Target) -> str:
        owner = self.kaggle.username
        with self._lock:
            for digest in set(order.bundles.values()) - self._uploaded:
                self._upload(digest)
                self._uploaded.add(digest)
        reply = once(
            lambda: send(self.kaggle.kernels.save_kernel, **self.request(order, target, owner)),
            lambda: self._status(order.machine, owner) and ApiSaveKernelResponse(),
        )
        if reply.error:
            raise (NoRoomError if "session count" in reply.error else RefusedError)(f"Kaggle refused: {reply.error}")
        if reply.invalid_dataset_sources:
            self.stop(order.machine, owner)
            raise NoRoomError(f"Kaggle cannot yet mount {', '.join(reply.invalid_dataset_sources)}")
        return owner

    def _upload(self, digest: str) -> None:
        slug, path = dataset_slug(digest), bundle_path(self.workspace, digest)
        if self._dataset_state(slug) is None:
            stat = path.stat()
            details = {"content_length": stat.st_size, "last_modified_epoch_seconds": int(stat.st_mtime)}
            blob = ask(self.kaggle.blobs.start_blob_upload, type=ApiBlobType.DATASET, name=path.name, **details)
            self.kaggle.upload(path, blob.create_url)
            file = ApiDatasetNewFile()
            file.token = blob.token
            dataset = {"owner_slug": self.kaggle.username, "slug": slug, "title": slug, "files": [file]}
            reply = once(
                lambda: send(self.kaggle.datasets.create_dataset, **dataset, is_private=True, license_name="other"),
                lambda: ApiCreateDatasetResponse() if self._dataset_state(slug) else None,
            )
            if reply.error and "already in use" not in reply.error:
                raise RefusedError(f"Kaggle refused the dataset {slug}: {reply.error}")
        for _ in network.polling(5, DATASET_SECONDS):
            if (state := self._dataset_state(slug)) == "READY":
                return
            if state in ("FAILED", "DELETED"):
                raise RefusedError(f"Kaggle could not process the dataset {slug}; delete it there, then resume")
        raise NoRoomError(f"Kaggle is still processing the dataset {slug}")

    def _dataset_state(self, slug: str) -> str | None:
        reply = _unless_missing(
            self.kaggle.datasets.get_dataset_status, owner_slug=self.kaggle.username, dataset_slug=slug
        )
        return reply and reply.status.name

    def _status(self, name: str, owner: str) -> Any:
        return _unless_missing(self.kaggle.kernels.get_kernel_session_status, user_name=owner, kernel_slug=name)

    def poll(self, attempt: Attempt) -> Sighting:
        owner = self.kaggle.username
        if attempt.place not in (None, owner):
            raise RefusedError(f"the kernel belongs to {attempt.place}, and the credentials here are those of {owner}")
        if (status := self._status(attempt.name, owner)) is None:
            is_new = attempt.place and not attempt.report and time.time() - attempt.requested < APPEAR_SECONDS
            return Sighting("coming" if is_new and not attempt.outcome else "gone", cause="the kernel was deleted")
        if (machine := LIVE.get(status.status.name)) == "coming":
            return Sighting("coming", place=owner)
        if machine == "up":
            return self._running(attempt.name, owner)
        report = self._read_output(attempt.name, owner) or self._read_log(attempt.name, owner)
        reason = status.failure_message or status.status.name
        cause = "out of time" if "duration" in reason else f"Kaggle ended the kernel: {reason}"
        return Sighting("gone", report, owner, cause)

    def _running(self, name: str, owner: str) -> Sighting:
        """Until a kernel ends, all that can be had of it is what it has printed."""
        report = self._read_log(name, owner)
        files = report.get("files") or {}
        unsaved = [file for file in files if not file.startswith("runs/") or file.endswith(f"/{MODEL_FILE}")]
        if time.time() - report.get("heartbeat", 0) > FRESH_SECONDS:
            unsaved.append("whatever its log does not yet show")
        if report:
            report |= {"files": {file: files[file] for file in filter(PRINTED.fullmatch, files)}, "lists_all": False}
        if report.get("state") in LAST_WORDS:
            report["state"] = "running"  # Kaggle is saving the output, and stopping it now would lose that
        return Sighting("up", report, owner, unsaved=unsaved)

    def _read_output(self, name: str, owner: str) -> dict[str, Any]:
        listed = pages(self.kaggle.kernels.list_kernel_session_output, user_name=owner, kernel_slug=name)
        addresses = {file.file_name: file.url for page in listed for file in page.files}
        self._files[name] = {**addresses}
        return self.kaggle.download_json(addresses[REPORT_FILE]) if REPORT_FILE in addresses else {}

    def _read_log(self, name: str, owner: str) -> dict[str, Any]:
        text = patiently(lambda: "".join(self._log_events(f"kernels/logs/stream/{owner}/{name}")))
        report, files = replay(text)
        self._files[name] = {**files}
        return report

    def _log_events(self, route: str) -> Iterator[str]:
        """A finished log is one JSON list. A live one is a stream that stays open, read until it falls silent."""
        with self.kaggle.get(route) as response:
            response.raise_for_status()
            if not response.headers.get("Content-Type", "").startswith("text/event-stream"):
                yield from (event.get("data", "") for event in (response.json() if response.content else []))
                return
            if socket := getattr(response.raw.connection, "sock", None):
                socket.settimeout(LOG_SILENCE_SECONDS)
            deadline = time.monotonic() + LOG_SECONDS
            with suppress(requests.ConnectionError):
                for line in response.iter_lines(chunk_size=2**16):
                    if line.startswith(b"data:") and line[5:].lstrip().startswith(b"{"):
                        yield json.loads(line[5:]).get("data", "")
                    if time.monotonic() > deadline:
                        return

    def fetch(self, attempt: Attempt, digest: str, destination: Path) -> None:
        if attempt.name not in self._files:
            self.poll(attempt)
        source = self._files.get(attempt.name, {}).get(digest)
        if source is None:
            raise FileNotFoundError(digest)
        if isinstance(source, bytes):
            destination.write_bytes(source)
        else:
            self.kaggle.download(source, destination)

    def stop(self, name: str, place: str | None) -> None:
        """Kaggle's API cannot cancel a kernel, only delete it."""
        reply = _unless_missing(self.kaggle.kernels.delete_kernel, user_name=self.kaggle.username, kernel_slug=name)
        if reply and reply.error_message:
            page = f"https://www.kaggle.com/code/{self.kaggle.username}/{name}"
            raise UnreachableError(f"Kaggle did not delete the kernel ({reply.error_message}); stop it at {page}")

    def strays(self, known: Container[str]) -> list[Machine]:
        owner, since = self.kaggle.username, datetime.now(UTC).replace(tzinfo=None) - timedelta(days=1)
        query = {"group": KernelsListViewType.PROFILE, "sort_by": KernelsListSortType.DATE_RUN, "search": "rl"}
        machines = []
        for kernel in ask(self.kaggle.kernels.list_kernels, **query, page_size=100).kernels:
            name = kernel.ref.rpartition("/")[2]
            if MACHINE_NAME.fullmatch(name) and name not in known and (kernel.last_run_time or since) >= since:
                status = self._status(name, owner)
                if status and status.status.name in LIVE:
                    machines.append(Machine(name, owner, status.status.name, str(kernel.last_run_time)))
        return machines


def _unless_missing(method: Any, **fields: Any) -> Any:
    """Kaggle answers 403 for what does not exist."""
    return network.unless_missing(lambda: ask(method, **fields), (403, 404))
