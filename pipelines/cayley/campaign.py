"""The lowest total in a given time: ever wider searches, and polishing whenever that saves more a second."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from pipelines.cayley.polish.polisher import Polisher
from pipelines.cayley.polish.schedule import Held, polish_all
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.schedule import Sweeps
from pipelines.cayley.solver import Result, Solver

SWEEP_SHARES = (0.12, 0.96)
"""Of the time left, for the first wide pass and for each later one."""
POLISH_SHARE = 0.01
DIMINISHING = 8
"""A pass saves about this many times less a second than the one before."""


@dataclass
class Campaign:
    """`held` has a path for every state, and `widths` the widest beam that each has had. Both are kept current.

    `on_search` hears of every search, and `on_gain` of every path that polishing shortened.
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
        """Returns the moves saved a second."""
        before, started = self.total, time.perf_counter()
        for result in results:
            if result.moves is not None:
                self._replace(self.held[result.task.id], result.moves)
            self.on_search(result)
        return (before - self.total) / (time.perf_counter() - started)

    def _polish(self, sweeps: Sweeps, seconds: float) -> float:
        """Returns the moves saved a second."""
        before, started = self.total, time.perf_counter()
        polish_all(self.polisher, [self.held[id] for id in sweeps.improvable()], seconds, self.on_gain)
        sweeps.lengths |= {id: len(held.path) for id, held in self.held.items()}
        return (before - self.total) / (time.perf_counter() - started)

    @staticmethod
    def _replace(held: Held, path: Moves) -> None:
        held.path, held.others = path, [held.path]
        held.tries.clear()
