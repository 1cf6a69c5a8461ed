"""Applies one operation to one path, replays the result, and counts what each operation saves."""

import math
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.cayley.cancellation import cancel
from pipelines.cayley.polish.annealing import anneal
from pipelines.cayley.polish.resolving import classical, segments, tails
from pipelines.cayley.polish.settings import PolishSettings
from pipelines.cayley.polish.shortcuts import shortcuts
from pipelines.cayley.polish.toolkit import Attempt, Resolver, Toolkit
from pipelines.cayley.polish.windows import windows
from pipelines.cayley.puzzle import Moves, Puzzle

OPERATIONS: dict[str, Callable[[Toolkit, Attempt], Moves]] = {
    "cancel": lambda kit, attempt: cancel(kit.puzzle, attempt.path),
    "windows": windows,
    "shortcuts": shortcuts,
    "classical": classical,
    "tails": tails,
    "segments": segments,
    "anneal": anneal,
}
QUICK = ("cancel", "windows")
"""Cheap enough to follow every other operation's gain."""
EXACT = (*QUICK, "shortcuts")
"""These gain nothing from a second try at the same path."""
WARM_UP_MOVES = 12


@dataclass
class Account:
    """What one operation has done. `seconds` are summed over threads."""

    attempts: int = 0
    gains: int = 0
    saved: int = 0
    seconds: float = 0.0

    @property
    def saved_per_minute(self) -> float:
        return 60 * self.saved / self.seconds if self.seconds else 0.0


class Polisher:
    """Threads may share one. `accounts` has a line for each of `settings.ops` that is valid for this puzzle."""

    def __init__(
        self, puzzle: Puzzle, settings: PolishSettings | None = None, resolver: Resolver | None = None
    ) -> None:
        self.kit = Toolkit(puzzle, settings or PolishSettings(), resolver)
        ops = [name for name in OPERATIONS if name in self.kit.settings.ops]
        self.accounts = {name: Account() for name in ops if name != "segments" or self.kit.pieces.unique.all()}
        self._rng, self._lock = np.random.default_rng(self.kit.settings.seed), threading.Lock()

    def prepare(self) -> None:
        """Builds the tables and compiles the kernels now, so that no operation is charged for them."""
        rng = np.random.default_rng(0)
        attempt = Attempt(rng.integers(len(self.kit.puzzle.moves), size=WARM_UP_MOVES).tolist(), rng)
        for name in self.accounts:
            OPERATIONS[name](self.kit, attempt)

    def apply(
        self, name: str, path: Moves, *, others: Sequence[Moves] = (), deadline: float = math.inf, repeat: int = 0
    ) -> Moves:
        """A shorter path for the state that `path` solves, or else `path`. A gain is then cancelled and windowed.

        An operation that has no account does nothing.
        others: more paths for that state, for `shortcuts`. deadline: by `time.monotonic`.
        repeat: how often this operation has been tried on this state; `classical` then searches wider.
        """
        if not path or name not in self.accounts:
            return path
        with self._lock:
            attempt = Attempt(path, self._rng.spawn(1)[0], others, deadline, repeat)
        started = time.perf_counter()
        result = OPERATIONS[name](self.kit, attempt)
        # The operations compare states by their hashes, which can collide.
        gained = len(result) < len(path) and self._solves_the_same(result, path)
        with self._lock:
            account = self.accounts[name]
            account.attempts += 1
            account.gains += gained
            account.saved += gained * (len(path) - len(result))
            account.seconds += time.perf_counter() - started
        if not gained:
            return path
        return result if name in QUICK else self.tidy(result)

    def tidy(self, path: Moves) -> Moves:
        """Cancellation and exact windows, of those chosen, in turn until neither gains."""
        quick, length = [name for name in QUICK if name in self.accounts], math.inf
        while len(path) < length:
            length = len(path)
            for name in quick:
                path = self.apply(name, path)
        return path

    def _solves_the_same(self, result: Moves, path: Moves) -> bool:
        puzzle = self.kit.puzzle
        return np.array_equal(puzzle.apply(self.kit.state_solved_by(path), result), puzzle.goal)
