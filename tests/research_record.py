"""Made-up runs, and a made-up pipeline, for testing the research record."""

import sys
import types
from dataclasses import dataclass
from typing import Literal

import numpy as np
import typer

from commands.main import COMMANDS
from commands.running import Request, run_command
from pipelines.errors import RefusedError
from pipelines.settings import Settings, count, setting
from state.recorder import Recorder
from state.solutions import COLUMNS, SOLUTIONS_FILE

LENGTHS = np.random.default_rng(0).integers(20, 30, 100)


def noise(seed, size=100):
    return np.random.default_rng(seed).integers(-2, 3, size)


def solve_run(workspace, lengths, problem="cube", seconds=1.0, facts=(), **settings):
    """The id of a finished solve of a puzzle that is not in the workspace. A length of None is a failed search."""
    lengths = lengths if isinstance(lengths, dict) else dict(enumerate(lengths))
    facts = {"command": ["solve", problem], "settings": {"seed": 0} | settings} | dict(facts)
    with Recorder.create(workspace, "solve", problem, **facts) as run:
        lines = [f"{id},{'.'.join('X' * int(n or 0))},{n or ''},{seconds},own" for id, n in lengths.items()]
        run.append(SOLUTIONS_FILE, "\n".join(lines), header=",".join(COLUMNS))
        solved = [int(length) for length in lengths.values() if length]
        run.summary |= {"score": sum(solved), "goal": "min", "total": sum(solved), "solved": len(solved)}
        run.summary |= {"of": len(lengths), "search_seconds": seconds * len(lengths)}
    return run.id


def scored_run(workspace, score, kind="grid search", problem="points-40", goal="max", facts=(), **settings):
    facts = {"command": [*kind.split(), problem], "settings": {"seed": 0} | settings} | dict(facts)
    with Recorder.create(workspace, kind, problem, **facts) as run:
        run.summary |= {"score": score, "goal": goal}
    return run.id


def failed_experiment(rl, workspace, idea, seed):
    first = solve_run(workspace, LENGTHS, width=1)
    second = solve_run(workspace, LENGTHS + abs(noise(seed)), width=seed + 2, facts={"idea": idea})
    return rl("compare", first, second)


@dataclass(frozen=True, kw_only=True)
class ToySettings(Settings):
    effort: int = setting(10, "Raises the score.", low=1, parse=count)
    boost: bool = setting(False, "Raises the score.")
    ignored: int = setting(0, "Does nothing.")
    ending: Literal["well", "refused", "crash", "stopped"] = setting("well", "How the run ends.")


def install_toy(monkeypatch):
    """Adds the command `rl toy`."""
    app = typer.Typer()

    @app.command()
    @run_command
    def toy(request: Request[ToySettings], problem: str) -> None:
        settings = request.settings
        with request.start("toy", problem) as run:
            if settings.ending == "crash":
                raise OSError("the disk is full")
            if settings.ending == "stopped" and not request.resumed:
                raise KeyboardInterrupt
            chance = np.random.default_rng([settings.seed, settings.effort]).random()
            run.summary |= {"score": settings.effort + 50 * settings.boost + chance, "goal": "max"}
            run.metric(step=1, score=run.summary["score"])
        request.emit({"run": run.id}, run.id)
        if settings.ending == "refused":
            raise RefusedError("not good enough")

    monkeypatch.setitem(COMMANDS, "toy", "A made-up pipeline.")
    monkeypatch.setitem(sys.modules, "commands.toy", types.SimpleNamespace(app=app))
