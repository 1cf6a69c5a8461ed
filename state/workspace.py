"""A workspace: a folder with `workspace.yaml`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.errors import InputError
from pipelines.files import check_writable
from state.documents import read_settings, without_version

SETTINGS_FILE = "workspace.yaml"


@dataclass(frozen=True)
class Workspace:
    root: Path
    settings: dict[str, Any]

    @classmethod
    def open(cls, folder: Path | None = None) -> "Workspace":
        """The workspace in `folder`, or else the nearest one at or above the current folder."""
        root = folder.resolve() if folder else cls.find()
        if root is None:
            raise InputError(f"{Path.cwd()} is not in a workspace; make one with `rl init`, or use --workspace")
        if not (file := root / SETTINGS_FILE).is_file():
            raise InputError(f"{root} is not a workspace, which is a folder with {SETTINGS_FILE}; `rl init` makes one")
        return cls(root, without_version(file, read_settings(file)))

    @staticmethod
    def find() -> Path | None:
        here = Path.cwd().resolve()
        return next((root for root in [here, *here.parents] if (root / SETTINGS_FILE).is_file()), None)

    def check_output(self, path: Path) -> None:
        """Refuses a place for results that cannot be written, or where they would replace the record."""
        place = path.resolve()
        is_own_file = place.parent == self.root and place.suffix.lower() in (".md", ".yaml")
        if is_own_file or any(map(place.is_relative_to, (self.runs, self.puzzles))):
            raise InputError(f"{path}: name a file outside the workspace's runs and puzzles, notes and settings")
        check_writable(path)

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
