"""What differs from one kind of machine to another: where bundles come from, and where results go."""

import json
import shutil
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from .order import REPORT_FILE


class Place(ABC):
    """By default results go into the folder `outbox`."""

    shares_workspace = False

    def __init__(self, folder: Path, outbox: Path) -> None:
        self.folder, self.outbox = folder, outbox
        self.code = folder / "code"
        self.workspace = folder / "files"

    @abstractmethod
    def bundle(self, digest: str) -> Path:
        """The bundle, as a file on this machine."""

    def arrive(self) -> bool:
        """False if a worker has had this order before."""
        return True

    def has_turn(self) -> bool:
        return True

    def put(self, digest: str, snapshot: Path) -> None:
        self.outbox.mkdir(exist_ok=True)
        shutil.move(snapshot, self.outbox / digest)

    def discard(self, digest: str) -> None:
        (self.outbox / digest).unlink(missing_ok=True)

    def announce(self, report: dict[str, Any]) -> None:
        scratch = self.outbox / f".{REPORT_FILE}"
        scratch.write_text(json.dumps(report), encoding="utf-8")
        scratch.replace(self.outbox / REPORT_FILE)

    def leave(self) -> None:  # noqa: B027 (most machines end with the worker)
        """The last thing that a worker does, however the job went."""
