"""`rl puzzle add`, `info` and `list`."""

import sys
import tempfile
import warnings
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

from commands.options import JsonOption, PuzzleArgument, WorkspaceOption
from commands.output import emit, say
from pipelines.cayley.competition import Competition
from pipelines.errors import InputError
from state.best_paths import Tally, best_paths
from state.puzzles import add_builtin, add_puzzle, check_name, kaggle_slug, load_puzzle, puzzle_names
from state.workspace import Workspace

BUILTIN_STATES = 100
LAYER_STATES = 1_000_000
MAX_NAMES_SHOWN = 36

app = typer.Typer(no_args_is_help=True)


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="What the workspace will call the puzzle.")],
    source: Annotated[
        Path | None, typer.Option("--from", metavar="DIR|ZIP", help="Holds puzzle_info.json and test.csv.")
    ] = None,
    kaggle: Annotated[
        str | None, typer.Option(metavar="SLUG", help="The Kaggle competition; downloaded unless --from is given.")
    ] = None,
    builtin: Annotated[bool, typer.Option("--builtin", help="The 3×3×3 cube, with random scrambles.")] = False,
    states: Annotated[
        int | None, typer.Option(min=1, max=100_000, help="How many --builtin scrambles.", show_default="100")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Seed of the --builtin scrambles.", show_default="0")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Overwrite a different puzzle of this name.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check a puzzle and its states, and copy them into the workspace."""
    if builtin == bool(source or kaggle):
        raise InputError("say where the puzzle comes from: either --from DIR|ZIP, --kaggle SLUG or --builtin")
    if not builtin and (states, seed) != (None, None):
        raise InputError("--states and --seed go with --builtin")
    check_name(name)
    opened = Workspace.open(workspace)
    if source:
        competition = add_puzzle(opened, name, source, kaggle, replace=replace)
    elif kaggle:
        from jobs.kaggle_competition import download_competition

        say(f"Downloading {kaggle} from Kaggle")
        with tempfile.TemporaryDirectory() as folder:
            competition = add_puzzle(opened, name, download_competition(kaggle, Path(folder)), kaggle, replace=replace)
    else:
        competition = add_builtin(opened, name, states or BUILTIN_STATES, seed or 0, replace=replace)
    facts = _sizes(name, competition) | _group(competition)
    emit(facts, f"Added {_headline(facts)}\nNext: rl solve {name}", as_json)


@app.command()
def info(puzzle: PuzzleArgument, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Show what follows from a puzzle's generators: pieces, group, symmetries and the first layers."""
    from pipelines.cayley.ball import Ball
    from pipelines.cayley.pieces import Pieces

    opened = Workspace.open(workspace)
    competition = load_puzzle(opened, puzzle)
    definition, pieces = competition.puzzle, Pieces.of(competition.puzzle)
    piece_sizes = Counter((pieces.layout[pieces.home] >= 0).sum(axis=1).tolist())
    facts = _sizes(puzzle, competition) | _group(competition) | _held(opened, puzzle)
    facts |= {
        "colours": len(np.unique(definition.goal)),
        "names": definition.names,
        "without_inverse": int((definition.inverse < 0).sum()),
        "pieces": pieces.count,
        "piece_sizes": dict(sorted(piece_sizes.items())),
        "layers": Ball.build(pieces, LAYER_STATES).layers,
        "fingerprint": definition.fingerprint,
        "kaggle": kaggle_slug(opened, puzzle),
    }
    names = " ".join(definition.names[:MAX_NAMES_SHOWN]) + (" ..." if definition.names[MAX_NAMES_SHOWN:] else "")
    lines = {
        "colours": facts["colours"],
        "moves": names,
        "no inverse": facts["without_inverse"] and f"{facts['without_inverse']} of the moves",
        "pieces": ", ".join(f"{count} of size {size}" for size, count in facts["piece_sizes"].items()),
        "group order": f"{facts['order']:,}" if facts["order"] < 10**30 else f"{Decimal(facts['order']):.4e}",
        "symmetries": f"{facts['symmetries']:,}",
        "layers": "  ".join(f"{layer:,}" for layer in facts["layers"]),
        "best paths": _held_text(facts),
        "fingerprint": facts["fingerprint"],
        "kaggle": facts["kaggle"],
    }
    details = [f"  {label:<12} {value}" for label, value in lines.items() if value]
    emit(facts, "\n".join([_headline(facts), *details]), as_json)


@app.command("list")
def list_puzzles(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List the puzzles, with the best total held for each."""
    opened, puzzles = Workspace.open(workspace), []
    for name in puzzle_names(opened):
        try:
            puzzles.append(_sizes(name, load_puzzle(opened, name)) | _held(opened, name))
        except InputError as error:
            warnings.warn(f"skipping damaged puzzle {name}: {error}", stacklevel=1)
    lines = [f"{_headline(facts)}; {_held_text(facts)}" for facts in puzzles]
    emit(puzzles, "\n".join(lines) or "No puzzles yet. Try: rl puzzle add cube3 --builtin", as_json)


def _sizes(name: str, competition: Competition) -> dict[str, Any]:
    moves, stickers = competition.puzzle.moves.shape
    return {"name": name, "stickers": stickers, "moves": moves, "states": len(competition.states)}


def _group(competition: Competition) -> dict[str, Any]:
    from pipelines.cayley.group import group_order
    from pipelines.cayley.symmetries import find_symmetries

    sys.set_int_max_str_digits(0)  # the order of a group on 2,000 stickers has more digits than Python prints
    return {"order": group_order(competition.puzzle), "symmetries": find_symmetries(competition.puzzle).count}


def _held(workspace: Workspace, name: str) -> dict[str, Any]:
    return Tally.of(best_paths(workspace, name).values())._asdict()


def _headline(facts: dict[str, Any]) -> str:
    return "{name}: {stickers:,} stickers, {moves:,} moves, {states:,} states".format_map(facts)


def _held_text(facts: dict[str, Any]) -> str:
    return "{solved:,} solved, total {total:,}".format_map(facts) if facts["solved"] else "none solved"
