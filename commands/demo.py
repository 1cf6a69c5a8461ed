"""`rl demo`."""

from pathlib import Path
from typing import Annotated

import typer

from commands.options import JsonOption
from commands.output import emit, say
from commands.running import Request
from commands.solve import describe, run_search
from pipelines.cayley.settings import SolveSettings
from pipelines.cayley.submission import check_submission
from pipelines.errors import RefusedError
from pipelines.tables import TextFile
from state.models import SHIPPED
from state.puzzles import add_builtin
from state.scaffold import create_workspace

PUZZLE, CUBES, WIDTH = "demo-cube", 100, 4096

app = typer.Typer()


@app.command()
def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to make the workspace.")] = Path("demo"),
    as_json: JsonOption = False,
) -> None:
    """Make a workspace, then solve and verify a hundred scrambled cubes with the shipped model."""
    workspace = create_workspace(folder)
    competition = add_builtin(workspace, PUZZLE, CUBES, seed=0)
    say(f"Solving {CUBES} scrambled cubes.")
    command = ["solve", PUZZLE, "--model", SHIPPED, "--width", str(WIDTH), "--device", "cpu"]
    submission = folder / f"{PUZZLE}.csv"
    settings = SolveSettings(model=SHIPPED, width=WIDTH, device="cpu")  # a GPU would take longer to compile than this
    result = run_search(Request(workspace, settings, command), PUZZLE, submission)
    verdict = check_submission(competition, TextFile.read(submission))
    if not verdict.accepted:
        raise RefusedError(f"{submission}: {verdict.objections()[0]}")
    lines = [
        describe(result),
        f"Verified {submission}: all {len(verdict.paths)} paths solve their cube.",
        f"The write-up is {folder / 'EXPERIMENTS.md'}.",
        f"In {folder}, try `rl solve {PUZZLE} --width 2^16` for shorter paths.",
    ]
    found = {"workspace": str(workspace.root), "submission": str(submission), "valid": len(verdict.paths)}
    emit(result | found, "\n".join(lines), as_json)
