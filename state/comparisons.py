"""Recorded comparisons. Each is a run of kind `compare`, so it is merged, collected and indexed as runs are."""

import dataclasses
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from state.conditions import Changes
from state.recorder import Recorder
from state.runs import Run
from state.workspace import Workspace

KIND = "compare"


@dataclass(frozen=True)
class Side:
    runs: list[str]
    tried: int
    """States or seeds, shared or not."""
    unsolved: int
    """Among the shared ones."""
    mean: float | None
    """Over those that both sides solved."""
    seconds: float
    """Spent on the shared ones."""


@dataclass(frozen=True)
class Comparison:
    """Differences are second minus first, and the verdict is about the second."""

    problem: str
    verdict: str
    reason: str
    mean_difference: float | None
    interval: list[float] | None
    confidence: float
    detectable: float | None
    metric: str
    goal: str
    unit: str
    pairs: int
    first: Side
    second: Side
    changes: Changes
    scope: dict[str, Any]
    notes: list[str]
    idea: str = ""
    family: str = ""
    sweep: str = ""
    created: str = ""

    def document(self) -> dict[str, Any]:
        """`created` is left out: it is that of the run which holds the rest."""
        return {name: value for name, value in dataclasses.asdict(self).items() if name != "created"}

    @property
    def gain_percent(self) -> float:
        """The confirmed gain: in the mean, or else in the share solved."""
        if self.verdict != "better":
            return 0.0
        gain = (self.mean_difference or 0) * (-1 if self.goal == "min" else 1)
        in_mean = gain / abs(self.first.mean) if self.first.mean else 0.0
        return 100 * max(in_mean, (self.first.unsolved - self.second.unsolved) / self.pairs)


def read_comparisons(runs: Iterable[Run]) -> list[Comparison]:
    comparisons = []
    for run in runs:
        if run.kind == KIND and run.state == "done":
            try:
                sides: dict[str, Any] = {name: Side(**run.summary[name]) for name in ("first", "second")}
                comparisons.append(Comparison(**(run.summary | sides | {"created": run.record["created"]})))
            except (TypeError, KeyError) as error:
                warnings.warn(f"skipping damaged comparison {run.id}: {error}", stacklevel=1)
    return comparisons


def record_comparison(workspace: Workspace, comparison: Comparison, earlier: Iterable[Comparison]) -> None:
    """Looking at the same evidence again records nothing, so it neither counts against a family nor saves one."""
    if any(_evidence(other) == _evidence(comparison) for other in earlier):
        return
    command = [KIND, comparison.first.runs[0], comparison.second.runs[0]]
    with Recorder.create(workspace, KIND, comparison.problem, command=command, idea=comparison.idea or None) as run:
        run.summary = comparison.document()


def _evidence(comparison: Comparison) -> object:
    sides = [(sorted(side.runs), side.tried) for side in (comparison.first, comparison.second)]
    return sides, comparison.metric, comparison.idea
