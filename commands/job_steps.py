"""Reads a job's `rl` commands as they will be read when they run, so that a typing error costs no machine."""

import dataclasses
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperGroup

from commands.main import COMMANDS, load_command
from jobs.settings import JobSettings
from jobs.steps import Step, join_chain, split_chain
from pipelines.errors import InputError
from state.puzzles import puzzle_names
from state.workspace import Workspace

PUZZLE = "{puzzle}"


def read_steps(workspace: Workspace, typed: Sequence[str], puzzle: str | None) -> list[Step]:
    """With nothing typed, the workspace's default job."""
    default = JobSettings.of(workspace).default_job
    chain = split_chain(typed or ([default] if isinstance(default, str) else default), COMMANDS)
    if any(PUZZLE in words for words in chain):
        names = [puzzle] if puzzle else puzzle_names(workspace)
        if len(names) != 1:
            advice = f"choose from {', '.join(names)} with --puzzle" if names else "add one with `rl puzzle add`"
            raise InputError(f"the job needs a puzzle; {advice}")
        chain = [[names[0] if word == PUZZLE else word for word in words] for words in chain]
    return [_read_command(words) if words[0] == "rl" else _read_script(words) for words in chain]


def _read_script(words: list[str]) -> Step:
    program, first = words[0], "".join(words[1:2])
    if program != "python" and not shutil.which(program):
        raise InputError(f"{program!r} is neither an `rl` command nor a program here; bash -c '...' runs anything")
    if program in ("python", "bash") and first.endswith((".py", ".sh")) and not Path(first).is_file():
        raise InputError(f"there is no script {first}")
    return Step(words)


def _read_command(words: list[str]) -> Step:
    if len(words) < 2 or words[1] not in COMMANDS:
        raise InputError(f"`{join_chain([words])}` is not a command; choose from {', '.join(COMMANDS)}")
    if any(word.partition("=")[0] in ("--workspace", "--help") for word in words):
        raise InputError("a job's commands take neither --workspace nor --help; put --workspace before the --")
    command: Any = load_command(words[1])
    depth = 2
    if isinstance(command, TyperGroup):
        if len(words) < 3 or words[2] not in command.commands:
            raise InputError(f"`rl {words[1]}` needs one of {', '.join(command.commands)}")
        command, depth = command.commands[words[2]], 3
    kind = " ".join(words[1:depth])
    try:
        options = command.make_context(f"rl {kind}", words[depth:]).params
    except typer.TyperException as error:
        raise InputError(f"in `{join_chain([words])}`: {error.format_message()}") from error
    if settings_class := getattr(command.callback, "settings_class", None):
        settings_class(**{field.name: options[field.name] for field in dataclasses.fields(settings_class)})
    return Step(words, kind, options)
