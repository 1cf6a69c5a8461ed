"""`rl submit`."""

import dataclasses
from typing import Annotated

import typer

from commands.options import JsonOption, PuzzleArgument, WorkspaceOption
from commands.output import emit, say
from pipelines.errors import RefusedError
from pipelines.settings import duration
from state.submissions import Submission
from state.workspace import Workspace

app = typer.Typer()


@app.command()
def submit(
    puzzle: PuzzleArgument,
    message: Annotated[str, typer.Option("--message", "-m", help="Shown beside the submission on Kaggle.")] = "",
    competition: Annotated[
        str | None, typer.Option(metavar="SLUG", help="By default the one that the puzzle came from.")
    ] = None,
    wait: Annotated[str, typer.Option(metavar="DURATION", help="How long to wait for the score.")] = "10m",
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check the file and send nothing.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Send the best paths to Kaggle."""
    from jobs.submit import Submitter
    from state.views import refresh_views

    opened = Workspace.open(workspace)
    submitter = Submitter(opened, puzzle, say)
    if dry_run:
        draft = submitter.rehearse(message, competition)
        text = f"Would send total {draft.total:,} to {draft.competition or 'the competition that --competition names'}."
        emit({"total": draft.total, "score": None, "competition": draft.competition or None}, text, as_json)
        return
    try:
        sent = submitter.submit(message, competition, duration(wait))
    finally:
        refresh_views(opened)
    emit(dataclasses.asdict(sent), _describe(sent), as_json)
    if sent.state == "error":
        raise RefusedError(f"Kaggle could not score it: {sent.error}")
    if sent.disagrees:
        raise RefusedError(
            f"Kaggle's score is not our total. Check that {puzzle} has the files of {sent.competition}; "
            f"what was sent is in submissions/{sent.id}.csv"
        )


def _describe(sent: Submission) -> str:
    text = f"Sent total {sent.total:,} to {sent.competition}."
    if sent.state == "pending":
        return f"{text} It has no score yet; repeat the command to go on waiting."
    if sent.score is not None:
        text += f" Kaggle scored it {sent.score:,}."
    if sent.leader is not None:
        text += f" The leader has {sent.leader:,}."
    return text
