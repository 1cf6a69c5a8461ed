"""Everything that the views show, read from the workspace once and only when asked for."""

import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pipelines.errors import InputError
from state import wording
from state.comparisons import KIND, Comparison, read_comparisons
from state.conditions import changes
from state.families import Family, rank_ideas, read_families
from state.ideas import Idea, read_ideas
from state.job_records import Job, list_jobs
from state.runs import Run, list_runs
from state.submissions import Submission, list_submissions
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


@dataclass
class Problem:
    name: str
    runs: list[Run] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    tracks: list[Track] = field(default_factory=list)


@dataclass(frozen=True)
class Research:
    workspace: Workspace

    @cached_property
    def by_id(self) -> dict[str, Run]:
        return {run.id: run for run in list_runs(self.workspace)}

    @cached_property
    def runs(self) -> list[Run]:
        """Oldest first, without the comparisons."""
        return [run for run in self.by_id.values() if run.kind != KIND]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return read_comparisons(self.by_id.values())

    @cached_property
    def ideas(self) -> dict[str, Idea]:
        return read_ideas(self.workspace)

    @cached_property
    def families(self) -> dict[str, Family]:
        return read_families(self.workspace, self.ideas, self.runs, self.comparisons)

    @cached_property
    def jobs(self) -> list[Job]:
        return list_jobs(self.workspace)

    @cached_property
    def submissions(self) -> list[Submission]:
        return list_submissions(self.workspace)

    @cached_property
    def puzzles(self) -> list[str]:
        if not self.workspace.puzzles.is_dir():
            return []
        from state.puzzles import puzzle_names

        return puzzle_names(self.workspace)

    @cached_property
    def problems(self) -> list[Problem]:
        """Puzzles first, then the most recently worked on."""
        problems = {name: Problem(name) for name in {*self.puzzles, *(run.problem for run in self.by_id.values())}}
        for run in self.runs:
            problems[run.problem].runs.append(run)
        for comparison in self.comparisons:
            problems.setdefault(comparison.problem, Problem(comparison.problem)).comparisons.append(comparison)
        for problem in problems.values():
            problem.tracks = self._held(problem) or _summarised(problem.runs)
        ordered = sorted(problems.values(), key=lambda problem: problem.name)
        ordered.sort(key=lambda problem: problem.runs[-1].record["created"] if problem.runs else "", reverse=True)
        puzzles = {*self.puzzles, *(run.problem for run in self.runs if "fingerprint" in run.record)}
        return sorted(ordered, key=lambda problem: problem.name not in puzzles)

    @cached_property
    def study(self) -> str:
        """That of the latest run: `puzzles`, or a group of commands such as `grid`."""
        words = self.runs[-1].kind.split() if self.runs else []
        return words[0] if len(words) > 1 else "puzzles"

    def next_ideas(self, study: str | None = None) -> list[Idea]:
        """Of one study, since a gain of 1% means something else in each."""
        ideas = [idea for idea in self.ideas.values() if idea.study in ("", study or self.study)]
        return rank_ideas(ideas, self.families)

    def what_changed(self, run: Run, baseline: Run | None) -> str:
        """The idea, and the settings that differ from those of a baseline of the same kind."""
        if run.kind == "merge":
            return f"{run.record.get('origin', 'own')} paths imported"
        differing = changes(baseline, run, self.by_id) if baseline and baseline.kind == run.kind else {}
        return ": ".join(filter(None, [run.idea, wording.changed(differing) if differing else run.kind]))

    def history(self, track: Track) -> list[tuple[Milestone, str]]:
        """Each milestone, with what changed since the last one of its kind."""
        latest: dict[str, Run] = {}
        rows = []
        for milestone in track.milestones:
            if run := milestone.run:
                rows.append((milestone, self.what_changed(run, latest.get(run.kind))))
                latest[run.kind] = run
            else:
                rows.append((milestone, "the competition's sample, simplified"))
        return rows

    def _held(self, problem: Problem) -> list[Track]:
        if problem.name not in self.puzzles:
            return []
        from state.best_paths import Tally, best_paths, score_history
        from state.puzzles import load_puzzle

        try:
            steps = score_history(self.workspace, problem.name)
            start = steps[0].before if steps else Tally.of(best_paths(self.workspace, problem.name).values())
            states = len(load_puzzle(self.workspace, problem.name).states)
        except (InputError, OSError) as error:
            warnings.warn(f"leaving out the paths of {problem.name}: {error}", stacklevel=1)
            return []
        milestones = [Milestone(None, start.total, start.total, start.solved, start.solved)] if start.solved else []
        for step in steps:
            if (step.after, step.own_after) != (step.before, step.own_before):
                # A run whose status is damaged still holds verified paths.
                run = self.by_id.get(step.run) or _unreadable(self.workspace, step.run, step.created)
                best, own = step.after, step.own_after
                milestones.append(Milestone(run, best.total, own.total, best.solved, own.solved))
        return [Track("total moves", milestones, states)] if milestones else []


def _summarised(runs: list[Run]) -> list[Track]:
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
