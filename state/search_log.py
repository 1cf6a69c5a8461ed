"""Keeps a search run's paths, summary and progress in step, as results come in."""

import time
from typing import TYPE_CHECKING

from pipelines.cayley.competition import Competition
from state.recorder import Recorder
from state.runs import Run
from state.solutions import Solution, SolutionWriter, read_solutions
from state.widths import read_widths, record_width

if TYPE_CHECKING:
    from pipelines.cayley.task import Result, Task


class SearchLog:
    """`tried` are the ids with a finished search, failed or not; `solutions` and `lengths` hold each id's best."""

    def __init__(
        self, run: Recorder, competition: Competition, ids: list[int], resumed: Run | None, deadline: float | None
    ) -> None:
        """With a deadline, progress is measured in time instead of states."""
        self.run, self.writer, self.count = run, SolutionWriter(run, competition), len(ids)
        self.started, self.deadline = time.monotonic(), deadline
        earlier = read_solutions(resumed) if resumed else {}
        self.tried, self.widths = set(earlier), read_widths([resumed] if resumed else [])
        self.solutions: dict[int, Solution] = {id: one for id, one in earlier.items() if one.length is not None}
        self.lengths = {id: solution.length or 0 for id, solution in self.solutions.items()}
        self.total, self.classical = sum(self.lengths.values()), set[int]()
        self.seconds_before = run.summary.get("search_seconds", 0.0)
        self.classical_before = run.summary.get("classical", 0)
        self.expanded = run.summary.get("expanded", 0)
        self._summarise()

    def add(self, result: "Result") -> None:
        id = result.task.id
        solution = self.writer.add(id, result.moves, result.seconds)
        self.tried.add(id)
        if result.task.max_length is None or id in self.lengths:  # a search cut short by --max-length proves little
            record_width(self.run, id, result.task.width)
        self.expanded += result.expanded
        if solution.length is not None and solution.length < self.lengths.get(id, solution.length + 1):
            self.total += solution.length - self.lengths.get(id, 0)
            self.solutions[id], self.lengths[id] = solution, solution.length
            (self.classical.add if result.classical else self.classical.discard)(id)
        self._summarise()

    def show_step(self, task: "Task", depth: int) -> None:
        self._show(f"; id {task.id} at depth {depth}")

    def _summarise(self) -> None:
        solved, seconds = len(self.lengths), self.seconds_before + time.monotonic() - self.started
        # A total over fewer states is not a better score.
        score = {"score": self.total, "goal": "min"} if solved == self.count else {}
        counts = {"solved": solved, "of": self.count, "total": self.total}
        effort = {"search_seconds": round(seconds, 3), "expanded": self.expanded}
        self.run.summary |= score | counts | effort | {"classical": self.classical_before + len(self.classical)}
        self._show()

    def _show(self, detail: str = "") -> None:
        note = f"{len(self.lengths):,} of {self.count:,} solved, total {self.total:,}{detail}"
        if self.deadline:
            self.run.progress(time.monotonic() - self.started, max(self.deadline - self.started, 1e-3), note)
        else:
            self.run.progress(len(self.tried), self.count, note)
