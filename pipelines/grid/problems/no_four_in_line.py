"""The most points with no four on a line."""

import numpy as np

from pipelines.grid.collinearity import collinear
from pipelines.grid.geometry import Grid, offset
from pipelines.grid.lines import note_line, sieve_lines
from pipelines.grid.problem import Known, Problem, known


def shadow(grid: Grid, new: int, others: np.ndarray, records: np.ndarray) -> int:
    count = 0
    directions = grid.table[0]
    for second in range(len(others)):
        direction = directions[second] = grid.directions[offset(grid, new, others[second])]
        if grid.marks[direction]:
            for first in range(second):
                if directions[first] == direction:
                    count = note_line(grid, new, others, first, second, records, count)
        grid.marks[direction] = 1
    for direction in directions[: len(others)]:
        grid.marks[direction] = 0
    return count


def sieve(grid: Grid, new: int, others: np.ndarray, cells: np.ndarray) -> int:
    return sieve_lines(grid, new, others, cells, 2)


PROBLEM = Problem(
    goal="max",
    fault=lambda points, n: collinear(points, 4),
    shadow=shadow,
    sieve=sieve,
    table=lambda n: np.zeros((1, n * n)),
    batch_symmetry="C4",
    bound=lambda n: Known(min(3, n) * n, "at most three points a row"),
    published=known("Zhang et al., arXiv:2606.26399", {n: 3 * n for n in range(3, 101)}),
)
