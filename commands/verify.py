"""`rl verify`."""

from pathlib import Path
from typing import Annotated

import typer

from commands.options import JsonOption, PuzzleArgument, WorkspaceOption
from commands.output import emit, say
from pipelines.cayley.submission import check_submission
from pipelines.tables import TextFile
from state.puzzles import load_puzzle
from state.workspace import Workspace

MAX_OBJECTIONS_SHOWN = 10

app = typer.Typer()


@app.command()
def verify(
    puzzle: PuzzleArgument,
    file: Annotated[Path, typer.Argument(help="A table with the columns initial_state_id and path.")],
    partial: Annotated[bool, typer.Option("--partial", help="Accept a file that lacks some ids.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replay a submission. It passes with exactly the test set's ids, each with a path that reaches the goal."""
    competition = load_puzzle(Workspace.open(workspace), puzzle)
    verdict = check_submission(competition, TextFile.read(file))
    objections, valid, of = verdict.objections(partial=partial), len(verdict.paths), len(competition.states)
    for objection in objections[:MAX_OBJECTIONS_SHOWN]:
        say(objection)
    if more := objections[MAX_OBJECTIONS_SHOWN:]:
        say(f"and {len(more):,} more; --json lists them all")
    if verdict.rows and verdict.missing and objections and not verdict.faults:
        say("Use --partial to check a file that is meant to hold only some ids.")
    text = f"{'Refused' if objections else 'Valid'}: {valid:,} of {verdict.rows:,} rows solve their state"
    text += f", {valid:,} of {of:,} states" if valid != of else ""
    text += f"; total {verdict.total:,}, mean {verdict.total / valid:.2f}" if valid else ""
    value = {"rows": verdict.rows, "valid": valid, "total": verdict.total, "of": of, "objections": objections}
    emit(value, text, as_json)
    if objections:
        raise typer.Exit(1)
