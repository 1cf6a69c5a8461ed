"""The most points of which none is equidistant from two others. A midpoint counts."""

from collections.abc import Sequence

import numpy as np

from pipelines.grid.geometry import Grid, Point, cell_at, coordinates, inside, note, offset
from pipelines.grid.problem import Fault, Problem, known


def fault(points: Sequence[Point], n: int) -> Fault | None:
    for apex in points:
        at_distance: dict[int, Point] = {}
        for point in points:
            earlier = at_distance.setdefault((point[0] - apex[0]) ** 2 + (point[1] - apex[1]) ** 2, point)
            if earlier != point:
                return Fault((apex, earlier, point), "are isosceles: the first is equidistant from the others")
    return None


def offsets_by_length(n: int) -> np.ndarray:
    """Rows dx and dy, sorted by squared length, and a row that says where each squared length starts."""
    dx, dy = np.mgrid[1 - n : n, 1 - n : n].reshape(2, -1)
    order = np.argsort(dx**2 + dy**2, kind="stable")
    return np.stack([dx[order], dy[order], np.searchsorted((dx**2 + dy**2)[order], np.arange(len(order)))])


def shadow(grid: Grid, new: int, others: np.ndarray, records: np.ndarray) -> int:
    count = 0
    x, y = coordinates(grid, new)
    for index, other in enumerate(others):
        other_x, other_y = coordinates(grid, other)
        dx, dy = other_x - x, other_y - y
        # The apex is one of the two points: a circle round each, through the other.
        for entry in range(grid.table[2, dx * dx + dy * dy], grid.table[2, dx * dx + dy * dy + 1]):
            u, v = grid.table[0, np.uint32(entry)], grid.table[1, np.uint32(entry)]
            differs = (u != dx) | (v != dy)
            for at_x, at_y in ((x + u, y + v), (other_x - u, other_y - v)):
                note(records, count, cell_at(grid, at_x, at_y), index, index)
                count += differs & inside(grid, at_x, at_y)
        # The apex is the cell: the bisector, which meets the lattice only if the points have the same colour.
        if (dx + dy) % 2 == 0:
            along = offset(grid, new, other)
            u, v, half = -grid.steps[along, 1], grid.steps[along, 0], (dx | dy) & 1
            start_x, start_y = (x + other_x + half * u) // 2, (y + other_y + half * v) // 2
            for at_x, at_y, sign in ((start_x, start_y, 1), (start_x - u, start_y - v, -1)):
                while inside(grid, at_x, at_y):
                    count = note(records, count, cell_at(grid, at_x, at_y), index, index)
                    at_x, at_y = at_x + sign * u, at_y + sign * v
    return count


OPTIMA = known("exhaustive search", dict(enumerate([2, 4, 6, 7, 9, 10, 13, 16, 18], start=2)))

PROBLEM = Problem(
    goal="max",
    fault=fault,
    shadow=shadow,
    table=offsets_by_length,
    bound=OPTIMA.get,
    published=OPTIMA
    | known("hashkanna/mendel-evolve", {16: 28, 27: 48, 32: 58})
    | known("AlphaEvolve, arXiv:2511.02864", {64: 112, 100: 164})
    | known("Zhang et al., arXiv:2606.26399", {90: 124}),
)
