"""The symmetries of the square, and the orbits into which they divide its cells."""

import functools
from itertools import product
from typing import NamedTuple

import numpy as np

from pipelines.grid.geometry import Point, all_cells, to_points
from pipelines.grid.problem import Problem

# The symmetry 4t + 2a + b transposes if t, then reverses x if a and y if b.
# One subgroup of each conjugacy class, larger ones first.
GROUPS = {
    "D4": (0, 1, 2, 3, 4, 5, 6, 7),
    "C4": (0, 3, 5, 6),
    "mirrors": (0, 1, 2, 3),
    "diagonals": (0, 3, 4, 7),
    "C2": (0, 3),
    "mirror": (0, 1),
    "diagonal": (0, 4),
    "none": (0,),
}


class Orbits(NamedTuple):
    cells: np.ndarray  # int32 [orbit, group order]: the first `sizes[orbit]` are its distinct cells
    sizes: np.ndarray  # int32 [orbit]
    of: np.ndarray  # uint32 [cell]


def images(n: int, side: int, cells: np.ndarray) -> np.ndarray:
    """int32 [8, len(cells)]: where each symmetry of the corner square of that side sends the cells."""
    x, y = np.divmod(cells, 2 * n)
    moved = [(u, v) for a, b in ((x, y), (y, x)) for u, v in product((a, side - 1 - a), (b, side - 1 - b))]
    return np.array([2 * n * u + v for u, v in moved], np.int32)


@functools.lru_cache(maxsize=16)
def find_orbits(n: int, side: int, group: str) -> Orbits:
    """The orbits of a corner square. The cells outside it share one last orbit, of size 0."""
    square = all_cells(n).reshape(n, n)[:side, :side].ravel()
    members = np.sort(images(n, side, square)[list(GROUPS[group])], axis=0).T
    members = members[members[:, 0] == square]
    of = np.full(2 * n * n, len(members), np.uint32)
    of[members] = np.arange(len(members))[:, None]
    repeated = np.diff(members, axis=1, prepend=-1) == 0
    cells = np.take_along_axis(members, np.argsort(repeated, axis=1, kind="stable"), axis=1)
    return Orbits(np.vstack([cells, cells[:1]]), np.append((~repeated).sum(axis=1), 0).astype(np.int32), of)


def normaliser(group: str) -> list[int]:
    """The symmetries that send the group's orbits to orbits. Only those make two batch moves equivalent."""
    return list(GROUPS[{"mirror": "mirrors", "diagonal": "diagonals"}.get(group, "D4")])


def why_impossible(problem: Problem, group: str) -> str | None:
    """Some groups put a forbidden set into every full orbit, as a quarter turn does a square."""
    if problem.goal == "min":
        return None
    n, orbits = 8, find_orbits(8, 8, group)
    full: list[tuple[Point, ...]] = [to_points(n, cells) for cells in orbits.cells[orbits.sizes == len(GROUPS[group])]]
    faults = [problem.fault(points, n) for points in full]
    return f"in every full orbit, points such as {faults[0]}" if all(faults) else None
