"""Every `rl` command, each in a process of its own."""

import os
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.shell import RL, Timing, watch
from benchmarks.timings.inputs import STUDIES, WITH_HISTORY, WITH_MODEL
from state.families import REOPENINGS

HEADER = ("Command", "Small, cold", "Small, warm", "Large, cold", "Large, warm", "Longest silence")
COLUMNS = [("small", True), ("small", False), ("large", True), ("large", False)]
QUICK_JOB = f"jobs launch --no-watcher -- merge {WITH_HISTORY}"
SLOW_JOB = "jobs launch --no-watcher -- python -c 'import time; time.sleep(60)'"


class Case(NamedTuple):
    """`{turn}` differs at each timing; `make_inputs` fills the other blanks. `before` and `after` are not timed."""

    line: str
    workspace: str = WITH_HISTORY
    before: str = ""
    after: str = ""
    large: bool = True

    def has_column(self, column: tuple[str, bool]) -> bool:
        """The studies keep no tables, so once they are compiled a cold start is as a warm one."""
        size, cold = column
        return size == "small" or (self.large and not (cold and self.workspace == STUDIES))


CASES = {
    "demo": Case("demo ../demo-{turn}", large=False),
    "init": Case("init ../new-{turn}", large=False),
    "doctor": Case("doctor --target local", large=False),
    "puzzle add": Case("puzzle add transpositions-25 --from source --replace", "transpositions-25"),
    "puzzle info": Case("puzzle info lrx-14", "lrx-14"),
    "puzzle list": Case("puzzle list"),
    "train": Case("train cube-222 --budget 1s", WITH_MODEL, large=False),
    "solve": Case("solve cube-222 --model {model} --width 16 --frames none", WITH_MODEL),
    "polish": Case("polish globe-3-4 --budget 1s", "globe-3-4"),
    "campaign": Case("campaign cube-222 --model {model} --budget 1s", WITH_MODEL),
    "verify": Case("verify transpositions-25 walks.csv", "transpositions-25"),
    "merge": Case("merge pancake-20 walks.csv --out submission.csv"),
    "submit": Case("submit pancake-20 --dry-run"),
    "runs": Case("runs"),
    "compare": Case("compare {first} {second}"),
    "ablate": Case("ablate --vary method=exhaustive --seeds 2 -- parity solve --n {inputs} --k 2", STUDIES),
    "idea add": Case("idea add idea-{turn} --family timed --hypothesis None."),
    "idea set": Case("idea set {idea} --note {turn}", large=False),
    "idea show": Case("idea show {idea}"),
    "idea list": Case("idea list"),
    "idea next": Case("idea next"),
    "idea reopen": Case("idea reopen {closed} --reason {turn} --yes", large=False),
    "handoff": Case("handoff"),
    "report": Case("report"),
    "jobs targets": Case("jobs targets", large=False),
    "jobs launch": Case(QUICK_JOB, after="jobs watch"),
    "jobs watch": Case("jobs watch", before=QUICK_JOB, large=False),
    "jobs status": Case("jobs status"),
    "jobs logs": Case("jobs logs", large=False),
    "jobs collect": Case("jobs collect", large=False),
    "jobs cancel": Case("jobs cancel", before=SLOW_JOB, large=False),
    "jobs resume": Case("jobs resume --no-watcher", after="jobs cancel", large=False),
    "grid search": Case("grid search no-three-in-line {grid} --budget 1s", STUDIES),
    "grid verify": Case("grid verify points.json", STUDIES),
    "grid best": Case("grid best", STUDIES),
    "grid ablate": Case("grid ablate no-three-in-line 8 --seeds 1", STUDIES, large=False),
    "cycles train": Case("cycles train {torus} --agent local-ppo --budget 1s", STUDIES),
    "cycles study": Case("cycles study --sizes {torus} --agents mcts --seeds 1 --trial-budget 1s", STUDIES),
    "cycles decompose": Case("cycles decompose {decomposed}", STUDIES),
    "cycles discover": Case("cycles discover", STUDIES, large=False),
    "cycles verify": Case("cycles verify decomposed.json", STUDIES),
    "cycles draw": Case("cycles draw torus.json", STUDIES),
    "parity solve": Case("parity solve --n {inputs} --k 3 --noise 0.1", STUDIES),
}
"""In order: a command may use what an earlier one with the same first word has left."""


def time_commands(folder: Path, blanks: dict[str, dict[str, object]], only: list[str]) -> Iterator[list[str]]:
    """A row of `HEADER` for each command, or for those whose first word is in `only`."""
    for name, case in CASES.items():
        if only and name.split()[0] not in only:
            continue
        timings, caches = {}, folder / "caches"
        for size, cold in filter(case.has_column, COLUMNS):
            environment = os.environ | {"NUMBA_CACHE_DIR": str(caches / "numba"), "RL_CACHE": str(caches / size)}
            filled = blanks[size] | {"turn": len(timings)}
            timings[size, cold] = _time(case, filled, folder / size / case.workspace, environment, cold=cold)
        shutil.rmtree(caches, ignore_errors=True)
        seconds = [f"{timings[column].seconds:.2f}" if column in timings else "" for column in COLUMNS]
        silence = max(timing.silence for timing in timings.values())
        budget = case.line.partition("budget ")[2].partition(" ")[0]
        yield [f"`rl {name}`" + f", for {budget}" * bool(budget), *seconds, f"{silence:.1f}"]


def _time(case: Case, blanks: dict[str, object], workspace: Path, environment: dict[str, str], *, cold: bool) -> Timing:
    def run(line: str) -> Timing:
        return watch([*RL, *(word.format_map(blanks) for word in shlex.split(line))], cwd=workspace, env=environment)

    shutil.rmtree(workspace / REOPENINGS, ignore_errors=True)
    if case.before:
        run(case.before)
    if cold:
        shutil.rmtree(workspace / ".cache", ignore_errors=True)
    timing = run(case.line)
    if case.after:
        run(case.after)
    return timing
