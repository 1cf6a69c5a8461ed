"""Short hashes that tell whether two runs had the same code, and whether they gave the same output."""

import csv
import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from state.provenance import SOURCE_ROOT
from state.runs import complete_lines


@cache
def source_digest() -> str:
    """Of the pipelines' code. A commit id cannot tell two uncommitted edits apart."""
    digest = hashlib.sha256()
    for path in sorted((SOURCE_ROOT / "pipelines").rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:8]


def output_digest(folder: Path, figures: dict[str, Any]) -> str | None:
    """Of a run's tables, or else of its logged lines and its figures, apart from their order and their timings."""
    tables = list(folder.glob("*.csv"))
    rows = [row for path in tables or folder.glob("*.jsonl") for row in _rows(path)]
    if not rows:
        return None
    rows += [] if tables else [figures]
    untimed = sorted(repr({key: row[key] for key in row if "second" not in str(key)}) for row in rows)
    return hashlib.sha256("\n".join(untimed).encode()).hexdigest()[:16]


def _rows(path: Path) -> Iterator[dict[str, Any]]:
    lines = (line.decode(errors="replace") for line in complete_lines(path))
    with suppress(csv.Error, ValueError, TypeError):
        yield from csv.DictReader(lines) if path.suffix == ".csv" else map(dict, map(json.loads, lines))
