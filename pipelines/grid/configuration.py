"""A set of points for a problem: its file, its verifier, and how it stands beside what is known."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pipelines.errors import InputError
from pipelines.files import write_text
from pipelines.grid.geometry import Point
from pipelines.grid.problem import Fault, load_problem
from pipelines.tables import TextFile

MAX_POINTS = 10_000
LARGEST_N = 10**18
LARGEST_COVER = 2000
"""Checking a `min` problem visits every cell."""


@dataclass(frozen=True)
class Configuration:
    problem: str
    n: int
    points: tuple[Point, ...]

    @classmethod
    def read(cls, path: Path) -> "Configuration":
        document = TextFile.read(path).json()
        try:
            return cls.from_document(document)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error

    @classmethod
    def from_document(cls, document: Any) -> "Configuration":
        missing = [key for key in ("problem", "n", "points") if not isinstance(document, dict) or key not in document]
        if missing:
            raise InputError(f'lacks {", ".join(missing)}; expected {{"problem": …, "n": …, "points": [[x, y], …]}}')
        if document.get("format", 1) != 1:
            raise InputError(f"this rl reads format 1, not {document['format']!r}; upgrade rl")
        name, n, points = document["problem"], _whole(document["n"]), document["points"]
        problem = load_problem(name)
        if n is None or n < 1:
            raise InputError(f"n is {document['n']!r}; it must be a whole number, at least 1")
        if n > (largest := LARGEST_COVER if problem.goal == "min" else LARGEST_N):
            raise InputError(f"n is {n}; {name} can be checked up to {largest}")
        if not isinstance(points, list):
            raise InputError("points must be a list of pairs, like [[0, 1], [2, 3]]")
        if len(points) > MAX_POINTS:
            raise InputError(f"{len(points):,} points are more than the limit of {MAX_POINTS:,}")
        return cls(name, n, tuple(_point(number, point) for number, point in enumerate(points, start=1)))

    @property
    def size(self) -> int:
        return len(self.points)

    def document(self) -> dict[str, Any]:
        return {"problem": self.problem, "n": self.n, "points": [list(point) for point in sorted(self.points)]}

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(self.document()) + "\n")

    def fault(self) -> Fault | None:
        """The verifier. It applies the problem's plain definition, in exact integers."""
        for point, count in Counter(self.points).items():
            if not all(0 <= coordinate < self.n for coordinate in point):
                return Fault((point,), f"is off the grid, whose coordinates run from 0 to {self.n - 1}")
            if count > 1:
                return Fault((point,), f"is listed {count} times")
        return load_problem(self.problem).fault(self.points, self.n)

    def standing(self) -> dict[str, Any]:
        """The size beside the proved bound and the best published value on file."""
        problem = load_problem(self.problem)
        bound, published = problem.bound(self.n), problem.published.get(self.n)
        return {
            "size": self.size,
            "optimal": bound is not None and self.size == bound.size,
            "bound": bound and bound._asdict(),
            "published": published and published._asdict(),
        }

    def describe(self) -> str:
        problem = load_problem(self.problem)
        bound, published = problem.bound(self.n), problem.published.get(self.n)
        lines = [f"{self.problem}, n={self.n}: {self.size} points{', optimal' * self.standing()['optimal']}"]
        lines += [f"bound: {bound.size} ({bound.source})"] if bound else []
        lines += [f"best published: {f'{published.size} ({published.source})' if published else 'none on file'}"]
        return "\n".join(lines)


def _whole(value: Any) -> int | None:
    return int(value) if type(value) is int or (type(value) is float and value.is_integer()) else None


def _point(number: int, point: Any) -> Point:
    x, y = map(_whole, point) if isinstance(point, list) and len(point) == 2 else (None, None)
    if x is None or y is None:
        raise InputError(f"point {number} is {json.dumps(point)[:60]}; expected two whole numbers, like [3, 0]")
    return x, y
