"""What a job runs: `rl` commands and scripts, one after another."""

import os
import shlex
import sys
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from pipelines.errors import InputError

THEN = "&&"
MODEL_OPTIONS = ("model", "parent", "reranker")
SHELL_OPERATORS = {"|", "||", ";", "&", ">", ">>", "<", "2>&1"}


@dataclass(frozen=True)
class Step:
    """`words` begin with `rl`, `python` or another program. The other fields are for `rl` commands alone."""

    words: list[str]
    kind: str = ""
    """Such as `solve` or `grid search`."""
    options: dict[str, Any] = field(default_factory=dict)
    """Every option and argument as the command will see it, defaults included."""

    @property
    def puzzle(self) -> str:
        return self.options.get("puzzle") or ""

    @property
    def is_script(self) -> bool:
        return not self.kind


def split_chain(typed: Sequence[str], commands: Container[str]) -> list[list[str]]:
    """The words of each step in `train p && rl solve p && analyse.py`, given as words or as one quoted text."""
    words = _split(typed[0]) if len(typed) == 1 and not os.path.exists(typed[0]) else list(typed)  # noqa: PTH110
    if operators := SHELL_OPERATORS.intersection(words):
        raise InputError(f"a job has no shell for {min(operators)!r}; join steps with '{THEN}', or use bash -c '...'")
    chain = [list(step) for is_then, step in groupby(words, THEN.__eq__) if not is_then]
    if not chain:
        raise InputError("the job's command is empty")
    return [_with_program(step, commands) for step in chain]


def join_chain(chain: Sequence[Sequence[str]]) -> str:
    return f" {THEN} ".join(map(shlex.join, chain))


def without_options(words: Sequence[str], options: Mapping[str, int]) -> list[str]:
    """`options` says how many values each takes, 0 or 1."""
    kept, rest = list[str](), iter(words)
    for word in rest:
        if options.get(word):
            next(rest, None)
        elif word.partition("=")[0] not in options:
            kept.append(word)
    return kept


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text.replace("\\", "/") if os.name == "nt" else text)
    except ValueError as error:
        raise InputError(f"cannot read the command {text!r}: {error}") from error


def _with_program(words: list[str], commands: Container[str]) -> list[str]:
    if words[0] in commands:
        return ["rl", *words]
    if words[0] in ("python3", sys.executable):
        return ["python", *words[1:]]
    if words[0].endswith((".py", ".sh")):
        return ["python" if words[0].endswith(".py") else "bash", *words]
    return words
