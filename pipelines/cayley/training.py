"""Training a model to a time budget, with checkpoints chosen by a small beam."""

import dataclasses
import math
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from pipelines.cayley.augmentation import augmented
from pipelines.cayley.ball import Ball
from pipelines.cayley.checkpoint import CHECKPOINT_FILE, Progress, restore_checkpoint, save_checkpoint
from pipelines.cayley.devices import choose_device, fastest_dtype
from pipelines.cayley.features import derive_features
from pipelines.cayley.model import MAX_BLOCKS, MODEL_FILE, OWN_NETWORK_FILE, Features, Model, own_weights
from pipelines.cayley.network import Network
from pipelines.cayley.own_network import OwnModel, OwnNetwork
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.plan import Plan, make_plan, natural_walk_length
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.recipe import Targets, recipe_class
from pipelines.cayley.settings import TrainSettings
from pipelines.cayley.symmetries import find_symmetries
from pipelines.cayley.tying import Tying
from pipelines.cayley.validation import Validator, clearly_shorter, other_mixtures
from pipelines.cayley.walks import Walker
from pipelines.errors import InputError
from pipelines.files import replacing
from pipelines.reporting import SILENT, Reporter

CHECKPOINT_SECONDS = 30
VALIDATE_AT = (0.3, 0.7, 1.0)
VALIDATION_SHARE = 0.01
"""Of the budget, for each of the five validations: three checkpoints and two other mixtures."""
SHORT_BUDGET = 20
"""In fewer seconds than this, only the finished model is validated."""
WEIGHT_DECAY = 0.01
CURVE_POINTS = 100
STEPS_PER_CENTRING, STATES_PER_CENTRING = 32, 256


def train(puzzle: Puzzle, settings: TrainSettings, folder: Path, reporter: Reporter = SILENT) -> Model | OwnModel:
    """Trains a model, leaves it in `folder` and returns it. A folder with a checkpoint is resumed."""
    parent = Model.load(Path(settings.parent), puzzle) if settings.parent else None
    return Trainer(puzzle, settings, parent).run(folder, reporter)


