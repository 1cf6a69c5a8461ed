"""`rl compare`."""

import dataclasses
from typing import Annotated, Literal

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, say
from state import wording
from state.comparisons import Comparison, record_comparison
from state.families import PATIENCE, refusal
from state.ideas import find_idea
from state.pairing import Question, compare, sides_of
from state.runs import Run, find_run
from state.views import refresh_views
from state.views.research import Research
from state.workspace import Workspace

app = typer.Typer()

MetricOption = Annotated[
    str | None, typer.Option(help="Compare this figure of the runs' summaries, such as seconds, across seeds.")
]
GoalOption = Annotated[Literal["min", "max"] | None, typer.Option(help="Which way --metric is better; by default min.")]
MarginOption = Annotated[
    float, typer.Option(min=0, help="Differences below this percentage of the baseline count as no difference.")
]


@app.command("compare")
def compare_runs(
    baseline: Annotated[str, typer.Argument(metavar="BASELINE", help="A run's id, or its last characters.")],
    run: Annotated[str, typer.Argument(metavar="RUN", help="The run that the verdict is about.")],
    idea: Annotated[str | None, typer.Option(help="The idea that this tests; by default that of RUN.")] = None,
    metric: MetricOption = None,
    goal: GoalOption = None,
    margin: MarginOption = 100 * Question.margin,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test whether RUN is better than BASELINE, and record the verdict.

    Runs that hold paths are paired by state. Any other run brings along the runs that differ from it only in their
    seed, and the two groups are paired by seed.
    """
    research = Research(Workspace.open(workspace))
    first, second = (find_run(research.workspace, name) for name in (baseline, run))
    tested = find_idea(research.ideas, idea).name if idea else _idea_of(second, first, research)
    question = Question(metric, goal, margin / 100)
    comparison = compare(*sides_of(first, second, research.by_id, question), research.by_id, question)
    comparison = credited(comparison, tested, research)
    emit(comparison.document(), describe(comparison), as_json)
    if "running" in (first.state, second.state):
        say("Not recorded, because a run is still going.")
    else:
        record([comparison], research)


def credited(comparison: Comparison, idea: str, research: Research, sweep: str = "") -> Comparison:
    family = research.ideas[idea].family if idea in research.ideas else ""
    return dataclasses.replace(comparison, idea=idea, family=family, sweep=sweep)


def record(comparisons: list[Comparison], research: Research) -> None:
    """Stores the comparisons of one experiment, and says how its family now stands."""
    for comparison in comparisons:
        record_comparison(research.workspace, comparison, research.comparisons)
    families = refresh_views(research.workspace).families
    family = families.get(comparisons[0].family)
    if family and family.closed:
        say(refusal(family, families))
    elif family and family.strikes:
        say(f"The family {family.name} has had {len(family.strikes)} of its {PATIENCE} comparisons without a gain.")


def describe(comparison: Comparison) -> str:
    first, second = (wording.side_name(side.runs) for side in (comparison.first, comparison.second))
    return "\n".join(
        [
            f"{comparison.verdict}: {comparison.reason}",
            f"  runs      {first} → {second}",
            f"  changed   {wording.changed(comparison.changes)}",
            f"  result    {wording.difference(comparison)}",
            f"  evidence  {wording.evidence(comparison)}",
            f"  scope     {wording.scope(comparison)}",
            *comparison.notes,
        ]
    )


def _idea_of(run: Run, baseline: Run, research: Research) -> str:
    """A solve that names no idea tests the one that its model was trained under, if the baseline has another model."""
    model = run.record.get("model")
    training = research.by_id.get(str(model)) if model != baseline.record.get("model") else None
    return run.idea or (training.idea if training else "")
