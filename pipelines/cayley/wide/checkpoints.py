"""Saving the search of one state between two steps, so that it can go on from there, on any device."""

import dataclasses
import hashlib
import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from pipelines.cayley.beam import Backend, Found, Progress
from pipelines.cayley.wide.history import prune, spilled
from pipelines.errors import InputError
from pipelines.files import replacing

FORMAT = 1
PATTERN = "checkpoint-search-{}.safetensors"
EVERY_SECONDS = 300
EVERY_IN_SAVES = 20
"""At least this many times as long as the last save took passes before the next."""
WORTH_SAVING_SECONDS = 5


class Checkpoint:
    """A search is a series of beams, each a function of those before. `finished` are the results of the first few."""

    def __init__(
        self, folder: Path | None, state: np.ndarray, max_length: int | None, width: int, widest: Callable[[], int]
    ) -> None:
        """Without a folder nothing is saved. A saved search goes on at its own width, unless that no longer fits."""
        name = hashlib.sha256(f"{max_length} {state.tolist()}".encode()).hexdigest()[:16]
        self.path = folder / PATTERN.format(name) if folder else None
        self.width, self.finished = width, list[Found]()
        self._saved_at, self._interval = time.monotonic(), float(EVERY_SECONDS)
        self._progress: dict[str, Any] | None = None
        if self.path and self.path.exists():
            with safe_open(self.path, "numpy") as file:
                header = json.loads(file.metadata()["rl"])
            if header["format"] != FORMAT:
                raise InputError(f"{self.path}: this rl reads checkpoint format {FORMAT}, not {header['format']}")
            if header["width"] <= widest():
                self.width, self._progress = header["width"], header["progress"]
                self.finished = [Found(*found) for found in header["finished"]]

    def restore(self, backend: Backend, width: int) -> Progress | None:
        """Gives the back end the beam that was under way, once."""
        saved, self._progress = self._progress, None
        if saved is None or self.path is None:
            return None
        with safe_open(self.path, "numpy") as file:
            arrays = {name: spilled(file.get_tensor(name)) for name in file.keys()}  # noqa: SIM118 - it is no dict
        saved["history"] = [arrays.pop(f"links.{depth}") for depth in range(saved["history"])]
        backend.restore(arrays, width)
        return Progress(**saved)

    def save_if_due(self, backend: Backend, progress: Progress, move_count: int, *, stopping: bool = False) -> None:
        started = time.monotonic()
        if not self.path or started - self._saved_at < (WORTH_SAVING_SECONDS if stopping else self._interval):
            return
        progress.best_index = prune(progress.history, move_count, progress.best_depth, progress.best_index)
        arrays = backend.save() | {f"links.{depth}": links for depth, links in enumerate(progress.history)}
        counts = dataclasses.asdict(dataclasses.replace(progress, history=[])) | {"history": len(progress.history)}
        header = {"format": FORMAT, "width": self.width, "finished": self.finished, "progress": counts}
        try:
            with replacing(self.path) as scratch:
                save_file(arrays, scratch, {"rl": json.dumps(header, default=int)})
        except (OSError, SafetensorError) as error:  # a full disk need not end the search
            warnings.warn(f"the search could not save a checkpoint: {error}", stacklevel=1)
        self._saved_at = time.monotonic()
        self._interval = max(EVERY_SECONDS, EVERY_IN_SAVES * (self._saved_at - started))

    def discard(self) -> None:
        if self.path:
            self.path.unlink(missing_ok=True)


def discard_all(folder: Path) -> None:
    for path in folder.glob(PATTERN.format("*")):
        path.unlink()
