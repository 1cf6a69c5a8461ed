"""Options that many commands share."""

from pathlib import Path
from typing import Annotated

import typer

WorkspaceOption = Annotated[
    Path | None,
    typer.Option("--workspace", envvar="RL_WORKSPACE", help="The workspace; by default the nearest one above here."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
PuzzleArgument = Annotated[str, typer.Argument(metavar="PUZZLE", help="A name from `rl puzzle list`.")]
