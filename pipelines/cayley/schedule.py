"""Which states to search, and how wide, to fill a time budget."""

import math
import time
from collections.abc import Iterator, Mapping

import numpy as np

from pipelines.cayley.solver import Result, Solver, Task

FIRST_PASS_SHARE = 0.04
PRIOR_SECONDS_PER_STATE = 2e-6
"""For one core to expand one state. It only sizes the first pass; after that the rate is measured."""
MARGIN = 0.95


class Pace:
    """Predicts how long a search takes, from those that have finished."""

    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        layers = solver.ball.layers
        self.growth = max(layers[-1] / layers[-2] if len(layers) > 1 else 1, 1.1)
        self.work, self.seconds = 1e4, 1e4 * PRIOR_SECONDS_PER_STATE / solver.threads

    def full_steps(self, length: int, width: int) -> float:
        """How many steps of a search for a path shorter than `length` are as wide as the beam.

        With none, the search is exhaustive.
        """
        return max(length - 1 - self.solver.ball.depth - math.log(width, self.growth), 0)

    def expansions(self, length: int, width: int) -> float:
        steps = self.full_steps(length, width)
        return width * steps if steps else self.growth ** max(length - 2 - self.solver.ball.depth, 0)

    def observe(self, result: Result) -> None:
        if result.task.max_length is not None:
            self.work += self.expansions(result.task.max_length + 1, result.task.width)
        else:
            self.work += result.expanded
        self.seconds += result.seconds

    def seconds_for(self, lengths: list[int], width: int) -> float:
        values, counts = np.unique(lengths, return_counts=True)
        work = sum(count * self.expansions(length, width) for length, count in zip(values, counts, strict=True))
        return work * self.seconds / self.work

    def width_for(self, lengths: list[int], seconds: float) -> int:
        """The widest beam with which every one of these paths can be challenged in the time."""
        low, high = 1.0, float(self.solver.widest())
        for _ in range(12):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if self.seconds_for(lengths, int(middle)) <= seconds else (low, middle)
        return int(low)


def first_width(solver: Solver, state_count: int, seconds: float) -> int:
    affordable = FIRST_PASS_SHARE * seconds * solver.threads / PRIOR_SECONDS_PER_STATE
    return int(np.clip(affordable / (state_count * 2 * solver.patience), 32, 1 << 14))


def fill_budget(
    solver: Solver,
    states: Mapping[int, np.ndarray],
    lengths: Mapping[int, int],
    deadline: float,
    max_length: int | None = None,
) -> Iterator[Result]:
    """A narrow pass gives every state a path. One wide pass, the longest paths first, spends the rest of the time.

    `lengths` are those of the paths already found.
    """
    pace, lengths = Pace(solver), dict(lengths)
    narrow = first_width(solver, len(states), deadline - time.monotonic())
    unsolved = [Task(id, state, narrow, max_length) for id, state in states.items() if id not in lengths]
    for result in solver.solve_all(unsolved, deadline=deadline):
        pace.observe(result)
        if result.moves is not None:
            lengths[result.task.id] = len(result.moves)
        yield result

    waiting = [id for id in states if id not in lengths or pace.full_steps(lengths[id], narrow) > 0]
    bounds = {id: lengths.get(id, max_length or 3 * solver.patience) for id in waiting}
    waiting.sort(key=bounds.__getitem__)

    def width() -> int:
        return pace.width_for([bounds[id] for id in waiting], MARGIN * (deadline - time.monotonic()))

    def tasks() -> Iterator[Task]:
        planned, replan_at = 0, len(waiting)
        while waiting:
            if len(waiting) <= replan_at:
                planned, replan_at = width(), int(0.95 * len(waiting))
            id = waiting.pop()
            yield Task(id, states[id], planned, lengths[id] - 1 if id in lengths else max_length)

    if waiting:
        for result in solver.solve_all(
            tasks(), side_by_side=solver.side_by_side(width(), len(waiting)), deadline=deadline
        ):
            pace.observe(result)
            yield result
