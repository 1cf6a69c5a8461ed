"""What a file in `problems/` must say, and how it is found."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from pipelines.errors import InputError
from pipelines.grid import problems
from pipelines.grid.geometry import Grid, Point, Shadow, Sieve, new_grid


class Fault(NamedTuple):
    points: tuple[Point, ...]
    reason: str

    def __str__(self) -> str:
        return f"{', '.join(map(str, self.points))} {self.reason}"


class Known(NamedTuple):
    size: int
    source: str


def known(source: str, sizes: Mapping[int, int]) -> dict[int, Known]:
    return {n: Known(size, source) for n, size in sizes.items()}


@dataclass(frozen=True, kw_only=True)
class Problem:
    """A `max` problem asks for the most points without a forbidden set, a `min` one for the fewest that leave no cell
    outside their shadows."""

    goal: Literal["max", "min"]
    fault: Callable[[Sequence[Point], int], Fault | None]
    """The definition, for the verifier: what is wrong with these distinct points of an n×n grid, if anything."""
    shadow: Shadow
    sieve: Sieve | None = None
    """A shortcut for the tree search's rollouts, which otherwise cast the shadow."""
    table: Callable[[int], np.ndarray] | None = None
    """Builds `Grid.table`."""
    independent: bool = True
    """False if a `min` problem's points may lie in each other's shadows."""
    batch_symmetry: str = "none"
    """The tree search's default."""
    largest_n: int = 300
    """The limit of the searches; the verifier has none."""
    bound: Callable[[int], Known | None] = lambda n: None
    """A proved limit that no configuration passes."""
    published: Mapping[int, Known] = field(default_factory=dict)

    def grid(self, n: int) -> Grid:
        return new_grid(n, self.table(n) if self.table else None)

    def merit(self, size: int) -> int:
        """Higher is better."""
        return size if self.goal == "max" else -size


def problem_names() -> list[str]:
    return [module.name.replace("_", "-") for module in pkgutil.iter_modules(problems.__path__)]


def load_problem(name: str) -> Problem:
    if name not in problem_names():
        raise InputError(f"there is no problem {name!r}; choose from {', '.join(problem_names())}")
    return importlib.import_module(f"{problems.__name__}.{name.replace('-', '_')}").PROBLEM
