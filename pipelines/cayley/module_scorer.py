"""Searching with a researcher's own torch module."""

import runpy
from pathlib import Path

import numpy as np
import torch

from pipelines.cayley.beam import Scorer
from pipelines.cayley.model import Mixture
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.scorers import CHILDREN_AT_ONCE, ValueScorer
from pipelines.errors import InputError


def module_scorer(module: torch.nn.Module, puzzle: Puzzle, memory: float = 0.0) -> Scorer:
    """`module` takes sticker colours, int64 [n, stickers], on the device of its weights.

    It returns each state's distance, [n], or the distance after each move, [n, moves]. Lower is better.
    """
    pieces = Pieces.of(puzzle)
    device = next(module.parameters(), torch.empty(0)).device
    module.eval()

    @torch.inference_mode()
    def predict(states: np.ndarray) -> np.ndarray:
        return module(torch.from_numpy(pieces.decode(states)).to(device)).float().cpu().numpy()

    shape = predict(pieces.home[None].repeat(2, axis=0)).shape
    if shape in ((2,), (2, 1)):
        return ValueScorer(predict, pieces, Mixture(memory, 1, 0))
    if shape != (2, len(puzzle.moves)):
        raise InputError(f"the module returned {list(shape)} for 2 states; expected [2] or [2, {len(puzzle.moves)}]")

    class PerMove:
        def __init__(self) -> None:
            self.memory = memory

        def costs(self, states: np.ndarray, out: np.ndarray) -> None:
            for start in range(0, len(states), CHILDREN_AT_ONCE):
                out[start : start + CHILDREN_AT_ONCE] = predict(states[start : start + CHILDREN_AT_ONCE])

    return PerMove()


def load_module(path: Path, puzzle: Puzzle) -> torch.nn.Module:
    """Runs a Python file, and calls its `heuristic(puzzle)`."""
    heuristic = runpy.run_path(str(path)).get("heuristic")
    if not callable(heuristic):
        raise InputError(f"{path}: define `heuristic(puzzle)`, which returns a torch module")
    return heuristic(puzzle)
