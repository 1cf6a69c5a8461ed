"""Local search for the `min` problems: weighted set covering, with fewer points than the best cover so far.

Each step drops the orbit whose shadows matter least, and adds those that cover the most weight a point. A cell gains
weight while it stays uncovered, which drives the search out of local minima.
"""

from typing import NamedTuple

import numpy as np

from pipelines.grid.board import BEST, EMPTY, STEP, Board, free_slot, keep_as_best, toggle
from pipelines.grid.compiling import compiled
from pipelines.grid.geometry import Shadow, cast, read_note

BASE_WEIGHT = 8
STEPS_BETWEEN_HALVINGS = 512
MOST_TARGETS = 128
"""Where more orbits than this are uncovered, gains are estimated from a sample."""
SELF_CONFLICT_TABU = 12


class Covering(NamedTuple):
    independent: bool
    smallest: int  # the fewest points in an orbit
    weight: np.ndarray  # int32 [orbit]
    gain: np.ndarray  # int32 [orbit]: the weight that it would cover
    credited_for: np.ndarray  # int32 [orbit]: the last target counted in its gain
    frozen_until: np.ndarray  # int64 [orbit]: the step until which it is tabu to enter or leave
    targets: np.ndarray  # int32 [orbit]: the uncovered orbits
    solo: np.ndarray  # uint32: `solo[solo_starts[o] : solo_starts[o + 1]]` are the orbits that cover o unaided
    solo_starts: np.ndarray


def new_covering(board: Board, shadow: Shadow, independent: bool) -> Covering:
    count, sizes = len(board.pressure), board.orbits.sizes
    starts = np.zeros(count + 1, np.int64)
    compiled(_list_solo_covers)(board, shadow, starts, np.empty(0, np.uint32))
    starts = -starts.cumsum()
    solo = np.empty(starts[-1], np.uint32)
    compiled(_list_solo_covers)(board, shadow, starts, solo)
    gain, credited_for, targets = np.zeros((3, count), np.int32)
    frozen_until = np.zeros(count, np.int64)
    smallest = int(sizes[:-1].min())
    return Covering(independent, smallest, BASE_WEIGHT * sizes, gain, credited_for, frozen_until, targets, solo, starts)


def _list_solo_covers(board: Board, shadow: Shadow, ends: np.ndarray, solo: np.ndarray) -> None:
    """Fills each list backwards from its end; with no room in `solo`, that only counts."""
    for orbit in range(len(board.pressure) - 1):
        cells = board.orbits.cells[orbit, : board.orbits.sizes[orbit]]
        for record in board.records[: cast(board.grid, shadow, cells[0], cells[1:], board.records)]:
            target = board.orbits.of[read_note(record)[0]]
            ends[target] -= 1
            if len(solo):
                solo[ends[target]] = orbit


def cover(board: Board, shadow: Shadow, state: Covering, rng: np.random.Generator, work: int) -> None:
    """Searches until the work is done or the board is out of slots."""
    counters, order = board.counters, board.orbits.cells.shape[1]
    making_room = False
    while making_room or (work > 0 and free_slot(board) != EMPTY):
        room = (counters[BEST] - 1 if counters[BEST] else len(board.best)) - board.size[0]
        work -= len(board.pressure)
        orbit = EMPTY
        if not making_room:
            uncovered = _list_uncovered(board, state)
            if uncovered == 0 and room >= 0:
                keep_as_best(board)
                continue
            if room >= state.smallest:
                work -= _weigh_gains(board, shadow, state, uncovered, rng)
                orbit = _most_wanted(board, state, room, rng)
            if orbit == EMPTY:
                counters[STEP] += 1
                _raise_weights(board, state, uncovered)
        if orbit == EMPTY:
            orbit = _least_missed(board, state, rng)
            making_room = board.size[0] > board.orbits.sizes[orbit] > 0 and room + board.orbits.sizes[orbit] < order
        if orbit != EMPTY:
            state.frozen_until[orbit] = counters[STEP] + (2 if board.slot_of[orbit] == EMPTY else 3 + 2 * rng.random())
            work -= toggle(board, shadow, orbit)
            if state.independent and board.slot_of[orbit] != EMPTY and board.pressure[orbit]:
                state.frozen_until[orbit] += SELF_CONFLICT_TABU
                work -= toggle(board, shadow, orbit)


def _list_uncovered(board: Board, state: Covering) -> int:
    count = 0
    for orbit in range(len(board.pressure) - 1):
        state.targets[count] = orbit
        count += (board.pressure[orbit] == 0) & (board.slot_of[orbit] == EMPTY)
    return count


def _raise_weights(board: Board, state: Covering, uncovered: int) -> None:
    for target in state.targets[:uncovered]:
        state.weight[target] += board.orbits.sizes[target]
    if board.counters[STEP] % STEPS_BETWEEN_HALVINGS == 0:
        for orbit in range(len(state.weight)):
            state.weight[orbit] = (state.weight[orbit] + BASE_WEIGHT * board.orbits.sizes[orbit]) // 2


def _least_missed(board: Board, state: Covering, rng: np.random.Generator) -> int:
    lowest, chosen, pressure, weight = np.inf, EMPTY, board.pressure, state.weight
    for slot, member in enumerate(board.members):
        if member != EMPTY:
            loss, blame = weight[member] * (pressure[member] == 0), board.blame[slot]
            for orbit in range(len(blame)):
                loss += weight[orbit] * ((blame[orbit] == pressure[orbit]) & (blame[orbit] > 0))
            score = (loss + rng.random()) / board.orbits.sizes[member]
            score += 1e12 * (state.frozen_until[member] > board.counters[STEP])
            if score < lowest:
                lowest, chosen = score, member
    return chosen


def _weigh_gains(board: Board, shadow: Shadow, state: Covering, uncovered: int, rng: np.random.Generator) -> int:
    """A new point would cover a cell exactly if it lies in that cell's shadow. Returns the work done."""
    for orbit in range(len(state.gain)):
        state.gain[orbit], state.credited_for[orbit] = 0, EMPTY
    work, points = 0, board.points[: board.size[0]]
    for index in range(min(uncovered, MOST_TARGETS)):
        target = state.targets[index if uncovered <= MOST_TARGETS else int(rng.random() * uncovered)]
        weight = state.weight[target]
        count = cast(board.grid, shadow, board.orbits.cells[target, 0], points, board.records)
        for record in board.records[:count]:
            _credit(state, board.orbits.of[read_note(record)[0]], target, weight)
        for orbit in state.solo[state.solo_starts[target] : state.solo_starts[target + 1]]:
            _credit(state, orbit, target, weight)
        _credit(state, np.uint32(target), target, weight)
        work += count + len(points)
    return work


def _credit(state: Covering, orbit: np.uint32, target: int, weight: int) -> None:
    state.gain[orbit] += weight * (state.credited_for[orbit] != target)
    state.credited_for[orbit] = target


def _most_wanted(board: Board, state: Covering, room: int, rng: np.random.Generator) -> int:
    highest, chosen = 0.0, EMPTY
    for orbit in range(len(state.gain) - 1):
        size = board.orbits.sizes[orbit]
        if (state.independent and board.pressure[orbit]) or state.gain[orbit] + 1 <= highest * size:
            continue
        if size <= room and board.slot_of[orbit] == EMPTY and state.frozen_until[orbit] <= board.counters[STEP]:
            score = (state.gain[orbit] + rng.random()) / size
            if score > highest:
                highest, chosen = score, orbit
    return chosen
