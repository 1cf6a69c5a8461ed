"""`rl runs`."""

from typing import Annotated, Any

import typer
import yaml

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, say
from commands.tables import columns
from state import wording
from state.comparisons import KIND
from state.ideas import slug
from state.runs import Run, find_run, list_runs
from state.workspace import Workspace

app = typer.Typer()

SHOWN = 30


@app.command()
def runs(
    run: Annotated[str | None, typer.Argument(metavar="[RUN]", help="A run's id, or its last characters.")] = None,
    problem: Annotated[str | None, typer.Option(help="Only runs on this puzzle or problem.")] = None,
    kind: Annotated[str | None, typer.Option(help="Only this kind, such as solve. Comparisons are `compare`.")] = None,
    idea: Annotated[str | None, typer.Option(help="Only runs that tested this idea.")] = None,
    state: Annotated[str | None, typer.Option(help="Only running, done, failed or interrupted runs.")] = None,
    everything: Annotated[bool, typer.Option("--all", help=f"Not just the last {SHOWN}. --json implies it.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List runs, oldest first, or show all that is recorded of one."""
    opened = Workspace.open(workspace)
    if run:
        details = _details(find_run(opened, run))
        emit(details, yaml.safe_dump(details, sort_keys=False, allow_unicode=True, width=200).rstrip(), as_json)
        return
    wanted = {"problem": problem, "kind": kind, "idea": idea and slug(idea), "state": state}
    found = [
        each
        for each in list_runs(opened)
        if (kind or each.kind != KIND) and all(getattr(each, name) == value for name, value in wanted.items() if value)
    ]
    if as_json:
        emit([_brief(each) for each in found], "", as_json)
        return
    shown = found if everything else found[-SHOWN:]
    rows = [[each.id, each.problem, _result(each), wording.cost([each]), each.idea] for each in shown]
    emit(None, columns(["run", "problem", "result", "cost", "idea"], rows) if rows else "No runs.", as_json)
    if len(shown) < len(found):
        say(f"The last {len(shown)} of {len(found):,}; --all shows the rest.")


def _result(run: Run) -> str:
    return str(run.summary.get("verdict")) if run.kind == KIND else wording.result(run)


def _brief(run: Run) -> dict[str, Any]:
    names = {"run": run.id, "kind": run.kind, "problem": run.problem, "created": run.record["created"]}
    return names | {"state": run.state, "idea": run.idea or None, "seconds": run.seconds, "summary": run.summary}


def _details(run: Run) -> dict[str, Any]:
    status = {name: run.status[name] for name in ("error", "progress", "cost") if run.status.get(name)}
    record = {name: value for name, value in run.record.items() if name != "command"}
    return _brief(run) | status | {"command": wording.repeat_command(run)} | record | {"folder": str(run.folder)}
