"""Judging a model as it will be used: by a small beam on fresh scrambles. The loss picks the wrong checkpoint."""

import dataclasses
import math
import time
from collections.abc import Iterator
from itertools import takewhile

import numpy as np

from pipelines.cayley.builtin import scrambled
from pipelines.cayley.model import Model
from pipelines.cayley.own_network import OwnModel
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.scorers import model_scorer
from pipelines.cayley.settings import SearchSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task

SCRAMBLES = 256
MIN_SCRAMBLES = 8
SEED = 2**40
"""Beyond the range of --seed, so that no generated test set has these scrambles."""
UNSOLVED_IN_WALKS = 6
MOST_CHILDREN = 1 << 15
"""In one step of a beam."""


class Validator:
    """The scrambles and the width depend only on the puzzle, so the scores of different runs can be compared."""

    def __init__(self, pieces: Pieces, natural_walk_length: int, seconds: float, *, gpu: bool = False) -> None:
        """`seconds` is the time for one model. It decides how many of the scrambles are used."""
        self.pieces, self.depth, self.seconds = pieces, natural_walk_length, seconds
        self.settings = SearchSettings(device="cuda", devices=1) if gpu else SearchSettings(device="cpu")
        wanted = min((2 * natural_walk_length) ** 2, MOST_CHILDREN / len(pieces.step))
        self.width = 1 << int(np.clip(round(math.log2(wanted)), 6, 10))
        self.states = scrambled(pieces.puzzle, SCRAMBLES, np.random.default_rng(SEED)).states

    def solver(self, model: Model | OwnModel) -> Solver:
        if isinstance(model, OwnModel):  # it runs where its weights are, and the beam on the host
            return Solver(model.puzzle, model.scorer(self.settings), SearchSettings(device="cpu"), self.depth)
        return Solver(self.pieces.puzzle, model_scorer(model, self.pieces, self.settings), self.settings, self.depth)

    def lengths(self, model: Model | OwnModel) -> list[int]:
        """The path length of each of the first scrambles. One that stays unsolved counts as very long."""
        longest = UNSOLVED_IN_WALKS * self.depth
        solver, tasks = self.solver(model), [Task(id, state, self.width, longest) for id, state in self.states.items()]
        started, results = time.monotonic(), list(solver.solve_all(tasks[:MIN_SCRAMBLES]))
        # On a GPU the first searches also upload the ball and compile.
        deadline = (time.monotonic() if solver.accelerator else started) + self.seconds
        results += solver.solve_all(tasks[MIN_SCRAMBLES:], deadline=deadline)
        found = {result.task.id: longest if result.moves is None else len(result.moves) for result in results}
        return [found[id] for id in takewhile(found.__contains__, self.states)]


def clearly_shorter(lengths: list[int], other: list[int]) -> bool:
    """Whether `lengths` beat `other` by two standard errors of the signed ranks, on the scrambles that both have.

    Ranks, because a narrow beam's few failures would otherwise drown every other difference.
    """
    gains = np.array([theirs - ours for ours, theirs in zip(lengths, other, strict=False) if theirs != ours])
    sizes = np.sort(np.abs(gains))
    ranks = (sizes.searchsorted(np.abs(gains)) + sizes.searchsorted(np.abs(gains), "right") + 1) / 2
    return bool(np.sign(gains) @ ranks > 2 * np.linalg.norm(ranks))


def other_mixtures(model: Model | OwnModel) -> Iterator[Model | OwnModel]:
    """The model with more, and with less, trust in its predicted distances."""
    mixture = model.mixture
    for factor in (2, 1 / 2) if mixture.policy_weight else ():
        yield dataclasses.replace(model, mixture=mixture._replace(q_weight=round(mixture.q_weight * factor, 4)))
