"""Simulated annealing for a decomposition. It knows only that three arcs enter and three leave each vertex.

A state colours the arcs so that each colour enters and leaves each vertex once, and is thus a set of cycles. The energy
is the number of cycles, three at best. A move is a Kempe swap: two colours trade places along an alternating loop.
No swap changes the parity of the energy, so the search starts from random colourings, and skips those of even energy.
"""

import time

import numpy as np
from numba import njit

from pipelines.cycles.settings import DecomposeSettings
from pipelines.cycles.torus import neighbours
from pipelines.reporting import SILENT, Reporter

NONE = -1
MOVES_PER_COOLING = 1000
"""Times m."""
STAGES = 200


def anneal(
    m: int, settings: DecomposeSettings, rng: np.random.Generator, reporter: Reporter = SILENT
) -> np.ndarray | None:
    """int8 [m³, 3]: the axis that each cycle bumps at each vertex. None if the budget ran out."""
    successors = neighbours(m, +1)
    stage_moves = min(MOVES_PER_COOLING * m // STAGES, 1 + 10**8 // m**3)
    stages = MOVES_PER_COOLING * m // stage_moves
    _compile()
    started, moves = time.monotonic(), 0
    while time.monotonic() - started < settings.budget:
        heads, tails = _random_colouring(successors, rng.permutation(3 * m**3), rng)
        cycles = np.array([_count_cycles(colour) for colour in heads])
        if cycles.sum() % 2 == 0:
            continue
        for temperature in np.linspace(settings.temperature, 0, stages, endpoint=False):
            moves += _swap(heads, tails, cycles, temperature, stage_moves, rng)
            reporter.metric(step=moves, cycles=int(cycles.sum()))
            reporter.progress(time.monotonic() - started, settings.budget, f"{cycles.sum()} cycles")
            if cycles.sum() == 3:
                return (heads.T[:, :, None] == successors[:, None, :]).argmax(axis=2).astype(np.int8)
            if time.monotonic() - started >= settings.budget:
                break
    return None


def _compile() -> None:
    """Budgets leave compiling aside."""
    rng = np.random.default_rng(0)
    heads, tails = _random_colouring(np.zeros((1, 3), np.int32), np.arange(3), rng)
    _swap(heads, tails, np.full(3, _count_cycles(heads[0])), 1.0, 0, rng)


@njit(cache=True)
def _random_colouring(successors: np.ndarray, arcs: np.ndarray, rng: np.random.Generator) -> tuple:
    """König's edge colouring, with `arcs` taken in the given order.

    `heads[c, v]` is where colour c goes from v, and `tails[c, v]` where it comes from.
    """
    heads = np.full((3, len(successors)), NONE, np.int32)
    tails = np.full((3, len(successors)), NONE, np.int32)
    for arc in arcs:
        tail, head = arc // 3, successors[arc // 3, arc % 3]
        colour = int(3 * rng.random())
        while heads[colour, tail] != NONE:
            colour = (colour + 1) % 3
        spare = colour
        while tails[spare, head] != NONE:
            spare = (spare + 1) % 3
        _swap_along_chain(heads, tails, head, colour, spare)
        heads[colour, tail], tails[colour, head] = head, tail
    return heads, tails


@njit(cache=True)
def _swap_along_chain(heads: np.ndarray, tails: np.ndarray, start: int, first: int, second: int) -> None:
    """Goes back along `first` and forward along `second`, trading them, until the chain ends or closes."""
    head = start
    while head != NONE:
        tail = tails[first, head]
        tails[first, head], tails[second, head] = tails[second, head], tail
        if tail == NONE:
            return
        head = heads[second, tail]
        heads[second, tail], heads[first, tail] = heads[first, tail], head
        if head == start:
            return


@njit(cache=True)
def _count_cycles(successor: np.ndarray) -> int:
    seen = np.zeros(len(successor), np.bool_)
    cycles = 0
    for start in range(len(successor)):
        cycles += not seen[start]
        vertex = start
        while not seen[vertex]:
            seen[vertex] = True
            vertex = successor[vertex]
    return cycles


@njit(cache=True)
def _swap(
    heads: np.ndarray, tails: np.ndarray, cycles: np.ndarray, temperature: float, moves: int, rng: np.random.Generator
) -> int:
    """Metropolis moves, until three cycles are left. Returns how many it tried."""
    for move in range(moves):
        if cycles[0] + cycles[1] + cycles[2] == 3:
            return move
        start, first = int(heads.shape[1] * rng.random()), int(3 * rng.random())
        second = (first + 1) % 3
        _swap_along_chain(heads, tails, start, first, second)
        of_first, of_second = _count_cycles(heads[first]), _count_cycles(heads[second])
        if rng.random() < np.exp((cycles[first] + cycles[second] - of_first - of_second) / temperature):
            cycles[first], cycles[second] = of_first, of_second
        else:
            _swap_along_chain(heads, tails, start, first, second)
    return moves
