"""What the commands that search share: from `--model` and the other settings to a `Solver`."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from commands.output import say
from commands.running import Request
from commands.train import run_training
from pipelines.cayley.model import Model
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.settings import SearchSettings, TrainSettings
from state.models import ModelSource, default_model, find_model

if TYPE_CHECKING:
    from pipelines.cayley.solver import Solver

TRAINING_SHARE = 0.3
TRAINING_SECONDS_PER_BIT = 1.5


def choose_models(
    request: Request[Any], name: str, puzzle: Puzzle, states: Iterable[np.ndarray], budget: float | None
) -> list[ModelSource]:
    """The models named, else the best one there is, else a new one. None if the exact endgame holds every state."""
    named = request.resumed.record.get("model") if request.resumed else request.settings.model
    if named:
        return [find_model(request.workspace, part.strip(), puzzle) for part in named.split(",")]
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
    settings = TrainSettings(budget=max(round(seconds), 1), seed=request.settings.seed)
    command = ["train", name, "--budget", f"{settings.budget}s", "--seed", str(settings.seed)]
    return run_training(Request(request.workspace, settings, command), name, puzzle)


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
            from pipelines.cayley.module_scorer import load_module, module_scorer

            scorers.append(module_scorer(load_module(source.path, puzzle), puzzle, settings.memory or 0.0))
        else:
            model = Model.load(source.path, puzzle)
            scorers.append(model_scorer(model, Pieces.of(puzzle), settings, reranker))
            depths.append(model.depth)
    scorer = EnsembleScorer(scorers) if len(scorers) > 1 else scorers[0] if scorers else BlindScorer()
    solver = Solver(puzzle, scorer, settings, max(depths, default=None))
    if len(solver.frames) < settings.frames:
        say(f"Frames: only {len(solver.frames)} are valid for this puzzle and look different to this model.")
    return solver
