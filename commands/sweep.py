"""The variants of a command that `rl ablate` compares, and running each of them."""

import io
import itertools
import os
import secrets
import shlex
import zlib
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

import typer

from commands.output import say
from commands.parsing import parse, settings_class
from jobs.steps import without_options
from pipelines.errors import InputError, RefusedError
from state.runs import Run, list_runs
from state.workspace import Workspace

SET_BY_ABLATE = ("--idea", "--resume", "--workspace", "--json", "--out")
SWITCH_VALUES = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(["false", "no", "off", "0"], False)
BUILD_ON_THE_LAST = ("polish", "campaign", "merge")


@dataclass(frozen=True)
class Sweep:
    """Its runs share this process, so that imports and compilation are paid for once."""

    context: typer.Context
    workspace: Workspace
    name: str
    idea: str | None

    def parse(self, words: list[str]) -> Any:
        """The command's context, with every setting checked and nothing run."""
        parsed = parse([*words, "--workspace", str(self.workspace.root)], self.context).context
        if not settings_class(parsed.command):
            raise InputError(f"{shlex.join(words)!r} makes no run; sweep a command such as solve, train or grid search")
        return parsed

    def variants(self, baseline: list[str], vary: list[str], grid: bool) -> list[list[str]]:
        """The options that each adds to the baseline. Those that would repeat it, or each other, are left out."""
        if misplaced := [word for word in baseline if word.partition("=")[0] in SET_BY_ABLATE]:
            raise InputError(f"{misplaced[0]} cannot be part of the command that is swept; see `rl ablate --help`")
        if baseline and baseline[0] in BUILD_ON_THE_LAST:
            raise InputError(f"each {baseline[0]} starts from what the last one found, so a sweep would not be fair")
        parsed = self.parse(baseline)
        axes = [_axis(parsed.command, text) for text in vary]
        one_at_a_time = ((option,) for axis in axes for option in axis)
        combined = itertools.product(*([[], *axis] for axis in axes)) if grid else one_at_a_time
        variants, known = [], [parsed.params]
        for options in combined:
            words = [word for option in options for word in option]
            if (values := self.parse([*baseline, *words]).params) not in known:
                known.append(values)
                variants.append(words)
        if any(values.get("parent") == "best" for values in known):
            raise InputError("with --from best each run starts from what the last one found; name a file or a run")
        if not variants:
            raise InputError("every value of --vary is the baseline's own")
        return variants

    def run(self, words: list[str], *, is_baseline: bool) -> Run:
        step = shlex.join(words)
        if (earlier := self._find(step)) and earlier.state == "done":
            return earlier
        words = [*words, *(["--idea", self.idea] if self.idea and not is_baseline else [])]
        again = ["--resume", earlier.id] if earlier and earlier.state == "interrupted" else []
        self.context.meta.update(command=words, facts={"sweep": self.name, "step": step})
        try:
            # Exit code 1, such as states left unsolved, is a result like any other.
            with redirect_stdout(io.StringIO()), suppress(typer.Exit), self.parse([*words, *again]) as parsed:
                parsed.command.invoke(parsed)
        except RefusedError:
            if not ((run := self._find(step)) and run.state == "done"):
                raise
        except KeyboardInterrupt:
            say(f"To go on with the whole sweep, put --resume {self.name} after `rl ablate` instead.")
            raise
        if not ((run := self._find(step)) and run.state == "done"):
            raise InputError(f"{step!r} left no finished run")
        return run

    def _find(self, step: str) -> Run | None:
        own = [run for run in list_runs(self.workspace) if run.record.get("sweep") == self.name]
        return next((run for run in reversed(own) if run.record.get("step") == step), None)


def with_options(command: list[str], options: list[str]) -> list[str]:
    """Where the command has one of these options with another value, that one gives way."""
    valued = [flag for flag, after in itertools.pairwise(options) if flag[:2] == "--" and after[:2] != "--"]
    return [*without_options(command, dict.fromkeys(valued, 1)), *options]


def new_name(context: typer.Context) -> str:
    """A job that starts again must arrive at the same sweep."""
    if job := os.environ.get("RL_JOB"):
        return f"{zlib.crc32(shlex.join([job, *context.meta['command']]).encode()):08x}"
    return secrets.token_hex(4)


def _axis(command: Any, text: str) -> list[list[str]]:
    """The options for each value in `width=1024,4096`. Values that hold commas are parted by semicolons."""
    name, _, values = text.partition("=")
    flag = "--" + name.strip().lstrip("-").lower().replace("_", "-")
    fixed = (*SET_BY_ABLATE, "--seed", "--config")
    options = {each.opts[0]: each for each in command.params if each.opts[0][:2] == "--" and each.opts[0] not in fixed}
    if flag not in options or not values.strip():
        names = ", ".join(option.removeprefix("--") for option in options)
        raise InputError(f"--vary {text!r}: write NAME=VALUE,VALUE with one of {names}")
    chosen = [value.strip() for value in values.split(";" if ";" in values else ",") if value.strip()]
    if not options[flag].is_flag:
        return [[flag, value] for value in chosen]
    if not {value.lower() for value in chosen} <= SWITCH_VALUES.keys():
        raise InputError(f"--vary {text!r}: {flag} is a switch, so write true or false")
    return [[flag] if SWITCH_VALUES[value.lower()] else options[flag].secondary_opts for value in chosen]
