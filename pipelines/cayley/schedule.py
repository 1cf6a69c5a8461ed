"""Which states to search, and how wide, to fill a time budget."""

import math
import time
from collections.abc import Iterator, Mapping

import numpy as np

from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Result, Task

FIRST_PASS_SHARE = 0.04
PRIOR_SECONDS_PER_STATE = 2e-6
"""For one core to expand one state. It only sizes the first pass; after that the rate is measured."""
MARGIN = 0.95
LAYER_MARGIN = 2
"""The layers beyond the ball are only estimated."""
MIN_LAYERS_TO_ESTIMATE = 4


class Pace:
    """Predicts how long a search takes, from those that have finished."""

    def __init__(self, solver: Solver) -> None:
        self.solver, self.widest = solver, solver.widest()
        self.work, self.seconds = 1e4, 1e4 * PRIOR_SECONDS_PER_STATE / solver.threads
        self.least_gain = 2 if solver.pieces.paths_keep_parity else 1
        # Where pieces look alike, the layers around the goal say little about those around a scramble.
        telling = solver.pieces.unique.all() and len(solver.ball.layers) >= MIN_LAYERS_TO_ESTIMATE
        layers, growth = (solver.ball.layers, solver.ball.growth) if telling else ([1], max(len(solver.pieces.step), 2))
        self.log_sizes = np.log(LAYER_MARGIN * len(solver.frames) * np.maximum.accumulate(layers))
        self.log_growth = math.log(growth)

    def full_steps(self, length: int, width: int) -> float:
        """How many steps of a search for a path shorter than `length` are as wide as the beam.

        With none, the search is exhaustive.
        """
        return max(length - self.least_gain - self.solver.ball.depth - self._steps_to_fill(width), 0)

    def exhaustive_width(self, length: int) -> int:
        """At this width a search for a path shorter than `length` drops no state. More would only cost memory."""
        steps = max(length - self.least_gain - self.solver.ball.depth, 0)
        known = min(steps, len(self.log_sizes) - 1)
        return math.ceil(math.exp(min(self.log_sizes[known] + (steps - known) * self.log_growth, 50))) + 1

    def expansions(self, length: int, width: int) -> float:
        steps = self.full_steps(length, width)
        return width * steps if steps else self.exhaustive_width(length - 1) / LAYER_MARGIN

    def _steps_to_fill(self, width: int) -> float:
        beyond = max(math.log(width) - self.log_sizes[-1], 0) / self.log_growth
        return float(np.interp(math.log(width), self.log_sizes, np.arange(len(self.log_sizes)))) + beyond

    def observe(self, result: Result) -> None:
        """Wider searches soon outweigh the narrow ones, whose paths were longer and whose overhead was larger."""
        task = result.task
        if task.max_length is None:
            self.work += result.expanded
        else:
            length = task.max_length if result.moves is None else len(result.moves)
            self.work += self.expansions(length + self.least_gain, task.width)
        self.seconds += result.seconds

    def seconds_for(self, lengths: list[int], width: int) -> float:
        values, counts = np.unique(lengths, return_counts=True)
        work = sum(count * self.expansions(length, width) for length, count in zip(values, counts, strict=True))
        return work * self.seconds / self.work

    def width_for(self, lengths: list[int], seconds: float) -> int:
        """The widest beam with which every one of these paths can be challenged in the time."""
        low, high = 1.0, float(self.widest)
        for _ in range(12):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if self.seconds_for(lengths, int(middle)) <= seconds else (low, middle)
        return int(low)


