"""What the commands that search share: from `--model` and the other settings to a `Solver`."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from commands.output import say
from commands.running import Request, interrupted, unfinished_in_job
from commands.train import run_training
from pipelines.cayley.model import Model, fitting_header
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.settings import SearchSettings, TrainSettings
from pipelines.errors import InputError
from state.models import ModelSource, default_model, find_model, find_models
from state.recorder import Recorder
from state.runs import list_runs

if TYPE_CHECKING:
    from pipelines.cayley.solver import Solver

MODEL_ONLY = ("shortlist", "reranker")
TRAINING_SHARE = 0.3
LEAST_SEARCH_SHARE = 0.25
TRAINING_SECONDS_PER_BIT = 1.5


def named_models(request: Request[Any], puzzle: Puzzle) -> list[ModelSource]:
    """Those of `--model`, or those that a resumed run began with."""
    named = (request.resumed and request.resumed.record.get("model")) or request.settings.model
    sources = find_models(request.workspace, named, puzzle) if named else []
    for source in sources:
        if source.path.suffix != ".py":
            fitting_header(source.path, puzzle)
        elif unused := [name for name in MODEL_ONLY if getattr(request.settings, name) is not None]:
            raise InputError(f"{unused[0]} applies to the built-in network, not to {source.name}")
    return sources


class Budget:
    """Counts from its making. Compiling, which only a first use needs, is not charged."""

    def __init__(self, request: Request[Any]) -> None:
        self.seconds = (request.settings.budget or math.inf) - (request.resumed.seconds if request.resumed else 0)
        self.started, self.compiling = time.monotonic(), 0.0
        if self.seconds <= 0:
            say("This run has spent its budget; start a new one to search further.")

    @contextmanager
    def preparing(self) -> Iterator[None]:
        from numba.core.event import install_timer

        with install_timer("numba:compile", lambda seconds: setattr(self, "compiling", seconds)):
            yield

    def left(self) -> float:
        """However long the tables took, the search gets a share."""
        spent = time.monotonic() - self.started - self.compiling
        return max(self.seconds - spent, LEAST_SEARCH_SHARE * self.seconds)


def choose_models(
    request: Request[Any], name: str, puzzle: Puzzle, states: Iterable[np.ndarray], budget: float | None
) -> list[ModelSource]:
    """The models named, else the best one there is, else a new one. None if the exact endgame holds every state."""
    if sources := named_models(request, puzzle):
        return sources
    if source := default_model(request.workspace, puzzle):
        say(f"Model: {source.name}")
        return [source]

    from pipelines.cayley.ball import Ball
    from pipelines.cayley.group import group_order
    from pipelines.cayley.pieces import Pieces

    pieces = Pieces.of(puzzle)
    ball = Ball.cached(pieces, request.settings.ball)
    if all(ball.distances(pieces.encode(state)[None])[0] >= 0 for state in states):
        return []
    seconds = TRAINING_SHARE * budget if budget else min(TRAINING_SECONDS_PER_BIT * math.log2(group_order(puzzle)), 300)
    say(f"There is no model for {name} yet, so one is trained first, for {seconds:.0f}s. `rl train` gives you control.")
    return [train_for(request, name, puzzle, seconds)]


def train_for(request: Request[Any], name: str, puzzle: Puzzle, seconds: float) -> ModelSource:
    """A training run of its own, on behalf of another command."""
    device: Literal["auto", "cpu"] = "cpu" if request.settings.device == "cpu" else "auto"
    settings = TrainSettings(budget=max(round(seconds), 1), seed=request.settings.seed, device=device)
    command = ["train", name, "--budget", f"{settings.budget}s", "--seed", str(settings.seed), "--device", device]
    resumed = interrupted(list_runs(request.workspace), command) if request.resumed else None
    resumed = resumed or unfinished_in_job(request.workspace, command)
    return run_training(Request(request.workspace, settings, command, resumed=resumed), name, puzzle)[0]


def build_solver(request: Request[Any], puzzle: Puzzle, sources: list[ModelSource]) -> "Solver":
    from pipelines.cayley.pieces import Pieces
    from pipelines.cayley.scorers import BlindScorer, EnsembleScorer, model_scorer
    from pipelines.cayley.solver import Solver

    settings: SearchSettings = request.settings
    reranker = None
    if settings.reranker:
        reranker = Model.load(find_model(request.workspace, settings.reranker, puzzle).path, puzzle)
    scorers, depths = [], []
    for source in sources:
        if source.path.suffix == ".py":
            from pipelines.cayley.own_network import OwnModel

            own = OwnModel.load(source.path, puzzle)
            scorers.append(own.scorer(settings))
            depths += [own.depth] if own.depth else []
        else:
            model = Model.load(source.path, puzzle)
            scorers.append(model_scorer(model, Pieces.of(puzzle), settings, reranker))
            depths.append(model.depth)
    scorer = EnsembleScorer(scorers) if len(scorers) > 1 else scorers[0] if scorers else BlindScorer()
    solver = Solver(puzzle, scorer, settings, max(depths, default=None))
    if len(solver.frames) < settings.frames and any(word.startswith("--frames") for word in request.command):
        say(f"Frames: only {len(solver.frames)} are valid for this puzzle and look different to this model.")
    if solver.accelerator:
        say(f"Devices: {solver.accelerator.mesh.name}")
    return solver


@contextmanager
def resumable(solver: "Solver", run: Recorder) -> Iterator[None]:
    """Within the block, long searches keep checkpoints in the run's folder."""
    from pipelines.cayley.wide.checkpoints import discard_all
    from pipelines.cayley.wide.mesh import LostDeviceError

    solver.checkpoints = run.folder
    run.amend(searched_on=solver.accelerator.mesh.name if solver.accelerator else "cpu")
    try:
        yield
    except LostDeviceError as error:
        run.log(str(error))
        raise KeyboardInterrupt from error  # as after preemption, so that a job picks the run up again
    discard_all(run.folder)