class Trainer:
    def __init__(self, puzzle: Puzzle, settings: TrainSettings, parent: Model | None = None) -> None:
        """Checks the settings and builds the network."""
        recipe = recipe_class(settings.recipe)
        if parent is None and recipe.parent_is != "optional":
            raise InputError(f"the recipe {settings.recipe} needs a trained model; name one with --from")
        self.puzzle, self.settings, self.progress = puzzle, settings, Progress()
        self.device = choose_device(settings.device)
        self.dtype, gpu = fastest_dtype(self.device), self.device.type == "cuda"
        pieces = Pieces.of(puzzle)
        if not pieces.count:
            raise InputError("no move of this puzzle moves anything, so there is nothing to learn")
        ball = Ball.cached(pieces)
        start = None if recipe.parent_is == "teacher" else parent
        if start and settings.network:
            raise InputError("only the built-in network can go on from a model; yours can learn by --recipe distill")
        features = start.features if start else derive_features(pieces, pairs=settings.pairs)
        if not settings.pairs and (features.a != features.b).any():
            raise InputError("pairs are off, but the model to go on from has them")
        self.plan = plan = make_plan(ball, features, settings, gpu=gpu, start=start)

        torch.manual_seed(settings.seed)
        self.network = (
            OwnNetwork(Path(settings.network), pieces, plan.walk_length)
            if settings.network
            else _built_in_network(pieces, features, plan, start)
        ).to(self.device)
        groups = [  # all weights decay at one pace
            {"params": weights, "share": share, "weight_decay": WEIGHT_DECAY / share}
            for weights, share in self.network.learning_rates()
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16)
        walker = Walker(pieces, self.device, settings.seed)
        self.recipe = recipe(self.network, walker, ball, plan, parent, np.random.default_rng(settings.seed))
        seconds = math.inf if settings.steps else VALIDATION_SHARE * settings.budget
        self.validator = Validator(pieces, natural_walk_length(ball, derive_features(pieces)), seconds, gpu=gpu)
        self.starts_trained = start is not None and start.scoring == self.recipe.scoring

    def run(self, folder: Path, reporter: Reporter = SILENT, **facts: Any) -> Model | OwnModel:
        """`facts` are stored in the model."""
        self.reporter, self.facts, self.checkpoint_file = reporter, facts, folder / CHECKPOINT_FILE
        self.model_file = folder / (OWN_NETWORK_FILE if self.settings.network else MODEL_FILE)
        self._compile()
        if self.checkpoint_file.exists():
            self._restore()
        elif (own_weights(self.model_file) if self.settings.network else self.model_file).exists():
            return self._kept()
        elif self.settings.network:
            with replacing(self.model_file) as scratch:
                shutil.copyfile(self.settings.network, scratch)
            self._kept()  # a file that cannot run from here must fail now, and not after its budget
        self._save()
        try:
            if self.starts_trained and not self.progress.best:
                self._consider(self._model(), benefit_of_doubt=True)
            batches, short = self._batches(), self.settings.budget < SHORT_BUDGET
            for until in (VALIDATE_AT[-1:] if short else VALIDATE_AT)[self.progress.validations :]:
                self._fit(batches, until)
                kept = self._consider(self._model(), benefit_of_doubt=True)
                self.progress.validations += 1
                self._save()
                if self.recipe.stops_early and not kept:
                    break
            for candidate in () if short else other_mixtures(self._kept()):
                self._consider(candidate, benefit_of_doubt=False)
        except KeyboardInterrupt:
            self._save()
            raise
        self.checkpoint_file.unlink()
        return self._kept()

    def _compile(self) -> None:
        """Numba compiles on first use, and that time is not the budget's."""
        heads = self.network(self.recipe.walker.home.expand(2, -1), self.dtype)
        next(head for head in heads if head is not None).sum().backward()
        self.validator.solver(self._model()).warm_up()

    def _batches(self) -> Iterator[Targets]:
        while True:
            batches = self.recipe.batches()
            yield from augmented(batches, self.network.pieces, self.recipe.rng) if self.settings.augment else batches

    def _fit(self, batches: Iterator[Targets], until: float) -> None:
        progress, settings = self.progress, self.settings
        seconds = settings.budget * (1 - 6 * VALIDATION_SHARE)
        last_save = time.monotonic()
        started = last_save - progress.done * seconds
        recent: list[torch.Tensor] = []
        while progress.done < until:
            recent.append(self._step(next(batches)))
            now, point = time.monotonic(), int(progress.done * CURVE_POINTS)
            progress.step += 1
            progress.done = progress.step / settings.steps if settings.steps else (now - started) / seconds
            if int(progress.done * CURVE_POINTS) > point:
                loss = round(torch.stack(recent).mean().item(), 4)
                if not math.isfinite(loss):
                    raise InputError(f"training diverged at step {progress.step}; lower the learning rate")
                self.reporter.metric(step=progress.step, loss=loss)
                self.reporter.progress(min(progress.done, 1), 1, f"step {progress.step:,}, loss {loss:.3f}")
                recent.clear()
            if now - last_save > CHECKPOINT_SECONDS:
                self._save()
                last_save = now

    def _step(self, targets: Targets) -> torch.Tensor:
        done = self.progress.done
        for group in self.optimizer.param_groups:  # a short warm-up, a plateau, and a long linear fall
            group["lr"] = self.plan.learning_rate * group["share"] * min(0.02 + done / 0.02, 1, (1 - done) / 0.7)
        if self.progress.step % min(1 + self.progress.step // 8, STEPS_PER_CENTRING) == 0:
            self.network.recentre(targets.states[:STATES_PER_CENTRING])
        losses = self.recipe.losses(self.network(targets.states, self.dtype), targets)
        if not losses:
            raise InputError(f"the recipe {self.settings.recipe} teaches none of this network's outputs")
        loss = torch.stack(list(losses.values())).sum()
        self.optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss.detach()

    def _model(self) -> Model | OwnModel:
        made = {"recipe": self.settings.recipe, "samples": self.progress.step * self.plan.batch}
        return self.recipe.model(facts=made | self.facts)

    def _consider(self, model: Model | OwnModel, *, benefit_of_doubt: bool) -> bool:
        """Keeps the model if it does best. Where the beam cannot tell, more training wins, and so does the default."""
        lengths, best = self.validator.lengths(model), self.progress.best
        kept = not clearly_shorter(best, lengths) if benefit_of_doubt else clearly_shorter(lengths, best)
        mean = round(float(np.mean(lengths)), 2)
        if benefit_of_doubt or kept:
            self.reporter.metric(step=self.progress.step, validation=mean)
            scope = f"{len(lengths)} fresh scrambles at width {self.validator.width}"
            self.reporter.log(f"step {self.progress.step:,}: mean length {mean} on {scope}{', kept' * kept}")
        if kept:
            facts = model.facts | {"validation": mean, "scrambles": len(lengths)}
            dataclasses.replace(model, facts=facts).save(self.model_file)
            self.progress.best = lengths
        return kept

    def _kept(self) -> Model | OwnModel:
        return (OwnModel if self.settings.network else Model).load(self.model_file, self.puzzle)

    def _save(self) -> None:
        save_checkpoint(self.checkpoint_file, self.network, self.optimizer, self.progress)

    def _restore(self) -> None:
        self.progress = restore_checkpoint(self.checkpoint_file, self.network, self.optimizer)
        # The same seed would repeat the walks already learned from.
        self.recipe.walker.generator.manual_seed(self.settings.seed + (self.progress.step << 32 | self.progress.step))
        self.reporter.log(f"resuming at step {self.progress.step:,}")


def _built_in_network(pieces: Pieces, features: Features, plan: Plan, start: Model | None) -> Network:
    assert plan.hidden and plan.layers is not None and plan.symmetries
    tying = Tying(find_symmetries(pieces.puzzle).subgroup(plan.symmetries), start.blocks if start else MAX_BLOCKS)
    network = Network(pieces, features, tying, hidden=plan.hidden, layers=plan.layers, depth=plan.walk_length)
    if start:
        network.assign(start)
    return network
