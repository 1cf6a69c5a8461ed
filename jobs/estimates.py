"""What a job will take in time, memory and money: from the workspace's own runs where it has any, else from priors."""

import math
import statistics
from dataclasses import dataclass
from functools import cached_property

from jobs.settings import JobSettings
from jobs.steps import Step
from jobs.targets import Target, load_targets
from pipelines.cayley.competition import select_ids
from pipelines.cayley.settings import AUTO_WIDTH, DEFAULT_WIDTH
from state.best_paths import best_paths
from state.job_records import list_jobs
from state.puzzles import load_puzzle
from state.records import SAMPLE
from state.runs import Run, list_runs
from state.workspace import Workspace

BASE_MEMORY_GB = 1.0
PRIOR_FULL_STEPS = 0.7
"""The share of a path's moves that cost a full beam: it starts narrow, and a table has the last moves."""
SHORTEST_MEASUREMENT_SECONDS = 1.0
MEASUREMENTS = 5


@dataclass(frozen=True)
class Estimate:
    shard_seconds: float
    """One shard's time on its machine."""
    seconds: float
    """Until the last shard has ended."""
    memory_gb: float
    cost: float
    complete: bool
    """If not, some step's time is unknown, and the figures are the least that it will take."""
    basis: str


class PuzzleFacts:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self.name, self.competition = workspace, name, load_puzzle(workspace, name)

    @cached_property
    def lengths(self) -> dict[int, float]:
        """The length of path that a search of each state should find, which is what its time goes with."""
        held = best_paths(self.workspace, self.name)
        found = [solution.length or 0 for solution in held.values() if solution.run != SAMPLE]
        # Half the stickers is near the mark for the 3×3×3, the picture cube, the 4×4×4 and the Megaminx.
        usual = statistics.median(found) if found else len(self.competition.puzzle.goal) / 2
        lengths = {state_id: min(solution.length or 0, usual) for state_id, solution in held.items()}
        return {state_id: max(lengths.get(state_id, usual), 1) for state_id in self.competition.states}

    def work(self, ids: str | None) -> dict[int, float]:
        return {state_id: self.lengths[state_id] for state_id in select_ids(ids, self.competition)}

    def beam_gb(self, width: int) -> float:
        """A state and its successor, a score and a key for each child, and a link back for each step."""
        moves, stickers = self.competition.puzzle.moves.shape
        return width * (stickers + 12 * moves + 4 * max(self.lengths.values())) / 2**30


class Forecaster:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._puzzles: dict[str, PuzzleFacts] = {}

    def puzzle(self, name: str) -> PuzzleFacts:
        if name not in self._puzzles:
            self._puzzles[name] = PuzzleFacts(self.workspace, name)
        return self._puzzles[name]

    def estimate(self, steps: list[Step], target: Target, shards: int) -> Estimate:
        timed = [self._time(step, target, shards) for step in steps]
        shard_seconds = target.startup + sum(seconds or 0 for seconds, _ in timed)
        widths = [(step, step.options["width"]) for step in steps if step.options.get("width") and step.puzzle]
        beams = [self.puzzle(step.puzzle).beam_gb(width) for step, width in widths]
        return Estimate(
            shard_seconds=shard_seconds,
            seconds=shard_seconds * math.ceil(shards / (target.at_once or shards)),
            memory_gb=BASE_MEMORY_GB + max(beams, default=0),
            cost=shards * shard_seconds / 3600 * target.price,
            complete=all(seconds is not None for seconds, _ in timed),
            basis="; ".join(dict.fromkeys(basis for _, basis in timed)),
        )

    def _time(self, step: Step, target: Target, shards: int) -> tuple[float | None, str]:
        budget, width = step.options.get("budget"), step.options.get("width")
        if step.kind == "solve" and width != AUTO_WIDTH and (width or not budget):
            work = self.puzzle(step.puzzle).work(step.options.get("ids"))
            beams = 1 if step.options.get("pool", True) else step.options["frames"]
            pace, basis = self._pace(step.puzzle, target)
            seconds = pace * (width or DEFAULT_WIDTH) * beams * sum(work.values()) / shards
            if not budget or seconds < budget:
                return seconds, basis
        if isinstance(budget, int | float) and not step.options.get("steps"):
            return budget, "the budget"
        return None, f"nothing says how long {step.kind or 'a script'} takes"

    def _pace(self, puzzle: str, target: Target) -> tuple[float, str]:
        """Seconds for each unit of width and each move of the path found."""
        solves = [(run, ran_on) for run, ran_on in self._solves if run.problem == puzzle]
        alike = [(run, ran_on) for run, ran_on in solves if _same_machine(ran_on, target)]
        if not (used := (alike or solves)[-MEASUREMENTS:]):
            return PRIOR_FULL_STEPS / target.speed, f"a prior of {target.speed:,.0f} states a second, not a measurement"
        speed = statistics.median(
            run.summary["expanded"] / run.summary["search_seconds"] * (1 if alike else target.speed / ran_on.speed)
            for run, ran_on in used
        )
        full_steps = statistics.median(map(_full_steps, (run for run, _ in used)))
        source = f"measured on {target.name}" if alike else f"measured on {used[-1][1].name} and scaled by a prior"
        return full_steps / speed, f"{speed:,.0f} states a second, {source}"

    @cached_property
    def _solves(self) -> list[tuple[Run, Target]]:
        """Each search long enough to measure, and where it ran. Another workspace's job ran we know not where."""
        places = {job.id: Target(**job.target) for job in list_jobs(self.workspace)}
        places[""] = load_targets(JobSettings.of(self.workspace))["local"]
        return [
            (run, places[job])
            for run in list_runs(self.workspace)
            if run.kind == "solve" and (job := run.record.get("job", "")) in places
            if run.summary.get("expanded") and run.summary.get("search_seconds", 0) >= SHORTEST_MEASUREMENT_SECONDS
        ]


def _same_machine(first: Target, second: Target) -> bool:
    return (first.provider, first.machine) == (second.provider, second.machine)


def _full_steps(run: Run) -> float:
    settings, total = run.record["settings"], run.summary.get("total")
    width = settings.get("width")
    if width is None and not settings.get("budget"):
        width = DEFAULT_WIDTH
    if not (total and width and settings.get("pool", True)):
        return PRIOR_FULL_STEPS
    return min(run.summary["expanded"] / (total * width), 1.0)
