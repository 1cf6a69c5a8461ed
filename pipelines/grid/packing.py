"""Local search for the `max` problems: hold one orbit more than the best set so far, and swap the conflicts away.

Each step makes the best swap of a conflicting member for any other orbit, which `Board.blame` prices exactly in one
vectorised pass a member. Two biases steer it. An orbit that keeps being thrown out gathers a penalty, which ends
cycles. An orbit that is usually under little pressure is preferred, since its own shadow is small too.
"""

from typing import NamedTuple

import numpy as np

from pipelines.grid.board import BEST, EMPTY, STEP, UNIT, Board, free_slot, keep_as_best, toggle
from pipelines.grid.geometry import Shadow

# Amounts are in conflicts of a full orbit, and were tuned on No-Three-in-Line at n=92 and No-Isosceles at n=100.
TEMPERATURE = 0.05
PENALTY = 0.08
PENALTY_KEPT = 0.95
USUAL_PRESSURE_WEIGHT = 0.3
USUAL_PRESSURE_RATE = 0.01
STEPS_BETWEEN_BIASES = 64
SELF_CONFLICT_TABU = 200

SCALE = 64
"""Costs are 32-bit integers, which vectorise best, in this fraction of the pressure's unit."""
TABU = 1 << 28
BARRED = 1 << 30
NOISE_OFFSETS = 4096


class Packing(NamedTuple):
    frozen_until: np.ndarray  # int32 [orbit]: the step until which it is tabu to enter or leave
    penalty: np.ndarray  # float32 [orbit]
    usual_pressure: np.ndarray  # float32 [orbit]
    bias: np.ndarray  # int32 [orbit]
    cost: np.ndarray  # int32 [orbit]: of entering, at this step
    noise: np.ndarray  # int32 [orbit + NOISE_OFFSETS]


def new_packing(board: Board, rng: np.random.Generator) -> Packing:
    count, order = board.orbits.cells.shape
    # Taking the least of costs with Gumbel noise draws a swap from the Boltzmann distribution.
    noise = -rng.gumbel(scale=TEMPERATURE * UNIT * order * SCALE, size=count + NOISE_OFFSETS)
    return Packing(
        frozen_until=np.zeros(count, np.int32),
        penalty=np.zeros(count, np.float32),
        usual_pressure=np.zeros(count, np.float32),
        bias=np.where(board.orbits.sizes == order, 0, BARRED).astype(np.int32),
        cost=np.zeros(count, np.int32),
        noise=noise.astype(np.int32),
    )


def pack(board: Board, shadow: Shadow, state: Packing, rng: np.random.Generator, work: int) -> None:
    """Searches until the work is done or the board is out of slots."""
    order = board.orbits.cells.shape[1]
    while work > 0 and free_slot(board) != EMPTY:
        board.counters[STEP] += 1
        now = np.int32(board.counters[STEP])
        if now % STEPS_BETWEEN_BIASES == 0:
            _update_biases(board, state)
        noise = state.noise[int(rng.random() * NOISE_OFFSETS) :]
        _price_entries(board, state, noise, now)

        lowest, slot = np.inf, EMPTY
        for candidate, member in enumerate(board.members):
            if member != EMPTY and board.pressure[member]:
                change = _cheapest(state.cost, board.blame[candidate]) - SCALE * board.pressure[member]
                change += noise[member] + TABU * (state.frozen_until[member] > now)
                if change < lowest:
                    lowest, slot = change, candidate
                work -= len(state.cost) // 32
        if slot == EMPTY:
            if board.size[0] > board.counters[BEST]:
                keep_as_best(board)
            slot = free_slot(board)
        leaving, entering = board.members[slot], _cheapest_orbit(state.cost, board.blame[slot])
        if state.cost[entering] >= BARRED // 2:
            return

        state.frozen_until[entering] = now + 2
        if leaving != EMPTY:
            # A conflict between two points of one orbit and a third shows only once the orbit is in.
            tabu = SELF_CONFLICT_TABU if board.blame[slot, leaving] else 2
            state.frozen_until[leaving] = now + 2 + int(rng.random() * tabu)
            state.penalty[leaving] += PENALTY * UNIT * order * SCALE
            work -= toggle(board, shadow, leaving)
        work -= toggle(board, shadow, entering)


def _update_biases(board: Board, state: Packing) -> None:
    usual, penalty = state.usual_pressure, state.penalty
    for orbit in range(len(usual)):
        if state.bias[orbit] != BARRED:
            usual[orbit] += USUAL_PRESSURE_RATE * (board.pressure[orbit] - usual[orbit])
            penalty[orbit] = PENALTY_KEPT * penalty[orbit] if penalty[orbit] > 1 else 0  # denormals are slow
            state.bias[orbit] = USUAL_PRESSURE_WEIGHT * SCALE * usual[orbit] + penalty[orbit]


def _price_entries(board: Board, state: Packing, noise: np.ndarray, now: np.int32) -> None:
    pressure, cost, bias, frozen_until = board.pressure, state.cost, state.bias, state.frozen_until
    for orbit in range(len(cost)):
        cost[orbit] = SCALE * pressure[orbit] + bias[orbit] + noise[orbit] + (TABU if frozen_until[orbit] > now else 0)
    for member in board.members:
        if member != EMPTY:
            cost[member] = BARRED


def _cheapest(cost: np.ndarray, blame: np.ndarray) -> np.int32:
    lowest = np.int32(BARRED)
    for orbit in range(len(cost)):
        lowest = min(lowest, np.int32(cost[orbit] - SCALE * blame[orbit]))
    return lowest


def _cheapest_orbit(cost: np.ndarray, blame: np.ndarray) -> int:
    """Two passes that vectorise beat one that does not."""
    lowest, found = _cheapest(cost, blame), np.int32(0)
    for orbit in range(len(cost)):
        found = max(found, np.int32(orbit if np.int32(cost[orbit] - SCALE * blame[orbit]) == lowest else 0))
    return int(found)
