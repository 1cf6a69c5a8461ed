"""Reading an `rl` command without running it, so that a job or a sweep finds a typing error before any work."""

import dataclasses
import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

import typer
from typer.core import TyperGroup

from commands.main import COMMANDS, load_command
from pipelines.errors import InputError


class Parsed(NamedTuple):
    kind: str
    """Such as `solve` or `grid search`."""
    context: Any
    """Typer's, with the `command` and its `params`."""


def parse(words: Sequence[str], parent: typer.Context | None = None) -> Parsed:
    """`words` follow `rl`. Every option is checked, and so are the settings that they make."""
    line = shlex.join(["rl", *words])
    if not words or words[0] not in COMMANDS:
        raise InputError(f"`{line}` is not a command; choose from {', '.join(COMMANDS)}")
    command, depth = load_command(words[0]), 1
    if isinstance(command, TyperGroup):
        if len(words) < 2 or words[1] not in command.commands:
            raise InputError(f"`rl {words[0]}` needs one of {', '.join(command.commands)}")
        command, depth = command.commands[words[1]], 2
    kind = " ".join(words[:depth])
    try:
        context = command.make_context(f"rl {kind}", list(words[depth:]), parent=parent)
    except typer.TyperException as error:
        raise InputError(f"in `{line}`: {error.format_message()}") from error
    if settings := settings_class(command):
        settings(**{field.name: context.params[field.name] for field in dataclasses.fields(settings)})
    return Parsed(kind, context)


def settings_class(command: Any) -> Any:
    """None unless the command makes a run."""
    return getattr(command.callback, "settings_class", None)
