"""Shadows and sieves of the problems about collinear points."""

import numpy as np

from pipelines.grid.geometry import Grid, cell_at, coordinates, note, offset


def note_line(
    grid: Grid, new: int, others: np.ndarray, first: int, second: int, records: np.ndarray, count: int
) -> int:
    """Notes the other cells of the line through `new`, `others[first]` and `others[second]`."""
    x, y = coordinates(grid, new)
    one, another = others[first], others[second]
    along = offset(grid, new, one)
    dx, dy, n, reach = grid.steps[along, 0], grid.steps[along, 1], grid.n, grid.reach
    ahead = min(reach[np.uint32(x), np.uint32(n + dx)], reach[np.uint32(y), np.uint32(n + dy)])
    behind = min(reach[np.uint32(x), np.uint32(n - dx)], reach[np.uint32(y), np.uint32(n - dy)])
    step = cell_at(grid, dx, dy)
    cell = new - behind * step
    for _ in range(behind + ahead + 1):
        # Writing every cell and taking some back is faster than a branch that cannot be predicted.
        count = note(records, count, cell, first, second) - ((cell == new) | (cell == one) | (cell == another))
        cell += step
    return count


def shadow_of_pairs(grid: Grid, new: int, others: np.ndarray, records: np.ndarray) -> int:
    count = 0
    for other in range(len(others)):
        count = note_line(grid, new, others, other, other, records, count)
    return count


def sieve_lines(grid: Grid, new: int, others: np.ndarray, cells: np.ndarray, crowd: int) -> int:
    """Drops the cells that lie on a line from `new` through `crowd` of the others: one look-up a cell, and no rays."""
    directions, marks = grid.directions, grid.marks
    marks[0] = crowd
    for other in others:
        direction = directions[offset(grid, new, other)]
        marks[direction] = 1 if crowd == 1 else marks[direction] + 1
    kept = 0
    for cell in cells:
        cells[np.uint32(kept)] = cell
        kept += marks[directions[offset(grid, new, cell)]] < crowd
    marks[0] = 0
    for other in others:
        marks[directions[offset(grid, new, other)]] = 0
    return kept


def sieve_of_pairs(grid: Grid, new: int, others: np.ndarray, cells: np.ndarray) -> int:
    return sieve_lines(grid, new, others, cells, 1)
