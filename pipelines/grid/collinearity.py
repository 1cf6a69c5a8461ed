"""The verifier's side of the problems about lines: Python's exact integers, and no code shared with a search."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product
from math import gcd

from pipelines.grid.geometry import Point
from pipelines.grid.problem import Fault


def _direction(start: Point, end: Point) -> Point:
    dx, dy = end[0] - start[0], end[1] - start[1]
    divisor = gcd(dx, dy) if (dx, dy) > (0, 0) else -gcd(dx, dy)
    return dx // divisor, dy // divisor


def collinear(points: Sequence[Point], count: int) -> Fault | None:
    """Some `count` points on one line."""
    for index, first in enumerate(points):
        lines: dict[Point, list[Point]] = defaultdict(list)
        for other in points[index + 1 :]:
            line = lines[_direction(first, other)]
            line.append(other)
            if len(line) == count - 1:
                return Fault((first, *line), "lie on one line")
    return None


def undominated(points: Sequence[Point], n: int) -> Fault | None:
    """A cell that is neither a point nor on a line through two."""
    covered = set(points)
    for (x, y), other in combinations(points, 2):
        dx, dy = _direction((x, y), other)
        for sign in (1, -1):
            cell = x, y
            while 0 <= cell[0] < n and 0 <= cell[1] < n:
                covered.add(cell)
                cell = cell[0] + sign * dx, cell[1] + sign * dy
    missed = next((cell for cell in product(range(n), range(n)) if cell not in covered), None)
    return Fault((missed,), "is on no line through two of the points") if missed else None
