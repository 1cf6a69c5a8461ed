"""Training a model to a time budget, with checkpoints chosen by a small beam."""

import dataclasses
import json
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import save_file

from pipelines.cayley.augmentation import augmented
from pipelines.cayley.ball import Ball
from pipelines.cayley.devices import choose_device, fastest_dtype
from pipelines.cayley.features import derive_features
from pipelines.cayley.model import MAX_BLOCKS, MODEL_FILE, Model
from pipelines.cayley.network import Network
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.plan import make_plan, natural_walk_length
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

CHECKPOINT_FILE = "checkpoint.safetensors"
CHECKPOINT_FORMAT = 1
CHECKPOINT_SECONDS = 30
VALIDATE_AT = (0.3, 0.7, 1.0)
VALIDATION_SHARE = 0.01
"""Of the budget, for each of the five validations: three checkpoints and two other mixtures."""
SHORT_BUDGET = 20
"""In fewer seconds than this, only the finished model is validated."""
CURVE_POINTS = 100
STEPS_PER_CENTRING, STATES_PER_CENTRING = 32, 256


@dataclass
class Progress:
    """`done` is the share of the training behind us. `best` are the validation lengths of the model kept so far."""

    step: int = 0
    done: float = 0.0
    validations: int = 0
    best: list[int] = field(default_factory=list)


def train(puzzle: Puzzle, settings: TrainSettings, folder: Path, reporter: Reporter = SILENT) -> Model:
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
        features = start.features if start else derive_features(pieces, pairs=settings.pairs)
        if not settings.pairs and (features.a != features.b).any():
            raise InputError("pairs are off, but the model to go on from has them")
        self.plan = plan = make_plan(ball, features, settings, gpu=gpu, start=start)

        torch.manual_seed(settings.seed)
        tying = Tying(find_symmetries(puzzle).subgroup(plan.symmetries), start.blocks if start else MAX_BLOCKS)
        self.network = Network(pieces, features, tying, hidden=plan.hidden, layers=plan.layers, depth=plan.walk_length)
        if start:
            self.network.assign(start)
        self.network.to(self.device)
        groups = [{"params": weights, "share": share} for weights, share in self.network.learning_rates()]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        self.scaler = torch.amp.GradScaler(self.device.type, enabled=self.dtype == torch.float16)
        walker = Walker(pieces, self.device, settings.seed)
        self.recipe = recipe(self.network, walker, ball, plan, parent, np.random.default_rng(settings.seed))
        seconds = math.inf if settings.steps else VALIDATION_SHARE * settings.budget
        self.validator = Validator(pieces, natural_walk_length(ball, derive_features(pieces)), seconds, gpu=gpu)
        self.starts_trained = start is not None and start.scoring == self.recipe.scoring

    def run(self, folder: Path, reporter: Reporter = SILENT, **facts: Any) -> Model:
        """`facts` are stored in the model."""
        self.folder, self.reporter, self.facts = folder, reporter, facts
        self._compile()
        if (folder / CHECKPOINT_FILE).exists():
            self._restore()
        elif (folder / MODEL_FILE).exists():
            return Model.load(folder / MODEL_FILE, self.puzzle)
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
            for candidate in () if short else other_mixtures(Model.load(folder / MODEL_FILE, self.puzzle)):
                self._consider(candidate, benefit_of_doubt=False)
        except KeyboardInterrupt:
            self._save()
            raise
        (folder / CHECKPOINT_FILE).unlink()
        return Model.load(folder / MODEL_FILE, self.puzzle)

    def _compile(self) -> None:
        """Numba compiles on first use, and that time is not the budget's."""
        self.network(self.recipe.walker.home[None], self.dtype).value.sum().backward()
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
        loss = torch.stack(list(losses.values())).sum()
        self.optimizer.zero_grad()
        self.scaler.scale(loss).backward()
        self.scaler.step(self.optimizer)
        self.scaler.update()
        return loss.detach()

    def _model(self) -> Model:
        made = {"recipe": self.settings.recipe, "samples": self.progress.step * self.plan.batch}
        return self.recipe.model(facts=made | self.facts)

    def _consider(self, model: Model, *, benefit_of_doubt: bool) -> bool:
        """Keeps the model if it does best. Where the beam cannot tell, more training wins, and so does the default."""
        lengths, best = self.validator.lengths(model), self.progress.best
        kept = not clearly_shorter(best, lengths) if benefit_of_doubt else clearly_shorter(lengths, best)
        mean = round(float(np.mean(lengths)), 2)
        if benefit_of_doubt or kept:
            self.reporter.metric(step=self.progress.step, validation=mean)
            scope = f"{len(lengths)} fresh scrambles at width {self.validator.width}"
            self.reporter.log(f"step {self.progress.step:,}: mean length {mean} on {scope}{', kept' * kept}")
        if kept:
            dataclasses.replace(model, facts=model.facts | {"validation": mean, "scrambles": len(lengths)}).save(
                self.folder / MODEL_FILE
            )
            self.progress.best = lengths
        return kept

    def _save(self) -> None:
        tensors = {f"network.{name}": tensor for name, tensor in self.network.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{index}.{name}": tensor for name, tensor in moments.items()}
        header = {"format": str(CHECKPOINT_FORMAT), "progress": json.dumps(dataclasses.asdict(self.progress))}
        with replacing(self.folder / CHECKPOINT_FILE) as scratch:
            save_file(tensors, scratch, header)

    def _restore(self) -> None:
        groups: dict[str, dict[str, torch.Tensor]] = {}
        with safe_open(self.folder / CHECKPOINT_FILE, "pt") as file:
            if file.metadata()["format"] != str(CHECKPOINT_FORMAT):
                raise InputError(f"{self.folder / CHECKPOINT_FILE}: written by a newer rl; upgrade")
            self.progress = Progress(**json.loads(file.metadata()["progress"]))
            for key in file.keys():  # noqa: SIM118 - a safetensors file is no dict
                group, name = key.split(".", 1)
                groups.setdefault(group, {})[name] = file.get_tensor(
                    key
                ).clone()  # Windows cannot replace a mapped file
        self.network.load_state_dict(groups.pop("network"))
        moments = {int(index): tensors for index, tensors in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        # The same seed would repeat the walks already learned from.
        self.recipe.walker.generator.manual_seed(self.settings.seed + (self.progress.step << 32 | self.progress.step))
        self.reporter.log(f"resuming at step {self.progress.step:,}")
