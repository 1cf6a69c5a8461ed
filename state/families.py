"""The plateau guard. A family of ideas that keeps failing to show a gain closes, until a person reopens it."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field

from pipelines.errors import InputError, RefusedError
from state import wording
from state.comparisons import KIND, Comparison, read_comparisons
from state.documents import read_document, write_document
from state.ideas import Idea, find_idea, read_ideas
from state.moments import Moment
from state.runs import Run, list_runs
from state.workspace import Workspace

PATIENCE = 3
REOPENINGS = "reopenings"


@dataclass
class Family:
    name: str
    comparisons: list[Comparison] = field(default_factory=list)
    strikes: list[Comparison] = field(default_factory=list)
    """One comparison for each experiment since the last gain or reopening."""
    seconds: float = 0.0
    reopened: str = ""

    @property
    def closed(self) -> bool:
        return len(self.strikes) >= PATIENCE

    @property
    def tried(self) -> bool:
        return bool(self.comparisons)

    @property
    def gain_percent(self) -> float:
        """A sweep, or a run that beat several baselines, counts once."""
        return sum({_credited(c): c.gain_percent for c in sorted(self.comparisons, key=_by_gain)}.values())

    @property
    def gain_per_hour(self) -> float:
        return self.gain_percent / max(self.seconds, 1) * 3600

    @property
    def state(self) -> str:
        if self.closed:
            return "closed"
        return f"open, {len(self.strikes)} of {PATIENCE} without a gain" if self.tried else "not tried"


def read_families(
    workspace: Workspace, ideas: dict[str, Idea], runs: Iterable[Run], comparisons: Iterable[Comparison]
) -> dict[str, Family]:
    """A comparison counts for the family that its idea had at the time, and for the one that it has now."""
    families = {idea.family: Family(idea.family) for idea in ideas.values()}
    for comparison in comparisons:
        now = ideas[comparison.idea].family if comparison.idea in ideas else ""
        for name in filter(None, dict.fromkeys([comparison.family, now])):
            families.setdefault(name, Family(name)).comparisons.append(comparison)
    for run in runs:
        if run.idea in ideas and run.kind != KIND:
            families[ideas[run.idea].family].seconds += run.seconds
    for name, created in _reopenings(workspace):
        if name in families:
            families[name].reopened = max(families[name].reopened, created)
    for family in families.values():
        family.strikes = _strikes(family)
    return families


def admit_idea(workspace: Workspace, name: str) -> str:
    """The idea's name as the catalogue spells it, if a run may test it."""
    ideas, runs = read_ideas(workspace), list_runs(workspace)
    idea = find_idea(ideas, name)
    families = read_families(workspace, ideas, runs, read_comparisons(runs))
    if closed := closed_family(idea, families):
        raise RefusedError(refusal(closed, families))
    return idea.name


def closed_family(idea: Idea, families: dict[str, Family]) -> Family | None:
    """Moving an idea to another family does not free it."""
    for family in families.values():
        if family.closed and (family.name == idea.family or any(c.idea == idea.name for c in family.comparisons)):
            return family
    return None


def refusal(closed: Family, families: dict[str, Family]) -> str:
    untried = [family.name for family in families.values() if not family.tried]
    return "\n".join(
        [
            f"The family {closed.name} is closed: {PATIENCE} comparisons in a row showed no confirmed gain.",
            *(f"  {strike.idea}: {wording.outcome(strike)}; {wording.scope(strike)}" for strike in closed.strikes),
            f"Families not yet tried: {', '.join(untried) or 'none; add one with `rl idea add`'}.",
            f"`rl idea next` ranks what is left. Only a person may run `rl idea reopen {closed.name}`.",
        ]
    )


def reopen(workspace: Workspace, family: str, reason: str) -> None:
    now = Moment()
    decision = {"family": family, "created": now.text, "reason": reason}
    write_document(workspace.root / REOPENINGS / f"{now.new_id()}.yaml", decision)


def rank_ideas(ideas: Iterable[Idea], families: dict[str, Family]) -> list[Idea]:
    """Open ideas: of families that have paid, by gain per hour; then of untried ones; then of those that have not.

    Expected gain breaks ties.
    """

    def promise(idea: Idea) -> tuple[float, int, int, float]:
        family = families[idea.family]
        tests = sum(comparison.idea == idea.name for comparison in family.comparisons)
        return -family.gain_per_hour, len(family.strikes), tests, -idea.expected_percent

    return sorted((idea for idea in ideas if idea.status == "open" and not closed_family(idea, families)), key=promise)


def _strikes(family: Family) -> list[Comparison]:
    """A sweep is one experiment. A run's gain clears the count once, however many baselines it is set against."""
    experiments: dict[object, list[Comparison]] = {}
    for place, comparison in enumerate(family.comparisons):
        experiments.setdefault(comparison.sweep or place, []).append(comparison)
    strikes: list[Comparison] = []
    credited: set[str] = set()
    for experiment in experiments.values():
        winners = {run for each in experiment if each.verdict == "better" for run in each.second.runs}
        if experiment[0].created > family.reopened and len(strikes) < PATIENCE:
            if not winners:
                strikes.append(experiment[0])
            elif winners - credited:
                strikes = []
        credited |= winners
    return strikes


def _credited(comparison: Comparison) -> str:
    return comparison.sweep or min(comparison.second.runs)


def _by_gain(comparison: Comparison) -> float:
    return comparison.gain_percent


def _reopenings(workspace: Workspace) -> Iterable[tuple[str, str]]:
    for path in (workspace.root / REOPENINGS).glob("[!.]*.yaml"):
        try:
            decision = read_document(path)
        except InputError as error:
            warnings.warn(f"skipping {error}", stacklevel=1)
        else:
            yield str(decision.get("family")), str(decision.get("created", ""))
