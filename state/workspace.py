"""A workspace: a folder with `workspace.yaml`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.errors import InputError
from state.documents import read_document

SETTINGS_FILE = "workspace.yaml"


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: dict[str, Any]

    @classmethod
    def open(cls, folder: Path | None = None) -> "Workspace":
        """The workspace in `folder`, or else the nearest one at or above the current folder."""
        start = (folder or Path.cwd()).resolve()
        for root in [start] if folder else [start, *start.parents]:
            if (root / SETTINGS_FILE).is_file():
                return cls(root, read_document(root / SETTINGS_FILE))
        raise InputError(f"{start} is not in a workspace; make one with `rl init`, or name one with --workspace")

    @property
    def puzzles(self) -> Path:
        return self.root / "puzzles"

    @property
    def runs(self) -> Path:
        return self.root / "runs"

    @property
    def cache(self) -> Path:
        """Indexes that are rebuilt from the runs when missing."""
        return self.root / ".cache"
