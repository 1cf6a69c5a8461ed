"""Everything that the views show, read from the workspace once and only when asked for."""

from dataclasses import dataclass, field
from functools import cached_property

from state import wording
from state.comparisons import KIND, Comparison, read_comparisons
from state.conditions import changes
from state.families import Family, rank_ideas, read_families
from state.ideas import Idea, read_ideas
from state.job_records import Job, list_jobs
from state.runs import Run, list_runs
from state.submissions import Submission, list_submissions
from state.views.tracks import Milestone, Track, tracks_of_paths, tracks_of_scores
from state.workspace import Workspace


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
            if problem.name in self.puzzles:
                problem.tracks = tracks_of_paths(self.workspace, problem.name, self.by_id)
            problem.tracks = problem.tracks or tracks_of_scores(problem.runs)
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
