"""What a problem's kernels work with: numbered cells, look-up tables, and the records of a shadow.

A problem forbids certain sets of three or four cells. The *shadow* of a new point lists every cell that would complete
a forbidden set with that point and one or two of the others. Every search is built on it: counting shadows in and out
keeps the feasible set up to date as points come and go.
"""

import functools
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

Point = tuple[int, int]


class Grid(NamedTuple):
    """The cell (x, y) has the number 2n·x + y, so that the difference of two numbers names one offset."""

    n: int
    steps: np.ndarray  # int16 [offset, 2]: the shortest lattice step along an offset
    directions: np.ndarray  # uint32 [offset]: the same number for parallel offsets, and 0 for no offset
    reach: np.ndarray  # int16 [coordinate, n + step]: how many such steps stay on the grid
    marks: np.ndarray  # uint8 [cell or direction]: scratch, to be left all zero
    table: np.ndarray  # int32 [rows, columns]: the problem's own


Shadow = Callable[[Grid, int, np.ndarray, np.ndarray], int]
"""(grid, new cell, other cells, records) -> number of records, each written by `note`."""

Sieve = Callable[[Grid, int, np.ndarray, np.ndarray], int]
"""(grid, new cell, other cells, cells) -> how many are kept, in order, once the new cell and its shadow are dropped."""


def new_grid(n: int, table: np.ndarray | None = None) -> Grid:
    """A grid for one thread."""
    own = np.zeros((0, 0), np.int32) if table is None else np.array(table, np.int32, order="C")
    return Grid(n, *_tables(n), np.zeros(2 * n * n, np.uint8), own)


@functools.lru_cache(maxsize=2)
def _tables(n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offsets = np.mgrid[-n:n, -n:n].reshape(2, -1).T
    steps = offsets // np.maximum(np.gcd(*offsets.T), 1)[:, None]
    coordinate, step = np.ogrid[:n, -n:n]
    reach = np.where(step == 0, n, np.where(step > 0, n - 1 - coordinate, coordinate) // np.maximum(abs(step), 1))
    return steps.astype(np.int16, order="C"), abs(steps @ [2 * n, 1]).astype(np.uint32), reach.astype(np.int16)


def new_records(n: int) -> np.ndarray:
    """Room for one shadow. The length is a power of two, and pages that are never reached take no memory."""
    return np.empty(1 << (128 * n * n).bit_length(), np.int64)


def to_cells(n: int, points: Iterable[Point]) -> np.ndarray:
    return np.array([2 * n * x + y for x, y in points], np.int32)


def to_points(n: int, cells: np.ndarray) -> tuple[Point, ...]:
    return tuple(divmod(cell, 2 * n) for cell in cells.tolist())


def all_cells(n: int) -> np.ndarray:
    return np.add.outer(2 * n * np.arange(n), np.arange(n)).ravel().astype(np.int32)


def cell_at(grid: Grid, x: int, y: int) -> int:
    return 2 * grid.n * x + y


def coordinates(grid: Grid, cell: int) -> Point:
    x = int(np.int32(np.uint32(cell) // np.uint32(2 * grid.n)))
    return x, cell - 2 * grid.n * x


def inside(grid: Grid, x: int, y: int) -> bool:
    return (x >= 0) & (x < grid.n) & (y >= 0) & (y < grid.n)


def offset(grid: Grid, start: int, end: int) -> np.uint32:
    """The index into `steps` and `directions`. Unsigned indices spare Numba its test for negative ones."""
    return np.uint32(end - start + cell_at(grid, grid.n, grid.n))


def note(records: np.ndarray, count: int, cell: int, first: int, second: int) -> int:
    """Records that `cell` is forbidden by the new point with `others[first]` and `others[second]`; returns count + 1.

    Where a forbidden set has three cells, `second` is `first`. The cell must be none of the set's other members.
    """
    records[np.uint32(count & (len(records) - 1))] = cell + (first << 32) + (second << 48)
    return count + 1


def read_note(record: int) -> tuple[int, int, int]:
    """The cell, first and second of a record."""
    return record & 0xFFFFFFFF, record >> 32 & 0xFFFF, record >> 48 & 0xFFFF


def cast(grid: Grid, shadow: Shadow, new: int, others: np.ndarray, records: np.ndarray) -> int:
    """Calls a shadow, and checks that its records did not wrap round."""
    count = shadow(grid, new, others, records)
    if count > len(records):
        raise MemoryError("a shadow has more records than `new_records` makes room for")
    return count
