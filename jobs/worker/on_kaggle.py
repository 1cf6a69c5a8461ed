"""The worker in a Kaggle kernel: bundles are mounted datasets, and results are the kernel's output.

Output can be fetched only once a kernel has ended, and the only way to end one early is to delete it with its output.
So each report is printed too, with what is new in the runs' text files, and `replay` rebuilds them from the live log.
"""

import hashlib
import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from .order import EMPTY, Order, bundle_name
from .place import Place

MARK = "@rl "
LOG = "log"
PRINTED = re.compile(r"runs/[^/]+/(run\.yaml|status\.json|log\.txt|[^/]+\.(csv|jsonl))")
CHUNK_BYTES = 4000


class OnKaggle(Place):
    def __init__(self, order: Order) -> None:
        super().__init__(Path(tempfile.mkdtemp()), Path.cwd())
        self._printed: dict[str, bytes] = {}

    def bundle(self, digest: str) -> Path:
        """The depth at which a dataset is mounted varies."""
        for path in (self.outbox.parent / "input").rglob(bundle_name(digest)):
            return path
        raise FileNotFoundError(f"Kaggle did not mount the dataset that holds {bundle_name(digest)}")

    def announce(self, report: dict[str, Any]) -> None:
        super().announce(report)
        files = {name: digest for name, digest in (report["files"] or {}).items() if PRINTED.fullmatch(name)}
        for name, digest in (files | {LOG: report["log"]}).items():
            content = b"" if digest == EMPTY else (self.outbox / digest).read_bytes()
            before = self._printed.get(name, b"")
            for start in range(len(before) if content.startswith(before) else 0, len(content), CHUNK_BYTES):
                _print({"file": name, "at": start, "text": content[start : start + CHUNK_BYTES].decode("latin-1")})
            self._printed[name] = content
        _print({"report": report})


def _print(message: dict[str, Any]) -> None:
    print(MARK + json.dumps(message), flush=True)


def _messages(log: str) -> Iterator[dict[str, Any]]:
    """Kaggle cuts a log into events wherever it likes, so line ends are not relied on."""
    end = 0
    while (start := log.find(MARK, end)) >= 0:
        end = start + len(MARK)
        with suppress(ValueError):
            message, end = json.JSONDecoder().raw_decode(log, end)
            if isinstance(message, dict):
                yield message


def replay(log: str) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The last report in a kernel's log, and the files as they were then, by their hash."""
    report: dict[str, Any] = {}
    files: dict[str, bytearray] = {}
    pending = []
    for message in _messages(log):
        if "file" in message:
            pending.append(message)
        elif "report" in message:
            for chunk in pending:
                files.setdefault(chunk["file"], bytearray())[chunk["at"] :] = chunk["text"].encode("latin-1")
            report, pending = message["report"], []
    return report, {hashlib.sha256(content).hexdigest(): bytes(content) for content in files.values()}
