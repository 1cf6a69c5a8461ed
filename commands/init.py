"""`rl init`."""

from pathlib import Path
from typing import Annotated

import typer

from commands.options import JsonOption
from commands.output import emit
from state.scaffold import create_workspace, starter_files

app = typer.Typer()

FIRST_STEPS = """Next, inside it:
  rl puzzle add cube3 --builtin    or --from a competition's folder or zip
  rl solve cube3 --ids 0-99
  rl handoff                       where things stand, and what to try"""


@app.command()
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Made if it is missing.")] = Path(),
    as_json: JsonOption = False,
) -> None:
    """Make a workspace, or add the files that one lacks. No file is overwritten."""
    kept = [name for name in starter_files() if (folder / name).exists()]
    workspace = create_workspace(folder)
    lines = [f"The workspace is {workspace.root}"]
    if kept:
        lines.append(f"Already there, and kept: {', '.join(kept)}")
    if b"@AGENTS.md" not in (workspace.root / "CLAUDE.md").read_bytes():
        lines.append("Add the line @AGENTS.md to your CLAUDE.md, so that Claude Code reads the workspace's rules.")
    emit({"workspace": workspace.root, "kept": kept}, "\n".join([*lines, FIRST_STEPS]), as_json)
