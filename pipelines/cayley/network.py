"""The trainable form of a `Model`: the same residual MLP, with its weights tied under the puzzle's symmetries."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from pipelines.cayley.embedding import FeatureSum, sum_of_rows
from pipelines.cayley.model import Features, Model
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.tying import Tying

RANGE_QUANTILE = 0.99999


class Heads(NamedTuple):
    """q: [n, moves], the distance left after each move. logits: [n, moves], which leads home. value: [n]."""

    q: Tensor
    logits: Tensor
    value: Tensor


class Tied(nn.Module):
    """A matrix assembled from shared runs of channels."""

    index: Tensor

    def __init__(self, index: np.ndarray, channels: int, deviation: float) -> None:
        super().__init__()
        self.register_buffer("index", torch.tensor(index, dtype=torch.int32), persistent=False)
        self.runs = nn.Parameter(torch.randn(int(index.max()) + 1, channels) * deviation)

    def forward(self, dtype: torch.dtype = torch.float32) -> Tensor:
        return sum_of_rows(self.index.view(-1, 1), self.runs.to(dtype)).view(len(self.index), -1)

    @torch.no_grad()
    def assign(self, dense: np.ndarray) -> None:
        self.runs[self.index.flatten()] = torch.tensor(dense).reshape(-1, self.runs.shape[1]).to(self.runs)


class Network(nn.Module):
    def __init__(
        self, pieces: Pieces, features: Features, tying: Tying, *, hidden: int, layers: int, depth: int
    ) -> None:
        """`depth` is the largest distance that Q must express."""
        super().__init__()
        self.pieces, self.features, self.symmetries = pieces, features, tying.order
        self.depth, self.q_unit, self.q_middle = depth, depth / 8, depth / 2
        channels = hidden // tying.order
        self.feature_sum = FeatureSum(features)
        self.embedding = Tied(tying.embedding(pieces, features), channels, 0.5 * len(features.a) ** -0.5)
        layer_index = tying.layer(channels)
        self.layers = nn.ModuleList(Tied(layer_index, channels, 0.5 * hidden**-0.5) for _ in range(layers))
        self.biases = Tied(np.arange(layers + 1)[:, None].repeat(tying.order, axis=1), channels, 0)
        self.head = Tied(_for_all_heads(tying.per_move()), channels, 0.1 * hidden**-0.5)
        self.head_bias = Tied(_for_all_heads(tying.symmetries.moves.min(axis=0)[:, None]), 1, 0)

    def forward(self, states: Tensor, dtype: torch.dtype = torch.float32) -> Heads:
        hidden = self._activations(states, dtype)[-1]
        outputs = linear(hidden, self.head(dtype)).float() + self.head_bias().T
        q, logits = outputs[:, :-1].chunk(2, dim=1)
        return Heads(q * self.q_unit + self.q_middle, logits, outputs[:, -1] * self.q_unit + self.q_middle)

    @torch.no_grad()
    def export(self, states: Tensor, **described: Any) -> Model:
        """The dense model. `states` are a sample on which to measure the activations."""
        activations = torch.stack(self._activations(states, torch.float32))
        per_channel = activations.view(len(activations), -1, self.biases.runs.shape[1])
        ranges = per_channel.topk(int(per_channel.shape[1] * (1 - RANGE_QUANTILE)) + 1, dim=1).values[:, -1]
        unit, middle = self._head_scale()
        hidden = activations.shape[2]
        return Model(
            self.pieces.puzzle.fingerprint,
            self.features,
            embedding=_array(self.embedding()),
            layers=np.array([_array(layer()) for layer in self.layers], np.float32).reshape(-1, hidden, hidden),
            biases=_array(self.biases()),
            head=_array(self.head()) * unit[:, None],
            head_bias=_array(self.head_bias())[:, 0] * unit + middle,
            ranges=_array(ranges.repeat(1, self.symmetries)),
            symmetries=self.symmetries,
            depth=self.depth,
            **described,
        )

    def assign(self, model: Model) -> None:
        """Takes over the weights of a model of the same shape."""
        unit, middle = self._head_scale()
        self.embedding.assign(model.embedding)
        for layer, dense in zip(self.layers, model.layers, strict=True):
            layer.assign(dense)  # type: ignore[operator]
        self.biases.assign(model.biases)
        self.head.assign(model.head / unit[:, None])
        self.head_bias.assign((model.head_bias - middle) / unit)

    def _activations(self, states: Tensor, dtype: torch.dtype) -> list[Tensor]:
        biases = self.biases(dtype)
        stages = [(self.feature_sum(states, self.embedding(dtype)) + biases[0]).relu_()]
        for layer, bias in zip(self.layers, biases[1:], strict=True):
            stages.append(stages[-1] + linear(stages[-1], layer(dtype), bias).relu_())
        return stages

    def _head_scale(self) -> np.ndarray:
        """The factor and the offset that take each raw output to a distance or a logit."""
        distance, logit, moves = (self.q_unit, self.q_middle), (1, 0), len(self.pieces.step)
        return np.array([distance] * moves + [logit] * moves + [distance], np.float32).T


def _for_all_heads(per_move: np.ndarray) -> np.ndarray:
    """Q and the policy have a row a move. The value has one row, which reads every orbit alike."""
    runs = per_move.max() + 1
    return np.concatenate([per_move, per_move + runs, np.full_like(per_move[:1], 2 * runs)])


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.cpu().numpy().copy()