class Sweeps:
    """Passes over the states, each as wide as its time allows and pruned against the lengths held.

    `lengths` are those of the paths held, and `widths` the widest beam that each state has had. Both are kept current.
    """

    def __init__(
        self,
        solver: Solver,
        states: Mapping[int, np.ndarray],
        lengths: dict[int, int],
        widths: dict[int, int],
        deadline: float,
        max_length: int | None = None,
    ) -> None:
        self.solver, self.states, self.lengths, self.widths = solver, states, lengths, widths
        self.deadline, self.max_length, self.pace = deadline, max_length, Pace(solver)

    def narrow(self) -> Iterator[Result]:
        """One quick search of each state that has had none. Where it stalls, the wide pass comes first."""
        ids = [id for id in self.states if id not in self.widths]
        affordable = (
            FIRST_PASS_SHARE * (self.deadline - time.monotonic()) * self.solver.threads / PRIOR_SECONDS_PER_STATE
        )
        width = int(np.clip(affordable / (len(self.states) * 2 * self.solver.patience), 32, 1 << 14))
        tasks = (self._task(id, width)._replace(once=True) for id in ids)
        return self._run(tasks, self.solver.side_by_side(width, len(ids)))

    def wide(self, until: float) -> Iterator[Result]:
        """Challenges the longest paths first, and starts no search after `until`."""
        waiting = sorted(
            self.improvable(),
            key=lambda id: (id not in self.lengths, -round(math.log(self.widths.get(id, 1), 8)), self._bound(id)),
        )

        def fitting_width() -> int:
            return self.pace.width_for(list(map(self._bound, waiting)), MARGIN * (until - time.monotonic()))

        def tasks() -> Iterator[Task]:
            width, replan_at = 0, len(waiting)
            while waiting and time.monotonic() < until:
                if len(waiting) <= replan_at:
                    width, replan_at = fitting_width(), int(0.95 * len(waiting))
                id = waiting.pop()
                wider = min(max(width, 2 * self.widths.get(id, 0)), self.pace.widest // side_by_side)
                seconds = side_by_side * self.pace.seconds_for([self._bound(id)], wider)
                if wider > self.widths.get(id, 0) and (wider == width or time.monotonic() + seconds < self.deadline):
                    yield self._task(id, wider)

        if waiting:
            first = self._task(waiting[-1], max(fitting_width(), 2 * self.widths.get(waiting[-1], 0))).width
            side_by_side = self.solver.side_by_side(first, len(waiting))
            yield from self._run(tasks(), side_by_side)

    def classical(self) -> Iterator[Result]:
        """A path for each state that the time did not reach, if the settings allow a fallback."""
        if self.solver.settings.fallback and self.max_length is None:
            for id in self.states.keys() - self.lengths.keys():
                started, task = time.perf_counter(), Task(id, self.states[id], width=1)
                moves = self.solver.solve_classically(task.state)
                yield Result(task, moves, time.perf_counter() - started, expanded=0, classical=True)

    def improvable(self) -> list[int]:
        """Not the states whose last search was exhaustive, or as wide as the memory allows."""
        return [
            id
            for id in self.states
            if self.widths.get(id, 1) < self.pace.widest
            and (
                id not in self.lengths
                or id not in self.widths
                or self.pace.full_steps(self.lengths[id], self.widths[id])
            )
        ]

    def _bound(self, id: int) -> int:
        return self.lengths.get(id, self.max_length or 3 * self.solver.patience)

    def _task(self, id: int, width: int) -> Task:
        if id not in self.lengths:
            return Task(id, self.states[id], width, self.max_length)
        width = min(width, self.pace.exhaustive_width(self.lengths[id]))
        return Task(id, self.states[id], width, max(self.lengths[id] - self.pace.least_gain, 0))

    def _run(self, tasks: Iterator[Task], side_by_side: int) -> Iterator[Result]:
        for result in self.solver.solve_all(tasks, side_by_side=side_by_side, deadline=self.deadline):
            self.pace.observe(result)
            self.widths[result.task.id] = result.task.width
            if result.moves is not None:
                self.lengths[result.task.id] = len(result.moves)
            yield result


def fill_budget(
    solver: Solver,
    states: Mapping[int, np.ndarray],
    lengths: Mapping[int, int],
    widths: Mapping[int, int],
    deadline: float,
    max_length: int | None = None,
) -> Iterator[Result]:
    """A narrow pass finds first paths, and one wide pass spends the rest of the time.

    `lengths` and `widths` are those of the searches already made.
    """
    sweeps = Sweeps(solver, states, dict(lengths), dict(widths), deadline, max_length)
    yield from sweeps.narrow()
    yield from sweeps.wide(deadline)
    yield from sweeps.classical()
