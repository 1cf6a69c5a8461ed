"""Searching with a researcher's own torch module."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from pipelines.cayley.beam import Scorer
from pipelines.cayley.mixture import DISTANCE_ALONE, Mixture
from pipelines.cayley.network import Heads
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.scorers import CHILDREN_AT_ONCE, ValueScorer
from pipelines.errors import InputError


def module_heads(module: torch.nn.Module, pieces: Pieces, states: np.ndarray) -> Heads:
    """What a module says of piece states. It takes sticker colours, int64 [n, stickers], on the device of its weights.

    It returns each state's distance, [n]; the distance after each move, [n, moves]; or those and a policy's logits,
    [n, 2, moves].
    """
    device, moves = next(module.parameters(), torch.empty(0)).device, len(pieces.step)
    outputs = module(torch.from_numpy(pieces.decode(states)).to(device))
    if not isinstance(outputs, Tensor):
        raise InputError(f"the module returned a {type(outputs).__name__}; expected one tensor")
    outputs = outputs.float()
    if outputs.shape in ((len(states),), (len(states), 1)):
        return Heads(value=outputs.flatten())
    if outputs.shape == (len(states), moves):
        return Heads(q=outputs)
    if outputs.shape == (len(states), 2, moves):
        return Heads(*outputs.unbind(dim=1))
    expected = f"[n], [n, {moves}] or [n, 2, {moves}]"
    raise InputError(f"the module returned {list(outputs.shape)} for {len(states)} states; expected {expected}")


def module_scorer(module: torch.nn.Module, puzzle: Puzzle, mixture: Mixture = DISTANCE_ALONE) -> Scorer:
    """See `module_heads` for what the module takes and returns."""
    pieces = Pieces.of(puzzle)
    module.eval()

    @torch.inference_mode()
    def predict(states: np.ndarray) -> Any:
        return module_heads(module, pieces, states)

    trial = predict(pieces.home[None].repeat(2, axis=0))
    if mixture.policy_weight and trial.logits is None:
        raise InputError("this module has no policy to weigh")
    if trial.q is None:
        return ValueScorer(lambda states: predict(states).value.cpu().numpy(), pieces, mixture)

    class PerMove:
        memory = mixture.memory

        def costs(self, states: np.ndarray, out: np.ndarray) -> None:
            for start in range(0, len(states), CHILDREN_AT_ONCE):
                q, logits, _ = predict(states[start : start + CHILDREN_AT_ONCE])
                surprisal = 0 if logits is None else -logits.log_softmax(dim=1)
                costs = mixture.q_weight * q + mixture.policy_weight * surprisal
                out[start : start + CHILDREN_AT_ONCE] = costs.cpu().numpy()

    return PerMove()
