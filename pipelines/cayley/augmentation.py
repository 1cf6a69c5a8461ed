"""Symmetry augmentation. It matters for targets that come from a search, and for weights that are not tied."""

import dataclasses
from collections.abc import Iterable, Iterator

import numpy as np
import torch

from pipelines.cayley.frames import MAX_SYMMETRIES
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.recipe import Targets
from pipelines.cayley.symmetries import find_symmetries


def augmented(batches: Iterable[Targets], pieces: Pieces, rng: np.random.Generator) -> Iterator[Targets]:
    """Each batch as a random symmetry sees it."""
    symmetries = find_symmetries(pieces.puzzle).subgroup(MAX_SYMMETRIES)
    for targets in batches:
        chosen, states = rng.integers(len(symmetries)), targets.states
        source, table = (
            torch.tensor(part.astype(int)).to(states.device)
            for part in pieces.under_symmetry(symmetries.stickers[chosen])
        )
        turned = table.T.gather(0, states[:, source].long()).to(states.dtype)
        order = np.argsort(symmetries.moves[chosen]).tolist()
        per_move = {name: getattr(targets, name) for name in ("q", "q_weights", "policy")}
        reordered = {name: target[:, order] for name, target in per_move.items() if target is not None}
        yield dataclasses.replace(targets, states=turned, **reordered)
