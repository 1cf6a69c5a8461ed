"""From what follows `rl jobs launch --` to steps, checked here so that a typing error costs no machine."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from commands.main import COMMANDS
from commands.parsing import parse
from jobs.settings import JobSettings
from jobs.steps import Step, split_chain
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
    if any(word.partition("=")[0] in ("--workspace", "--help") for word in words):
        raise InputError("a job's commands take neither --workspace nor --help; put --workspace before the --")
    kind, context = parse(words[1:])
    return Step(words, kind, context.params)
