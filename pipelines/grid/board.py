"""A symmetric set of points that knows, for every orbit of cells, how many forbidden sets it would complete."""

from typing import NamedTuple

import numpy as np

from pipelines.grid.geometry import Grid, Shadow, cast, new_records, read_note
from pipelines.grid.symmetry import Orbits

EMPTY = -1
STEP, BEST = 0, 1
UNIT = 6
"""What one forbidden set adds to the pressure on one cell. It is divisible by 1, 2 and 3; see `_count_shadow`."""


class Board(NamedTuple):
    grid: Grid
    orbits: Orbits
    members: np.ndarray  # int32 [slot]: the orbit in each slot, or EMPTY
    slot_of: np.ndarray  # int32 [orbit]: its slot, or EMPTY
    points: np.ndarray  # int32: the members' cells, each orbit's together
    owners: np.ndarray  # uint32: each point's slot
    size: np.ndarray  # int64 [1]: the number of points
    pressure: np.ndarray  # int32 [orbit]: the forbidden sets that its cells complete with points, in UNITs
    blame: np.ndarray  # int16 [slot, orbit]: the part of that pressure that would go with the slot's member
    records: np.ndarray
    best: np.ndarray  # int32: the cells of the best set seen
    counters: np.ndarray  # int64: a search's STEP, and the size of the BEST set


def new_board(grid: Grid, orbits: Orbits, slots: int) -> Board:
    count, order = orbits.cells.shape
    return Board(
        grid,
        orbits,
        members=np.full(slots, EMPTY, np.int32),
        slot_of=np.full(count, EMPTY, np.int32),
        points=np.zeros(slots * order, np.int32),
        owners=np.zeros(slots * order, np.uint32),
        size=np.zeros(1, np.int64),
        pressure=np.zeros(count, np.int32),
        blame=np.zeros((slots, count), np.int16),
        records=new_records(grid.n),
        best=np.zeros(grid.n**2, np.int32),
        counters=np.zeros(2, np.int64),
    )


def with_more_slots(board: Board) -> Board:
    """The same board, with twice the room for members."""
    members, points, owners, blame = board.members, board.points, board.owners, board.blame
    return board._replace(
        members=np.append(members, np.full_like(members, EMPTY)),
        points=np.tile(points, 2),
        owners=np.tile(owners, 2),
        blame=np.vstack([blame, np.zeros_like(blame)]),
    )


def free_slot(board: Board) -> int:
    for slot in range(len(board.members)):
        if board.members[slot] == EMPTY:
            return slot
    return EMPTY


def toggle(board: Board, shadow: Shadow, orbit: int) -> int:
    """Removes a member, or adds another orbit. Returns the work done: about the records handled."""
    slot, size = board.slot_of[orbit], board.orbits.sizes[orbit]
    adding = slot == EMPTY
    if adding:
        slot, rest = free_slot(board), board.size[0]
    else:
        rest = 0
        for index in range(board.size[0]):
            board.points[rest], board.owners[rest] = board.points[index], board.owners[index]
            rest += board.owners[index] != slot
    for index in range(size):
        board.points[rest + index], board.owners[rest + index] = board.orbits.cells[orbit, index], slot
    board.members[slot], board.slot_of[orbit] = (orbit, slot) if adding else (EMPTY, EMPTY)
    board.size[0] = rest + size if adding else rest
    return _count_shadow(board, shadow, rest + size - 1, UNIT * size if adding else -UNIT * size)


def _count_shadow(board: Board, shadow: Shadow, last: int, weight: int) -> int:
    """One point's shadow stands for its whole orbit's, as the others are its images.

    That counts a forbidden set once for each of its points in the orbit, so the weight is divided by their number.
    """
    slot, pressure, blame = board.owners[last], board.pressure, board.blame
    count = cast(board.grid, shadow, board.points[last], board.points[:last], board.records)
    for record in board.records[:count]:
        cell, first, second = read_note(record)
        orbit, one, another = board.orbits.of[cell], board.owners[first], board.owners[second]
        share = weight
        if one == slot or another == slot:
            share //= 3 if one == another and first != second else 2
        pressure[orbit] += share
        blame[slot, orbit] += share
        if one != slot:
            blame[one, orbit] += share
        if another != one and another != slot:
            blame[another, orbit] += share
    return count + last + 100


def keep_as_best(board: Board) -> None:
    for index in range(board.size[0]):
        board.best[index] = board.points[index]
    board.counters[BEST] = board.size[0]
