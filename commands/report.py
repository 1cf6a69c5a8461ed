"""`rl report`."""

from pathlib import Path
from typing import Annotated

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit
from commands.progress import showing_progress
from pipelines.errors import InputError
from pipelines.files import write_text
from state.views.research import Research
from state.workspace import Workspace

app = typer.Typer()


@app.command()
def report(
    out: Annotated[Path | None, typer.Option(help="By default report.html in the workspace.")] = None,
    problem: Annotated[list[str] | None, typer.Option(help="Only this puzzle or problem; may be repeated.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the research record as one self-contained HTML page."""
    from state.views.report import render

    research = Research(Workspace.open(workspace))
    path = out or research.workspace.root / "report.html"
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {path}: name a file that ends in .html")
    if unknown := set(problem or []) - {each.name for each in research.problems}:
        raise InputError(f"there are no runs on {min(unknown)!r}; `rl runs` lists them")
    with showing_progress("report") as display:
        write_text(path, render(research, problem, display))
    emit({"report": path}, f"Wrote {path}", as_json)
