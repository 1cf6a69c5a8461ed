"""Random walks away from the goal: the training data. They are made on the training device."""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from pipelines.cayley.permutations import cycle_order
from pipelines.cayley.pieces import Pieces

MAX_TURNS = 100


class Samples(NamedTuple):
    """states: int16 [n, pieces]. depths: float32 [n], the walk's steps so far.

    homeward: bool [n, moves], the moves that undo a step. outward: bool [n, moves], those that would go on walking.
    """

    states: Tensor
    depths: Tensor
    homeward: Tensor
    outward: Tensor

    def pick(self, index: Tensor) -> "Samples":
        return Samples(*(field.index_select(0, index) for field in self))


class Walker:
    """No walk cancels: not directly, not through moves that commute, and not by turning over half way round."""

    def __init__(self, pieces: Pieces, device: torch.device, seed: int) -> None:
        puzzle = pieces.puzzle
        self.generator = torch.Generator(device).manual_seed(seed)
        orders = np.array([min(cycle_order(move), 2 * MAX_TURNS) for move in puzzle.moves])
        max_turns = np.where(puzzle.inverse >= 0, orders // 2, orders - 1).clip(max=MAX_TURNS)
        self.home = torch.tensor(pieces.home.astype(np.int16), device=device)
        self.step_back = torch.tensor(pieces.step_back.astype(np.int16), device=device)
        self.commutes = torch.tensor(puzzle.commutes, dtype=torch.int8, device=device)
        self.max_turns = torch.tensor(max_turns, dtype=torch.int8, device=device)
        self.inverse = torch.tensor(puzzle.inverse, device=device)

    def walks(self, count: int, length: int) -> Samples:
        """Every state of `count` walks, by depth."""
        device, has_inverse = self.home.device, self.inverse >= 0
        states = self.home.expand(count, -1)
        # How often each move's inverse was applied since the last step that it does not commute with.
        turns = torch.zeros((count, len(self.inverse)), dtype=torch.int8, device=device)
        allowed = turns < self.max_turns
        steps = []
        for depth in range(1, length + 1):
            draws = torch.rand(allowed.shape, generator=self.generator, device=device)
            moves = (draws + allowed).argmax(dim=1)
            states = self.step_back[moves].gather(1, states.long())
            turns = (turns * self.commutes[moves]).clamp_(max=MAX_TURNS)
            turns.scatter_add_(1, moves[:, None], torch.ones_like(turns[:, :1]))
            homeward = turns > 0
            allowed = (turns < self.max_turns) & ~(homeward[:, self.inverse] & has_inverse)
            outward = allowed[:, self.inverse] & has_inverse
            steps.append((states, torch.full((count,), float(depth), device=device), homeward, outward))
        return Samples(*map(torch.cat, zip(*steps, strict=True)))

    def batches(self, size: int, count: int, length: int) -> list[Samples]:
        """`count` batches of `size` shuffled samples."""
        samples = self.walks(math.ceil(size * count / length), length)
        order = torch.randperm(len(samples.depths), generator=self.generator, device=self.home.device)
        return [samples.pick(index) for index in order[: size * count].split(size)]
