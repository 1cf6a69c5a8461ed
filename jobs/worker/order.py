"""What the launcher and the worker agree on. An order goes out; reports and files, named by their hash, come back."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

REPORT_FILE = "report.json"
STOP_FILE = "stop"
"""Made in the worker's folder to ask for a clean stop. Unlike a signal, it works on every system."""
EMPTY = hashlib.sha256().hexdigest()
"""The hash of an empty file, which is never stored."""
LAST_WORDS = ("done", "failed", "stopped", "out of time", "restarted")
"""The states in which a worker ends. Before that it is `queued`, `preparing` or `running`."""


@dataclass(frozen=True)
class Order:
    job: str
    machine: str
    steps: list[list[str]]
    first_step: int
    start_in: str
    """The folder that the steps run in, relative to the workspace."""
    bundles: dict[str, str]
    """The SHA-256 of `code`, and if there are any, of `inputs` and of an earlier machine's `progress`."""
    limit_seconds: float
    report_seconds: float
    environment: dict[str, str]
    setup: str
    python: str
    requirements: list[str]
    check: str


def bundle_name(digest: str) -> str:
    return f"{digest}.bundle"


def digest_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def without_writer(status: dict[str, Any]) -> dict[str, Any]:
    """A run's status once the machine that wrote it is gone."""
    return status | {"state": "interrupted"} if status.get("state") == "running" else status
