"""How the best score of a problem came down, or went up."""

import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from pipelines.errors import InputError
from state import wording
from state.runs import Run
from state.workspace import Workspace


class Milestone(NamedTuple):
    """A run that improved the score, and the score after it. With no run: the competition's sample."""

    run: Run | None
    score: float
    own: float | None = None
    solved: int | None = None
    own_solved: int | None = None


@dataclass(frozen=True)
class Track:
    """Scores that can be set side by side, and how their best improved."""

    label: str
    milestones: list[Milestone]
    states: int | None = None
    """The size of the test set, where the score is the total of the best paths held."""

    @property
    def best(self) -> Milestone:
        return self.milestones[-1]

    def describe(self, milestone: Milestone, *, own: bool = False) -> str:
        """A total means nothing without the number of states that it covers."""
        if self.states is None:
            return wording.figure(milestone.score)
        total, solved = (milestone.own, milestone.own_solved) if own else (milestone.score, milestone.solved)
        return wording.figure(total) + (f" ({solved:,} of {self.states:,} states)" if solved != self.states else "")


def tracks_of_paths(workspace: Workspace, puzzle: str, runs: Mapping[str, Run]) -> list[Track]:
    """The total of the best paths held, if there are any."""
    from state.best_paths import Tally, best_paths, score_history  # with NumPy, which other views do without
    from state.puzzles import load_puzzle

    try:
        steps = score_history(workspace, puzzle)
        start = steps[0].before if steps else Tally.of(best_paths(workspace, puzzle).values())
        states = len(load_puzzle(workspace, puzzle).states)
    except (InputError, OSError) as error:
        warnings.warn(f"leaving out the paths of {puzzle}: {error}", stacklevel=1)
        return []
    milestones = [Milestone(None, start.total, start.total, start.solved, start.solved)] if start.solved else []
    for step in steps:
        if (step.after, step.own_after) != (step.before, step.own_before):
            # A run whose status is damaged still holds verified paths.
            run = runs.get(step.run) or _unreadable(workspace, step.run, step.created)
            best, own = step.after, step.own_after
            milestones.append(Milestone(run, best.total, own.total, best.solved, own.solved))
    return [Track("total moves", milestones, states)] if milestones else []


def tracks_of_scores(runs: list[Run]) -> list[Track]:
    """The running best of the scores in the runs' summaries, for a problem that has no paths here to fold."""
    tracks: dict[str, list[Milestone]] = defaultdict(list)
    for run in runs:
        if run.score is None or run.kind == "train" or run.summary.get("solved") != run.summary.get("of"):
            continue
        if run.record.get("origin") == "community" or run.summary.get("own_after", run.score) != run.score:
            continue  # not our own score
        states = f", {wording.figure(run.summary['of'])} states" if "of" in run.summary else ""
        milestones = tracks[run.kind + states]
        sign = -1 if run.summary.get("goal") == "max" else 1
        if not milestones or sign * run.score < sign * milestones[-1].score:
            milestones.append(Milestone(run, run.score))
    return [Track(label, milestones) for label, milestones in tracks.items()]


def _unreadable(workspace: Workspace, run_id: str, created: str) -> Run:
    record = {"kind": "damaged run", "problem": "", "created": created, "command": [], "settings": {}}
    return Run(workspace.runs / run_id, record, {"state": "failed"})
