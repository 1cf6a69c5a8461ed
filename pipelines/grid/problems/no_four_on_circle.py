"""The most points with no four on a circle. Any number may lie on a line."""

from collections.abc import Sequence
from itertools import combinations
from math import gcd

import numpy as np

from pipelines.grid.geometry import Grid, Point, cell_at, coordinates, inside, note
from pipelines.grid.problem import Fault, Problem, known


def fault(points: Sequence[Point], n: int) -> Fault | None:
    """Points share a circle with p and q exactly if they see pq at the same directed angle, here its cotangent."""
    for (_, p), (index, q) in combinations(enumerate(points), 2):
        at_angle: dict[Point, Point] = {}
        for r in points[index + 1 :]:
            ax, ay, bx, by = p[0] - r[0], p[1] - r[1], q[0] - r[0], q[1] - r[1]
            dot, cross = ax * bx + ay * by, ax * by - ay * bx
            if cross:
                divisor = gcd(dot, cross) if cross > 0 else -gcd(dot, cross)
                earlier = at_angle.setdefault((dot // divisor, cross // divisor), r)
                if earlier != r:
                    return Fault((p, q, earlier, r), "lie on one circle")
    return None


def discriminant(a: float, b: float, c: float, u: float) -> float:
    """Of the circle a(u² + v²) = bu + cv in the column u. Up to `largest_n` it stays below 2^52, and so is exact."""
    return c * c - 4 * a * (a * u - b) * u


def shadow(grid: Grid, new: int, others: np.ndarray, records: np.ndarray) -> int:
    count, is_square = 0, grid.table[0]
    x, y = coordinates(grid, new)
    for second in range(len(others)):
        rx, ry = coordinates(grid, others[second])
        rx, ry = rx - x, ry - y
        for first in range(second):
            qx, qy = coordinates(grid, others[first])
            qx, qy = qx - x, qy - y
            q, r = qx * qx + qy * qy, rx * rx + ry * ry
            a, b, c = float(qx * ry - qy * rx), float(q * ry - r * qy), float(r * qx - q * rx)
            if a == 0:
                continue
            squares = 0
            for column in range(len(is_square)):  # vectorised, over a padded row
                root = np.sqrt(discriminant(a, b, c, float(column - x)))
                is_square[column] = root == np.rint(root)
                squares += is_square[column]
            # Most circles have only their three points. Two share a column only if their heights' sum, c/a, is whole.
            if squares == 3 and c / a != np.rint(c / a):
                continue
            for column in range(grid.n):
                if is_square[column]:
                    root = np.sqrt(discriminant(a, b, c, float(column - x)))
                    for side in range(2 if root else 1):
                        v = (c - root if side else c + root) / (2 * a)
                        cell = cell_at(grid, column, y + int(v))
                        note(records, count, cell, first, second)
                        fourth = (cell != new) & (cell != others[first]) & (cell != others[second])
                        count += fourth & (v == np.rint(v)) & inside(grid, column, y + int(v))
    return count


# These sets also avoid four on a line, so they are valid here but prove no limit.
STRICT = known(
    "with no four on a line either, yuubinnkyoku/kyouen-researches",
    dict(enumerate([3, 5, 7, 9, 11, 14, 15, 18, 19], start=2)),
) | known("with no four on a line either, IRSI", {19: 37, 23: 45, 24: 46, 25: 48, 26: 50, 27: 51, 30: 56})

PROBLEM = Problem(
    goal="max",
    fault=fault,
    shadow=shadow,
    table=lambda n: np.zeros((1, n + -n % 8)),
    largest_n=150,
    published=STRICT | known("Zhang et al., arXiv:2606.26399", {39: 69}),
)
