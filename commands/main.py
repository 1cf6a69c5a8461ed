"""The `rl` entry point. A command's module is imported only when that command runs."""

import importlib
import io
import signal
import sys
import warnings
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from commands.output import say
from commands.waiting import explaining_waits
from pipelines.errors import InputError, RefusedError

COMMANDS = {
    "demo": "Make a workspace, then solve and verify a hundred cubes.",
    "init": "Make a workspace.",
    "doctor": "Check devices and credentials.",
    "puzzle": "Add, list and describe puzzles.",
    "train": "Train a heuristic for a puzzle.",
    "solve": "Find short paths by beam search.",
    "polish": "Shorten the best paths held.",
    "campaign": "Train, solve and polish to the lowest total in a given time.",
    "verify": "Replay a submission.",
    "merge": "Import paths, and write the best ones held.",
    "submit": "Send the best paths to Kaggle.",
    "runs": "List runs, or show one.",
    "compare": "Test whether one run is better than another.",
    "ablate": "Sweep settings and seeds as one experiment.",
    "idea": "Keep the catalogue of ideas.",
    "handoff": "Say where the research stands.",
    "report": "Write the research record as one HTML page.",
    "jobs": "Run commands in the background, on Google Cloud or on Kaggle.",
    "grid": "Extremal point sets on a square grid.",
    "cycles": "Hamiltonian cycles on the three-dimensional torus.",
    "parity": "Sparse parity.",
}


def load_command(name: str) -> Any:
    """The command `name`, from the `app` in its module."""
    module_app = importlib.import_module(f"commands.{name}").app
    command = typer.main.get_command(module_app)
    command.name, command.help = name, command.help or COMMANDS[name]
    command.params = [parameter for parameter in command.params if not str(parameter.name).endswith("_completion")]
    return command


class LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        return TyperCommand(cmd_name, help=COMMANDS[cmd_name]) if cmd_name in COMMANDS else None

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        ctx.meta["command"] = list(args)
        return name, load_command(str(name)), rest

    def invoke(self, ctx: Any) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
                return super().invoke(ctx)
        except RefusedError as error:
            say(str(error))
            raise typer.Exit(1) from error
        except BrokenPipeError:
            raise
        except (InputError, OSError, MemoryError) as error:
            say(f"error: {_cause(error)}")
            raise typer.Exit(2) from error


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"not enough memory for this size. {error}".strip()
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    return str(error)


app = typer.Typer(cls=LazyGroup, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def describe() -> None:
    """A research workspace for hard combinatorial search."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a Windows console cannot show every character
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # a preempted machine stops as Ctrl-C does
    with explaining_waits():
        app(prog_name="rl")
