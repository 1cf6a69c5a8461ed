"""The game that the tree search plays: points go on and never come off, so the open cells only dwindle."""

from typing import NamedTuple

import numpy as np

from pipelines.grid.geometry import Grid, Shadow, Sieve, all_cells, cast, new_records, read_note
from pipelines.grid.problem import Problem
from pipelines.grid.settings import SearchSettings
from pipelines.grid.symmetry import Orbits, find_orbits, images, normaliser

PLACED, OPEN = 0, 1


class Rules(NamedTuple):
    grid: Grid
    orbits: Orbits  # of the batch symmetry
    cells: np.ndarray  # int32 [n²]
    images: np.ndarray  # int32 [symmetry, cell]: the maps for canonical pruning, without the identity
    independent: bool
    any_empty_cell: bool  # the actions are not just the open cells
    incremental: bool
    lists_open: bool  # false only for the baseline, which tests one cell at a time
    mates: np.ndarray  # int32 [8]: scratch
    probe: np.ndarray  # int32 [1]: scratch
    records: np.ndarray


class Position(NamedTuple):
    points: np.ndarray  # int32 cells
    open: np.ndarray  # int32: the empty cells outside every shadow, in order
    counts: np.ndarray  # int64: how many are PLACED and OPEN


def new_rules(problem: Problem, n: int, group: str, settings: SearchSettings) -> Rules:
    maps = images(n, n, np.arange(2 * n * n))[normaliser(group)[1:] if settings.canonical else []]
    return Rules(
        problem.grid(n),
        find_orbits(n, n, group),
        all_cells(n),
        maps,
        problem.independent,
        any_empty_cell=not (settings.feasible and problem.independent),
        incremental=settings.incremental,
        lists_open=settings.feasible or settings.incremental or problem.goal == "min",
        mates=np.zeros(8, np.int32),
        probe=np.zeros(1, np.int32),
        records=new_records(n),
    )


def empty_position(n: int) -> Position:
    return Position(np.zeros(n * n, np.int32), all_cells(n), np.array([0, n * n]))


def no_sieve(grid: Grid, new: int, others: np.ndarray, cells: np.ndarray) -> int:
    return -1


def copy_cells(source: np.ndarray, destination: np.ndarray, count: int) -> None:
    for index in range(count):
        destination[index] = source[index]


def copy_position(source: Position, destination: Position) -> None:
    destination.counts[PLACED], destination.counts[OPEN] = source.counts[PLACED], source.counts[OPEN]
    copy_cells(source.points, destination.points, source.counts[PLACED])
    copy_cells(source.open, destination.open, source.counts[OPEN])


def play(rules: Rules, shadow: Shadow, sieve: Sieve, position: Position, cell: int, batch: bool) -> bool:
    """Adds the cell's whole orbit if all of it is legal, and otherwise the cell. False if that is illegal itself."""
    points, before, orbit = position.points, position.counts[PLACED], rules.orbits.of[cell]
    if rules.any_empty_cell and not _is_legal(rules, shadow, sieve, position, cell):
        return False
    points[before], added = cell, 1
    if batch and _orbit_is_legal(rules, shadow, sieve, position, cell):
        added = rules.orbits.sizes[orbit]
    position.counts[PLACED] += added
    if rules.lists_open:
        first, count = before, position.counts[OPEN]
        if not rules.incremental:
            first, count = 0, len(rules.cells)
            copy_cells(rules.cells, position.open, count)
        position.counts[OPEN] = _strike(rules, shadow, sieve, points[: before + added], first, position.open[:count])
    return True


def _orbit_is_legal(rules: Rules, shadow: Shadow, sieve: Sieve, position: Position, cell: int) -> bool:
    """Also writes the orbit's other cells after `cell`, which must follow the position's points."""
    orbit, points, before = rules.orbits.of[cell], position.points, position.counts[PLACED]
    end = before + 1
    for mate in rules.orbits.cells[orbit, : rules.orbits.sizes[orbit]]:
        if mate != cell:
            if not _is_legal(rules, shadow, sieve, position, mate):
                return False
            points[end] = mate
            end += 1
    for placed in range(before + 1, end if rules.independent else 0):
        copy_cells(points[placed:], rules.mates, end - placed)
        if _strike(rules, shadow, sieve, points[:placed], placed - 1, rules.mates[: end - placed]) < end - placed:
            return False
    return True


def _is_legal(rules: Rules, shadow: Shadow, sieve: Sieve, position: Position, cell: int) -> bool:
    points = position.points[: position.counts[PLACED]]
    if not rules.independent:
        return not _contains(points, cell)
    if rules.lists_open:
        return _contains(position.open[: position.counts[OPEN]], cell)
    rules.probe[0] = cell
    return _strike(rules, shadow, sieve, points, 0, rules.probe) == 1


def _strike(rules: Rules, shadow: Shadow, sieve: Sieve, points: np.ndarray, first: int, cells: np.ndarray) -> int:
    """Drops the points from `first` on, and their shadows, from `cells`. Returns how many cells are left."""
    grid, count = rules.grid, len(cells)
    for index in range(first, len(points)):
        new, others = points[index], points[:index]
        kept = sieve(grid, new, others, cells[:count])
        if kept < 0:
            records = rules.records[: cast(grid, shadow, new, others, rules.records)]
            for record in records:
                grid.marks[read_note(record)[0]] = 1
            kept = 0
            for cell in cells[:count]:
                cells[kept] = cell
                kept += (grid.marks[cell] == 0) & (cell != new)
            for record in records:
                grid.marks[read_note(record)[0]] = 0
        count = kept
    return count


def _contains(cells: np.ndarray, cell: int) -> bool:
    found = False
    for index in range(len(cells)):  # without an early exit, this vectorises
        found |= cells[index] == np.int32(cell)
    return found


def is_over(rules: Rules, position: Position) -> bool:
    return position.counts[OPEN] == 0 or position.counts[PLACED] == len(rules.cells)


def random_action(rules: Rules, position: Position, rng: np.random.Generator) -> int:
    if not rules.any_empty_cell:
        return position.open[int(rng.random() * position.counts[OPEN])]
    while True:
        cell = rules.cells[int(rng.random() * len(rules.cells))]
        if not _contains(position.points[: position.counts[PLACED]], cell):
            return cell


def list_actions(rules: Rules, position: Position, actions: np.ndarray) -> int:
    """Writes the least action of each class that the position's own symmetries make. Returns how many."""
    points, count = position.points[: position.counts[PLACED]], position.counts[OPEN]
    if rules.any_empty_cell:
        count = 0
        for cell in rules.cells:
            if not _contains(points, cell):
                actions[count] = cell
                count += 1
    else:
        copy_cells(position.open, actions, count)
    for symmetry in range(len(rules.images)):
        image, fixed = rules.images[symmetry], 0
        while fixed < len(points) and _contains(points, image[points[fixed]]):
            fixed += 1
        if fixed == len(points):
            candidates, count = actions[:count], 0
            for cell in candidates:
                actions[count] = cell
                count += cell <= image[cell]
    return count
