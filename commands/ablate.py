"""`rl ablate`."""

import itertools
import shlex
from typing import Annotated

import typer

from commands import compare as comparing
from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, say
from commands.running import admitted
from commands.sweep import Sweep, new_name, with_options
from commands.tables import columns
from pipelines.errors import InputError
from state import wording
from state.comparisons import Comparison
from state.pairing import Question, compare
from state.runs import Run, list_runs
from state.views.research import Research
from state.workspace import Workspace

app = typer.Typer()

MOST_RUNS = 1000


@app.command()
def ablate(
    context: typer.Context,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The baseline, without `rl`.")],
    vary: Annotated[
        list[str], typer.Option(metavar="NAME=A,B", help="A setting and the values to try. Repeat it for others.")
    ],
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Runs of each variant. By default 1 for solve, else 5.")
    ] = None,
    grid: Annotated[bool, typer.Option("--grid", help="Try every combination, not one change at a time.")] = False,
    idea: Annotated[str | None, typer.Option(help="The idea that this sweep tests.")] = None,
    metric: comparing.MetricOption = None,
    goal: comparing.GoalOption = None,
    margin: comparing.MarginOption = 100 * Question.margin,
    resume: Annotated[str | None, typer.Option(metavar="SWEEP", help="Continue a sweep that was stopped.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a command as it stands and with settings changed, and compare each variant with that baseline.

    For example: rl ablate --idea wider-beam --vary width=2^12,2^14 -- solve cube3 --ids 0-99 --width 2^10
    """
    opened = Workspace.open(workspace)
    baseline = command[1:] if command[0] == "rl" else command
    if resume and not any(run.record.get("sweep") == resume for run in list_runs(opened)):
        raise InputError(f"there is no sweep {resume!r}")
    sweep = Sweep(context, opened, resume or new_name(context), admitted(opened, idea))
    variants = [[], *sweep.variants(baseline, vary, grid)]
    seeds = seeds or (1 if baseline[0] == "solve" and not metric else 5)
    if (planned := len(variants) * seeds) > MOST_RUNS:
        raise InputError(f"this sweep has {planned:,} runs, and the limit is {MOST_RUNS:,}")
    first_seed = sweep.parse(baseline).params["seed"]
    groups: list[list[Run]] = [[] for _ in variants]
    # Seed by seed, so that a machine that slows down slows all variants alike.
    for done, (seed, place) in enumerate(itertools.product(range(seeds), range(len(variants)))):
        words = with_options(baseline, [*variants[place], *(["--seed", str(first_seed + seed)] if seed else [])])
        say(f"Sweep {sweep.name}, run {done + 1} of {planned}: {shlex.join(words)}")
        groups[place].append(sweep.run(words, is_baseline=place == 0))

    research = Research(opened)
    # The variants share the 5%, or one in twenty that change nothing would be called a gain (Bonferroni).
    question = Question(metric, goal, margin / 100, Question.error_rate / (len(variants) - 1))
    comparisons = [
        comparing.credited(compare(groups[0], group, research.by_id, question), sweep.idea or "", research, sweep.name)
        for group in groups[1:]
    ]
    value = {"sweep": sweep.name, "comparisons": [each.document() for each in comparisons]}
    emit(value, _describe(comparisons), as_json)
    comparing.record(comparisons, research)


def _describe(comparisons: list[Comparison]) -> str:
    if len(comparisons) == 1:
        return comparing.describe(comparisons[0])
    rows = [
        [wording.changed(each.changes), each.verdict, wording.difference(each), wording.evidence(each)]
        for each in comparisons
    ]
    notes = [f"{wording.changed(each.changes)}: {note}" for each in comparisons for note in each.notes]
    return "\n".join([columns(["changed", "verdict", "result", "evidence"], rows), *notes])
