"""`rl train`."""

import dataclasses
import shlex
from typing import Any

import typer

from commands.options import PuzzleArgument
from commands.running import Request, run_command
from pipelines.cayley.model import OWN_NETWORK_FILE, Model
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.settings import TrainSettings
from state.models import ModelSource, find_model
from state.puzzles import load_puzzle

app = typer.Typer()


@app.command()
@run_command
def train(request: Request[TrainSettings], puzzle: PuzzleArgument) -> None:
    """Train a heuristic for a puzzle. Whatever you leave unset follows from the puzzle, the budget and the device."""
    source, facts = run_training(request, puzzle, load_puzzle(request.workspace, puzzle).puzzle)
    text = f"Run {source.name}: mean length {facts['validation']} in the validation beam\n{source.path}"
    request.emit({"run": source.name, "model": str(source.path), "validation": facts["validation"]}, text)


def run_training(request: Request[TrainSettings], name: str, puzzle: Puzzle) -> tuple[ModelSource, dict[str, Any]]:
    """Returns the model and its facts."""
    from pipelines.cayley.plan import Plan
    from pipelines.cayley.training import Trainer

    settings = request.settings
    if request.resumed:  # on another device the plan would come out differently
        planned = {field.name: request.resumed.record["resolved"][field.name] for field in dataclasses.fields(Plan)}
        if (copied := request.resumed.folder / OWN_NETWORK_FILE).exists():
            planned["network"] = str(copied)
        settings = dataclasses.replace(settings, **planned)
    parent = find_model(request.workspace, settings.parent, puzzle) if settings.parent else None
    lineage = {"parent": parent.name, "parent_hash": parent.hash} if parent else {}
    trainer = Trainer(puzzle, settings, Model.load(parent.path, puzzle) if parent else None)
    plan, number_format = trainer.plan, str(trainer.dtype).removeprefix("torch.")
    resolved = dataclasses.asdict(plan) | {"device": trainer.device.type, "number_format": number_format}
    with request.start("train", name, fingerprint=puzzle.fingerprint, resolved=resolved, **lineage) as run:
        shape = settings.network or f"{plan.layers} layers of {plan.hidden}, tied under {plan.symmetries} symmetries"
        run.log(f"{shape}, on walks of {plan.walk_length} moves, in {number_format} on {trainer.device.type}")
        command = shlex.join(["rl", *run.record["command"]])
        facts = trainer.run(run.folder, run, run=run.id, command=command, **lineage).facts
        source = ModelSource(run.id, trainer.model_file)
        run.summary |= {"score": facts["validation"], "goal": "min", "validation": facts["validation"]}
        run.summary |= {"model": source.path.name, "model_hash": source.hash, "samples": facts["samples"]}
        run.summary["scrambles"] = facts["scrambles"]
    return source, facts
