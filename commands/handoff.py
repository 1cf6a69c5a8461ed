"""`rl handoff`."""

from contextlib import suppress
from typing import Annotated, Any

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit
from pipelines.errors import InputError
from state import markdown, shared_files
from state.seen import finished_unseen, mark_seen
from state.shared_files import HANDOFF, Marked
from state.views import handoff as view
from state.views import refresh_views
from state.views.research import Research
from state.workspace import Workspace

app = typer.Typer()

MOST_CHARACTERS = 9000
"""Claude Code puts at most 10,000 characters of a hook's output into context. Warnings need room too."""
ROOM_FOR_NOTES = 2000


@app.command()
def handoff(
    note: Annotated[str | None, typer.Option(help="Add this line to the notes at the end of HANDOFF.md.")] = None,
    seen: Annotated[bool, typer.Option("--seen", help="Take the finished jobs off the list of those unseen.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring the three Markdown files up to date, and say where the research stands."""
    opened = Workspace.open(workspace)
    for job in Research(opened).jobs if seen else []:
        mark_seen(job)
    research = refresh_views(opened)
    if note:
        shared_files.append(opened, HANDOFF, [f"- {markdown.text(note)}"])
    notes = _notes(opened)
    if note and not as_json:
        emit(None, f"Noted in {HANDOFF}.", as_json)
    else:
        emit(_value(research, notes), _briefing("\n".join(view.render(research)), notes), as_json)


def _notes(workspace: Workspace) -> str:
    """What people wrote in the file; all of it, if the markers are broken."""
    path = workspace.root / HANDOFF
    content = shared_files.read(path) if path.exists() else ""
    with suppress(InputError):
        marked = Marked.parse(content, HANDOFF)
        content = marked.above + marked.below
    return "\n".join(content.lstrip("\ufeff").splitlines()).removeprefix("# Handoff").strip()


def _briefing(generated: str, notes: str) -> str:
    if len(generated) > MOST_CHARACTERS - min(len(notes), ROOM_FOR_NOTES):
        generated = generated[: MOST_CHARACTERS - ROOM_FOR_NOTES].rpartition("\n")[0] + f"\n(more in {HANDOFF})\n"
    if len(notes) > (room := MOST_CHARACTERS - len(generated)):
        notes = f"## Notes\n\n(Only the last part. Read the rest in {HANDOFF}, and prune it.)\n…{notes[-room:]}"
    return f"# Handoff\n\n{generated}\n{notes}"


def _value(research: Research, notes: str) -> dict[str, Any]:
    return {
        "best": [
            {
                "problem": problem.name,
                "measure": track.label,
                "score": track.best.score,
                "own": track.best.score if track.states is None else track.best.own,
                "solved": track.best.solved,
                "own_solved": track.best.own_solved,
                "of": track.states,
            }
            for problem in research.problems
            for track in problem.tracks
        ],
        "running_runs": [run.id for run in research.runs if run.state == "running"],
        "running_jobs": [job.id for job in research.jobs if job.is_active],
        "unseen_jobs": [job.id for job in research.jobs if finished_unseen(job)],
        "closed_families": [family.name for family in research.families.values() if family.closed],
        "next_ideas": [idea.name for idea in research.next_ideas()],
        "notes": notes,
    }
