"""Runs local searches under several symmetries side by side, and gives the time to those that do best.

Time is shared out by counted work, never by the clock, so a seed and a thread count always give the same sequence
of results.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from pipelines.grid.board import BEST, EMPTY, new_board, toggle, with_more_slots
from pipelines.grid.compiling import compiled, shadow_pointer
from pipelines.grid.covering import cover, new_covering
from pipelines.grid.packing import new_packing, pack
from pipelines.grid.problem import Problem
from pipelines.grid.settings import SearchSettings
from pipelines.grid.symmetry import GROUPS, find_orbits, why_impossible

SLICE_WORK = 2**19
"""A few milliseconds."""
MOST_SLICES_A_TURN = 32
TRIAL_SLICES = 3
"""What every symmetry gets before its results count against it."""
SHORTEST_LIFE, LONGEST_LIFE = 2**9, 2**18
LIFE_PER_SLICE_TO_BEST = 20
"""A walker starts afresh once it has run this many times as long as its best set took, within those limits."""
FINISH_HANDICAP, MOST_HANDICAP = 16, 128
NOTHING = np.empty(0, np.int32)


class Walker:
    """One thread's search under one symmetry."""

    def __init__(self, problem: Problem, n: int, side: int, group: str, start: np.ndarray, rng: np.random.Generator):
        orbits = find_orbits(n, side, group)
        members = np.unique(orbits.of[start])
        if orbits.sizes[members].sum() != len(start) or not orbits.sizes[members].all():
            members = members[:0]
        self.board = new_board(problem.grid(n), orbits, slots=len(members) + 16)
        self.shadow, self.rng = shadow_pointer(problem.shadow), rng
        for orbit in members.tolist():
            compiled(toggle)(self.board, self.shadow, orbit)
        packs = problem.goal == "max"
        self.state = (
            new_packing(self.board, rng) if packs else new_covering(self.board, self.shadow, problem.independent)
        )
        self.kernel = compiled(pack if packs else cover)
        self.age = self.age_at_best = 0

    @property
    def best(self) -> np.ndarray:
        return self.board.best[: self.board.counters[BEST]].copy()

    @property
    def stale(self) -> bool:
        return self.age > min(max(LIFE_PER_SLICE_TO_BEST * self.age_at_best, SHORTEST_LIFE), LONGEST_LIFE)

    def walk(self, work: int = SLICE_WORK) -> None:
        before = self.board.counters[BEST]
        self.kernel(self.board, self.shadow, self.state, self.rng, work)
        while EMPTY not in self.board.members:
            self.board = with_more_slots(self.board)
            self.kernel(self.board, self.shadow, self.state, self.rng, work)
        self.age += 1
        if self.board.counters[BEST] != before:
            self.age_at_best = self.age


@dataclass(eq=False)
class Arm:
    """A way to search: a symmetry of the corner square of some side."""

    name: str
    group: str
    side: int
    start: np.ndarray
    merit: float = -np.inf
    slices: int = 0
    slices_to_best: int = 0
    idle: list[Walker] = field(default_factory=list)


class LocalSearch:
    def __init__(self, problem: Problem, n: int, settings: SearchSettings, threads: int, start: np.ndarray) -> None:
        self.problem, self.n, self.threads = problem, n, threads
        self.rng = np.random.default_rng(settings.seed)
        groups = (
            [settings.symmetry]
            if settings.symmetry != "auto"
            else [g for g in GROUPS if not why_impossible(problem, g)]
        )
        self.arms = [Arm(group, group, n, start) for group in groups]
        if n % 2 and problem.goal == "max" and settings.symmetry == "auto":
            # An odd grid's axes can be unusable under symmetry, and a set that fits the even grid below counts too.
            self.arms += [Arm(f"{group} of n−1", group, n - 1, start) for group in groups if group != "none"]
        self.finisher = Arm("finish", "none", n, start) if settings.finish and groups != ["none"] else None
        self.best, self.found_by, self.over = NOTHING, "", False
        self._turns: list[tuple[Arm, list[Walker]]] = []

    @staticmethod
    def compile(problem: Problem) -> None:
        Walker(problem, 2, 2, "none", NOTHING, np.random.default_rng(0)).walk(0)

    def turns(self, stopped: Callable[[], bool]) -> list[Callable[[], None]]:
        """Work for each thread. Turns start short, so that every symmetry is measured early."""
        handicaps = self._handicaps()
        slices = min(1 + max(arm.slices for arm in self.arms) // 8, MOST_SLICES_A_TURN)
        self._turns = []
        for _ in range(self.threads):
            arm = min(handicaps, key=lambda arm: max(arm.slices, (arm.slices - TRIAL_SLICES) * handicaps[arm]))
            arm.slices += slices
            self._turns.append((arm, [arm.idle.pop()] if arm.idle else []))
        rngs = self.rng.spawn(self.threads)
        return [partial(self._turn, *turn, rng, slices, stopped) for turn, rng in zip(self._turns, rngs, strict=True)]

    def collect(self, last: bool) -> None:
        """Takes in the results of the turns."""
        finisher, restart = self.finisher, None
        for arm, (walker,) in self._turns:
            if not walker.stale:
                arm.idle.append(walker)
            cells = walker.best
            merit = self.problem.merit(len(cells)) if len(cells) else -np.inf
            if merit > arm.merit:
                if arm is not finisher and merit > max(each.merit for each in self.arms):
                    restart = arm, cells
                arm.merit, arm.slices_to_best = merit, arm.slices
            if len(cells) and (not len(self.best) or merit > self.problem.merit(len(self.best))):
                self.best, self.found_by = cells, arm.name
        if finisher and restart and restart[0].group != "none":
            finisher.name, finisher.start, finisher.idle = f"{restart[0].name}, then none", restart[1], []

    def _turn(
        self, arm: Arm, held: list[Walker], rng: np.random.Generator, slices: int, stopped: Callable[[], bool]
    ) -> None:
        if not held:
            held.append(Walker(self.problem, self.n, arm.side, arm.group, arm.start, rng))
        for _ in range(slices):
            held[0].walk()
            if stopped():
                break

    def _handicaps(self) -> dict[Arm, float]:
        """An arm's share of the work is inverse to this, which grows with the orbits by which it trails the leader."""
        leader = max(self.arms, key=lambda arm: (arm.merit, -arm.slices_to_best))
        handicaps: dict[Arm, float] = {}
        for arm in self.arms:
            behind = (leader.merit - arm.merit) / len(GROUPS[arm.group]) if arm.merit > -np.inf else 0
            handicaps[arm] = 1 if arm is leader else min(4 * 8 ** min(behind, 2), MOST_HANDICAP)
        if self.finisher and len(self.finisher.start):
            handicaps[self.finisher] = FINISH_HANDICAP
        return handicaps
