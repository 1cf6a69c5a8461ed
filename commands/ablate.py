"""`rl ablate`."""

import dataclasses
import io
import itertools
import os
import secrets
import shlex
import zlib
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from commands import compare as comparing
from commands.main import COMMANDS, load_command
from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, say
from commands.running import admitted, without_options
from commands.tables import columns
from pipelines.errors import InputError, RefusedError
from state import wording
from state.comparisons import Comparison
from state.pairing import Question, compare
from state.runs import Run, list_runs
from state.views.research import Research
from state.workspace import Workspace

app = typer.Typer()

SET_BY_ABLATE = ("--idea", "--resume", "--workspace", "--json", "--out")
SWITCH_VALUES = dict.fromkeys(["true", "yes", "on", "1"], True) | dict.fromkeys(["false", "no", "off", "0"], False)
MOST_RUNS = 1000


@app.command()
def ablate(
    context: typer.Context,
    command: Annotated[list[str], typer.Argument(metavar="-- COMMAND...", help="The baseline, without `rl`.")],
    vary: Annotated[
        list[str], typer.Option(metavar="NAME=A,B", help="A setting and the values to try. Repeat it for others.")
    ],
    seeds: Annotated[
        int | None, typer.Option(min=1, help="Runs of each variant. By default 1 for solve, else 5.")
    ] = None,
    grid: Annotated[bool, typer.Option("--grid", help="Try every combination, not one change at a time.")] = False,
    idea: Annotated[str | None, typer.Option(help="The idea that this sweep tests.")] = None,
    metric: comparing.MetricOption = None,
    goal: comparing.GoalOption = None,
    margin: comparing.MarginOption = 100 * Question.margin,
    resume: Annotated[str | None, typer.Option(metavar="SWEEP", help="Continue a sweep that was stopped.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run a command as it stands and with settings changed, and compare each variant with that baseline.

    For example: rl ablate --idea wider-beam --vary width=2^12,2^14 -- solve cube3 --ids 0-99 --width 2^10
    """
    opened = Workspace.open(workspace)
    baseline = command[1:] if command[0] == "rl" else command
    if resume and not any(run.record.get("sweep") == resume for run in list_runs(opened)):
        raise InputError(f"there is no sweep {resume!r}")
    sweep = Sweep(context, opened, resume or _new_name(context), admitted(opened, idea))
    variants = [[], *sweep.variants(baseline, vary, grid)]
    seeds = seeds or (1 if baseline[0] == "solve" and not metric else 5)
    if (planned := len(variants) * seeds) > MOST_RUNS:
        raise InputError(f"this sweep has {planned:,} runs, and the limit is {MOST_RUNS:,}")
    first_seed = sweep.parse(baseline).params["seed"]
    groups: list[list[Run]] = [[] for _ in variants]
    # Seed by seed, so that a machine that slows down slows all variants alike.
    for done, (seed, place) in enumerate(itertools.product(range(seeds), range(len(variants)))):
        words = _with(baseline, [*variants[place], *(["--seed", str(first_seed + seed)] if seed else [])])
        say(f"Sweep {sweep.name}, run {done + 1} of {planned}: {shlex.join(words)}")
        groups[place].append(sweep.run(words, is_baseline=place == 0))

    research = Research(opened)
    # The variants share the 5%, or one in twenty that change nothing would be called a gain (Bonferroni).
    question = Question(metric, goal, margin / 100, Question.error_rate / (len(variants) - 1))
    comparisons = [
        comparing.credited(compare(groups[0], group, research.by_id, question), sweep.idea or "", research, sweep.name)
        for group in groups[1:]
    ]
    value = {"sweep": sweep.name, "comparisons": [comparing.as_value(each) for each in comparisons]}
    emit(value, _describe(comparisons), as_json)
    comparing.record(comparisons, research)


@dataclass(frozen=True)
class Sweep:
    """Its runs share this process, so that imports and compilation are paid for once."""

    context: typer.Context
    workspace: Workspace
    name: str
    idea: str | None

    def parse(self, words: list[str]) -> Any:
        """The command's context, with every setting checked and nothing run."""
        command, rest = (load_command(words[0]), words[1:]) if words and words[0] in COMMANDS else (None, [])
        while rest and rest[0] in getattr(command, "commands", {}):
            command, rest = command.commands[rest[0]], rest[1:]  # type: ignore[union-attr]
        settings_class = getattr(getattr(command, "callback", None), "settings_class", None)
        if command is None or settings_class is None:
            raise InputError(f"{shlex.join(words)!r} makes no run; sweep a command such as solve, train or grid search")
        parsed = command.make_context(words[0], [*rest, "--workspace", str(self.workspace.root)], parent=self.context)
        settings_class(**{field.name: parsed.params[field.name] for field in dataclasses.fields(settings_class)})
        return parsed

    def variants(self, baseline: list[str], vary: list[str], grid: bool) -> list[list[str]]:
        """The options that each adds to the baseline. Those that would repeat it, or each other, are left out."""
        if misplaced := [word for word in baseline if word.partition("=")[0] in SET_BY_ABLATE]:
            raise InputError(f"{misplaced[0]} cannot be part of the command that is swept; see `rl ablate --help`")
        if baseline[:1] in (["polish"], ["campaign"], ["merge"]):
            raise InputError(f"each {baseline[0]} starts from what the last one found, so a sweep would not be fair")
        parsed = self.parse(baseline)
        axes = [_axis(parsed.command, text) for text in vary]
        combined = itertools.product(*([[], *axis] for axis in axes)) if grid else ([o] for a in axes for o in a)
        variants, known = [], [parsed.params]
        for options in combined:
            words = [word for option in options for word in option]
            if (values := self.parse([*baseline, *words]).params) not in known:
                known.append(values)
                variants.append(words)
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
        """The last one: a solve may train a model first."""
        own = [run for run in list_runs(self.workspace) if run.record.get("sweep") == self.name]
        return next((run for run in reversed(own) if run.record.get("step") == step), None)


def _with(command: list[str], options: list[str]) -> list[str]:
    """Where the command has one of these options with another value, that one gives way."""
    valued = [flag for flag, after in itertools.pairwise(options) if flag[:2] == "--" and after[:2] != "--"]
    return [*without_options(command, dict.fromkeys(valued, 1)), *options]


def _new_name(context: typer.Context) -> str:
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


def _describe(comparisons: list[Comparison]) -> str:
    if len(comparisons) == 1:
        return comparing.describe(comparisons[0])
    rows = [
        [wording.changed(each.changes), each.verdict, wording.difference(each), wording.evidence(each)]
        for each in comparisons
    ]
    notes = [f"{wording.changed(each.changes)}: {note}" for each in comparisons for note in each.notes]
    return "\n".join([columns(["changed", "verdict", "result", "evidence"], rows), *notes])
