"""python -m benchmarks.timings [commands] [python] [untuned] [--only NAME]..."""

import os
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.timings import calls, commands, untuned
from benchmarks.timings.inputs import make_inputs
from benchmarks.timings.library import library


class Part(StrEnum):
    commands = auto()
    python = auto()
    untuned = auto()


def show(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A Markdown table, each row as soon as it is measured."""
    started = time.monotonic()
    print("", "| " + " | ".join(header) + " |", "|---" * len(header) + "|", sep="\n", flush=True)
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
    print(f"That table took {time.monotonic() - started:.0f} s.", file=sys.stderr)


def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="By default all.")] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="A command's first word, a function of calls.py, or a puzzle.")
    ] = None,
    budget: Annotated[str, typer.Option(help="Of each `rl solve` that is set against cayleypy.")] = "8s",
) -> None:
    parts, only, graphs = parts or list(Part), only or [], library()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ.pop("RL_WORKSPACE", None)
        os.environ["RL_CACHE"] = str(folder / "tables")
        if parts != [Part.untuned]:
            blanks = make_inputs(folder, {name: graph.puzzle for name, graph in graphs.items()})
        if Part.commands in parts:
            show(commands.HEADER, commands.time_commands(folder, blanks, only))
        if Part.python in parts:
            show(calls.HEADER, calls.time_calls(folder, only))
        if Part.untuned in parts:
            chosen = {name: graph for name, graph in graphs.items() if not only or name in only}
            show(untuned.HEADER, untuned.compare(chosen, budget, folder / "untuned"))


if __name__ == "__main__":
    typer.run(main)
