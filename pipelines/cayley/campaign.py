"""The lowest total in a given time: ever wider searches, and polishing whenever that saves more a second."""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from pipelines.cayley.classical import ClassicalSolver
from pipelines.cayley.polish.polisher import Polisher
from pipelines.cayley.polish.schedule import Held, polish_all
from pipelines.cayley.puzzle import Moves, Puzzle
from pipelines.cayley.schedule import Sweeps
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Result
from pipelines.errors import RefusedError

SWEEP_SHARES = (0.12, 0.96)
"""Of the time left, for the first wide pass and for each later one."""
POLISH_SHARE = 0.01
DIMINISHING = 8
"""A pass saves about this many times less a second than the one before."""


@dataclass
class Campaign:
    """`held` has the best path of each state that has one, and `widths` the widest beam that each has had.

    Both are kept current. `on_search` hears of every search, and `on_gain` of every path that polishing shortened.
    """

    solver: Solver
    polisher: Polisher
    states: Mapping[int, np.ndarray]
    held: dict[int, Held]
    widths: dict[int, int]
    on_search: Callable[[Result], None] = lambda result: None
    on_gain: Callable[[Held], None] = lambda held: None

    @property
    def total(self) -> int:
        return sum(len(held.path) for held in self.held.values())

    def run(self, seconds: float) -> None:
        """Ends early if no path can be improved."""
        deadline = time.monotonic() + seconds
        lengths = {id: len(held.path) for id, held in self.held.items()}
        sweeps = Sweeps(self.solver, self.states, lengths, self.widths, deadline)
        self._search(sweeps.narrow())
        share = SWEEP_SHARES[0]
        while (left := deadline - time.monotonic()) > 0 and sweeps.improvable():
            widths_before = dict(self.widths)
            rate_to_beat = self._search(sweeps.wide(time.monotonic() + share * left)) / DIMINISHING
            if self.widths == widths_before and share == SWEEP_SHARES[1]:  # no wider search fits in the time
                self._polish(sweeps, deadline - time.monotonic())
                return
            share = SWEEP_SHARES[1]
            while (left := deadline - time.monotonic()) > 0:
                if self._polish(sweeps, min(POLISH_SHARE * seconds, left)) <= rate_to_beat:
                    break

    def _search(self, results: Iterator[Result]) -> float:
        """Returns the moves saved a second. Nothing is worth more than a state's first path."""
        before, solved, started = self.total, len(self.held), time.perf_counter()
        for result in results:
            if result.moves is not None:
                self._hold(result.task.id, result.moves)
            self.on_search(result)
        return math.inf if len(self.held) > solved else (before - self.total) / (time.perf_counter() - started)

    def _polish(self, sweeps: Sweeps, seconds: float) -> float:
        """Returns the moves saved a second."""
        before, started = self.total, time.perf_counter()
        paths = [self.held[id] for id in sweeps.improvable() if id in self.held]
        polish_all(self.polisher, paths, seconds, self.on_gain)
        sweeps.lengths |= {id: len(held.path) for id, held in self.held.items()}
        return (before - self.total) / (time.perf_counter() - started)

    def _hold(self, id: int, path: Moves) -> None:
        self.held[id] = Held(id, path, [self.held[id].path] if id in self.held else [])


def first_paths(
    puzzle: Puzzle, states: Mapping[int, np.ndarray], to_beat: Mapping[int, int], seconds: float
) -> Iterator[tuple[int, Moves, float]]:
    """Classical paths, with their ids and seconds. States with a length to beat come last, and only within the time.

    A state past the classical solver's limits is left to the beam.
    """
    solver, deadline = ClassicalSolver(puzzle), time.monotonic() + seconds
    for id in sorted(states, key=lambda id: -to_beat.get(id, math.inf)):
        if (started := time.monotonic()) > deadline and id in to_beat:
            return
        with suppress(RefusedError):
            if len(path := solver.solve(states[id])) < to_beat.get(id, math.inf):
                yield id, path, time.monotonic() - started
