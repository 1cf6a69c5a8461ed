"""What training needs to know, worked out from the puzzle, the budget and the device."""

import math
from dataclasses import dataclass

import numpy as np

from pipelines.cayley.ball import Ball
from pipelines.cayley.group import group_order
from pipelines.cayley.model import MAX_BLOCKS, Features, Model
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.settings import TrainSettings
from pipelines.cayley.simd import PARTS, STRIP
from pipelines.cayley.symmetries import find_symmetries
from pipelines.errors import InputError

LEARNING_RATE, OWN_LEARNING_RATE = 0.02, 0.002
MIN_CHANNELS = 6
UNITS_AT_ONCE = PARTS * STRIP
"""The kernels pad a layer to a multiple of this."""
MAX_EMBEDDING_WEIGHTS = 1 << 27
GPU_SPEED = 30
"""Roughly how many CPU seconds a GPU second is worth."""


@dataclass(frozen=True)
class Plan:
    """A researcher's own network has None for the first three."""

    hidden: int | None
    layers: int | None
    symmetries: int | None
    walk_length: int
    batch: int
    learning_rate: float


def make_plan(ball: Ball, features: Features, settings: TrainSettings, *, gpu: bool, start: Model | None) -> Plan:
    """`start` is the model whose weights training begins with, and which therefore fixes the network's shape."""
    puzzle, seconds = ball.pieces.puzzle, settings.budget * (GPU_SPEED if gpu else 1)
    batch = max(700 * math.sqrt(seconds / 60), 256)
    walk_length = settings.walk_length or (start.depth if start else natural_walk_length(ball, features))
    if settings.network:
        rate = settings.learning_rate or OWN_LEARNING_RATE
        return Plan(None, None, None, walk_length, settings.batch or _power_of_two(batch), rate)
    if start:
        shape = {"hidden": start.hidden, "layers": len(start.layers), "symmetries": start.symmetries}
        for name, value in shape.items():
            if getattr(settings, name) not in (None, value):
                raise InputError(f"{name} is {getattr(settings, name)}, but the model to go on from has {value}")
        hidden, layers, symmetries = shape.values()
    else:
        hidden = settings.hidden or _hidden(seconds, features.row_count)
        most = min(settings.symmetries or max(hidden // MIN_CHANNELS, 1), hidden)
        symmetries = len(find_symmetries(puzzle).subgroup(most))
        hidden -= hidden % symmetries
        second_layer_pays = seconds * min(symmetries, MAX_BLOCKS) >= 3600  # symmetry makes a layer cheap
        layers = 1 + second_layer_pays if settings.layers is None else settings.layers
    if features.row_count * max(hidden, UNITS_AT_ONCE) > MAX_EMBEDDING_WEIGHTS:
        remedy = "lower --hidden" if hidden > UNITS_AT_ONCE else "use `rl polish --ops classical`"
        raise InputError(f"{features.row_count:,} features of {hidden} units are too many to train; {remedy}")
    # Each step lays out the embedding's distinct rows, so a large one wants large batches.
    batch = max(batch, 0.15 * features.row_count / min(symmetries, MAX_BLOCKS))
    return Plan(
        hidden=hidden,
        layers=layers,
        symmetries=symmetries,
        walk_length=walk_length,
        batch=settings.batch or _power_of_two(batch),
        learning_rate=settings.learning_rate or (0.2 if start else 1) * LEARNING_RATE,
    )


def natural_walk_length(ball: Ball, features: Features) -> int:
    """As far as a walk still leaves a trace; beyond that its labels are noise.

    That is until 2% of the joined pairs have never been parted, or most of the way to the distance that counting
    gives a typical state, whichever is further.
    """
    layers = ball.layers
    if len(layers) < 2 or layers[-1] <= layers[-2]:
        return max(ball.depth + 2, 4)
    typical_distance = log_state_count(ball.pieces.puzzle) / math.log(ball.growth)
    survival = math.log(0.02) / math.log(1 - np.clip(_parting_rate(ball.pieces, features), 1e-3, 0.9))
    return round(max(survival, 0.8 * typical_distance, ball.depth + 2))


def log_state_count(puzzle: Puzzle) -> float:
    """An upper bound: the group's order, or the ways to arrange the colours if those are fewer."""
    arrangements = math.lgamma(len(puzzle.goal) + 1) - sum(math.lgamma(n + 1) for n in np.bincount(puzzle.goal))
    return min(math.log(group_order(puzzle)), arrangements)


def _power_of_two(batch: float) -> int:
    return min(1 << int(math.log2(batch)), 1 << 15)


def _hidden(seconds: float, rows: int) -> int:
    """At equal cost a wide first layer learns more than further layers do."""
    wanted = min(670 * (seconds / 300) ** 0.2, (1 << 23) / rows)
    return int(np.clip(round(wanted / UNITS_AT_ONCE), 1, 6)) * UNITS_AT_ONCE


def _parting_rate(pieces: Pieces, features: Features) -> float:
    """The share of moves that part a joined pair or, where there are no pairs, displace a piece."""
    displaced = pieces.step[:, pieces.home] != pieces.home
    paired = np.flatnonzero(features.a != features.b)[: pieces.count]  # the closest come first
    changed = displaced[:, features.a[paired]] != displaced[:, features.b[paired]] if len(paired) else displaced
    return float(changed.mean())
