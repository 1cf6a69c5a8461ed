"""`rl idea`."""

import sys
from typing import Annotated, Any, Literal

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit
from commands.tables import columns
from pipelines.errors import InputError, RefusedError
from state import families, shared_files, wording
from state.ideas import Idea, add_idea, find_idea, read_ideas, set_field, slug
from state.views import refresh_views
from state.views.research import Research
from state.workspace import Workspace

app = typer.Typer(no_args_is_help=True)

SHOWN = 10

IdeaArgument = Annotated[str, typer.Argument(metavar="IDEA", help="A short name, such as wider-beam.")]
FAMILY = typer.Option(help="Ideas that would fail for the same reason share a family.")
HYPOTHESIS = typer.Option(help="What should improve, and why.")
Source = Annotated[str | None, typer.Option(help="Where the idea comes from.")]
ExpectedGain = Annotated[str | None, typer.Option(help="A guess at the gain in score, such as 2%.")]
StudyName = Literal["puzzles", "grid", "cycles", "parity"]
Study = Annotated[StudyName | None, typer.Option(case_sensitive=False, help="The one study that it applies to.")]
Status = Annotated[
    Literal["open", "adopted", "dropped", "failed elsewhere"] | None,
    typer.Option(case_sensitive=False, help="Only open ideas are ranked."),
]
Try = Annotated[str | None, typer.Option("--try", help="A command that tests it.")]


@app.command()
def add(
    name: IdeaArgument,
    family: Annotated[str, FAMILY],
    hypothesis: Annotated[str, HYPOTHESIS],
    source: Source = None,
    expected_gain: ExpectedGain = None,
    study: Study = None,
    command: Try = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add an idea to IDEAS_CATALOG.md."""
    opened = Workspace.open(workspace)
    optional = _given({"source": source, "expected gain": expected_gain, "study": study, "try": command})
    add_idea(opened, name, {"family": slug(family), "hypothesis": hypothesis, "status": "open", **optional})
    _show(refresh_views(opened), name, as_json)


@app.command("set")
def set_fields(
    name: IdeaArgument,
    status: Status = None,
    note: Annotated[str | None, typer.Option(help="Add what was learned.")] = None,
    family: Annotated[str | None, FAMILY] = None,
    hypothesis: Annotated[str | None, HYPOTHESIS] = None,
    source: Source = None,
    expected_gain: ExpectedGain = None,
    study: Study = None,
    command: Try = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change an idea, leaving the rest of the file as it is."""
    opened = Workspace.open(workspace)
    if family is not None and not slug(family):
        raise InputError("the name of a family needs a letter or a digit")
    fields = _given({"family": family and slug(family), "hypothesis": hypothesis, "source": source, "study": study})
    fields |= _given({"expected gain": expected_gain, "try": command, "status": status, "note": note})
    if not fields:
        raise InputError("say what to change, such as --status adopted or --note TEXT")
    with shared_files.writing_lock(opened):
        find_idea(read_ideas(opened), name)
        for key, value in fields.items():
            set_field(opened, name, key, value)
    _show(refresh_views(opened), name, as_json)


@app.command()
def show(name: IdeaArgument, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Show an idea and its verdicts."""
    _show(Research(Workspace.open(workspace)), name, as_json)


@app.command("list")
def list_ideas(
    family: Annotated[str | None, typer.Option(help="Only this family.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List every idea, and how its family stands."""
    research = Research(Workspace.open(workspace))
    ideas = [idea for idea in research.ideas.values() if not family or idea.family == slug(family)]
    rows = [[idea.name, idea.status, idea.study, idea.family, research.families[idea.family].state] for idea in ideas]
    text = columns(["idea", "status", "study", "family", "the family is"], rows) if rows else "No ideas."
    emit([_value(research, idea) for idea in ideas], text, as_json)


@app.command("next")
def next_ideas(
    study: Annotated[
        StudyName | None, typer.Option(case_sensitive=False, help="By default that of the latest run.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help=f"Not just the first {SHOWN}.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Rank the open ideas: by their family's measured gain per hour, then untried families by expected gain."""
    research = Research(Workspace.open(workspace))
    ideas = research.next_ideas(study)[: None if everything else SHOWN]
    rows = [
        [idea.name, idea.family, _measured(research, idea), idea.fields.get("expected gain", ""), idea.hypothesis]
        for idea in ideas
    ]
    text = columns(["idea", "family", "measured", "expected", "hypothesis"], rows)
    emit([_value(research, idea) for idea in ideas], text if rows else "No open ideas; see `rl idea add`.", as_json)


@app.command()
def reopen(
    family: Annotated[str, typer.Argument(metavar="FAMILY")],
    reason: Annotated[str, typer.Option(help="What has changed, such as a larger budget.")],
    yes: Annotated[bool, typer.Option("--yes", help="A person has agreed; do not ask.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Reopen a closed family. This is a person's decision."""
    research, name = Research(Workspace.open(workspace)), slug(family)
    closed = [each.name for each in research.families.values() if each.closed]
    if name not in closed:
        raise InputError(f"{family!r} is not a closed family; closed: {', '.join(closed) or 'none'}")
    if not (yes or (sys.stdin.isatty() and typer.confirm(f"Reopen {name}?", err=True))):
        raise RefusedError(f"{name} stays closed. Only a person reopens a family: at a terminal, or by allowing --yes.")
    families.reopen(research.workspace, name, reason)
    refresh_views(research.workspace)
    emit({"family": name, "closed": False}, f"{name} is open for {families.PATIENCE} more comparisons.", as_json)


def _given(fields: dict[str, str | None]) -> dict[str, str]:
    return {key: value for key, value in fields.items() if value}


def _measured(research: Research, idea: Idea) -> str:
    family = research.families[idea.family]
    if family.gain_percent:
        return f"{wording.gain(family.gain_percent)} in {wording.duration(family.seconds)}"
    return "no gain" if family.tried else "not tried"


def _value(research: Research, idea: Idea) -> dict[str, Any]:
    family = research.families[idea.family]
    return {"idea": idea.name, **{key.replace(" ", "_"): value for key, value in idea.fields.items()}} | {
        "family": idea.family,
        "status": idea.status,
        "closed": families.closed_family(idea, research.families) is not None,
        "percent_per_hour": family.gain_per_hour if family.tried else None,
        "runs": [run.id for run in research.runs if run.idea == idea.name],
        "verdicts": [each.verdict for each in family.comparisons if each.idea == idea.name],
    }


def _show(research: Research, name: str, as_json: bool) -> None:
    idea = find_idea(research.ideas, name)
    family = research.families[idea.family]
    fields = idea.fields | {"family": f"{family.name} ({family.state})"}
    verdicts = [each for each in family.comparisons if each.idea == idea.name]
    lines = [
        *(f"  {key:14} {value}" for key, value in fields.items()),
        *(f"  {'verdict':14} {wording.outcome(each)}; {wording.scope(each)}" for each in verdicts),
    ]
    emit(_value(research, idea), "\n".join([idea.name, *lines]), as_json)
