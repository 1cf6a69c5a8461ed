"""The trainable form of a `Model`: the same residual MLP, with its weights tied under the puzzle's symmetries."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from pipelines.cayley.embedding import Embedding
from pipelines.cayley.model import Features, Model, hadamard
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.tied import Tied
from pipelines.cayley.tying import Tying

LAYER_RATE, HEAD_RATE = 110, 36
"""Their learning rates, as multiples of the embedding's rate divided by the number of units."""


class Heads(NamedTuple):
    """q: [n, moves], the distance left after each move. logits: [n, moves], which leads home. value: [n]."""

    q: Tensor | None = None
    logits: Tensor | None = None
    value: Tensor | None = None


class Network(nn.Module):
    hadamard: Tensor
    usage: Tensor
    means: Tensor

    def __init__(
        self, pieces: Pieces, features: Features, tying: Tying, *, hidden: int, layers: int, depth: int
    ) -> None:
        """`depth` is the largest distance that Q must express."""
        super().__init__()
        self.pieces, self.features, self.symmetries = pieces, features, tying.order
        self.depth, self.q_unit, self.q_middle = depth, depth / 8, depth / 2
        self.hidden, self.blocks, self.channels = hidden, tying.blocks, hidden // tying.order
        self.embedding = Embedding(features, tying.embedding(pieces, features), self.channels, self.blocks)
        layer_index = tying.layer(self.channels)
        self.layers = nn.ModuleList(Tied(layer_index, self.channels, 0.5 * hidden**-0.5) for _ in range(layers))
        self.head = Tied(_for_all_heads(tying.per_move()), self.channels, 0.1 * hidden**-0.5)
        self.biases = nn.Parameter(torch.zeros(layers + 1, self.channels))
        self.head_bias = Tied(_for_all_heads(tying.symmetries.moves.min(axis=0)[:, None]), 1, 0)
        self.register_buffer("hadamard", torch.tensor(hadamard(self.blocks)), persistent=False)
        self.register_buffer("usage", torch.zeros(len(self.embedding.runs)))
        self.register_buffer("means", torch.zeros(layers + 1, self.channels))

    def forward(self, states: Tensor, dtype: torch.dtype = torch.float32) -> Heads:
        hidden, head = self._activations(states, dtype)[-1], self.head()
        products = hidden @ self.embedding.by_block(head.to(dtype)).mT
        outputs = products.sum(dim=0, dtype=torch.float32) + self._head_bias(head)
        q, logits = outputs[:, :-1].chunk(2, dim=1)
        return Heads(q * self.q_unit + self.q_middle, logits, outputs[:, -1] * self.q_unit + self.q_middle)

    def learning_rates(self) -> list[tuple[list[Tensor], float]]:
        """Groups of weights, each with its share of the learning rate."""
        return [
            ([self.embedding.runs, self.biases, self.head_bias.runs], 1),
            (list(self.layers.parameters()), LAYER_RATE / self.hidden),
            ([self.head.runs], HEAD_RATE / self.hidden),
        ]

    @torch.no_grad()
    def recentre(self, states: Tensor) -> None:
        """Makes each weight act on its input's departure from the mean on these states. No output changes.

        Inputs are never negative, so a step would otherwise push all of a channel's weights one way and switch it off.
        """
        biases, head_bias = self._biases([layer() for layer in self.layers]), self._head_bias(self.head())
        self.means = self._by_channel(self._activations(states, torch.float32)).mean(dim=(1, 2, 3))
        self.usage = self.embedding.usage(states)
        self._set_biases(biases, head_bias)

    @torch.no_grad()
    def export(self, states: Tensor, **described: Any) -> Model:
        """The dense model. `states` are a sample on which to measure the activations."""
        mixed = self._by_channel(list(map(self._mix_blocks, self._activations(states, torch.float32))))
        ranges = mixed.abs().amax(dim=(2, 3)).repeat(1, 1, self.symmetries // self.blocks).flatten(1)
        layers, head, (unit, middle) = [layer() for layer in self.layers], self.head(), self._head_scale()
        return Model(
            self.pieces.puzzle.fingerprint,
            self.features,
            embedding=_array(self.embedding()),
            layers=np.array(list(map(self._dense, layers)), np.float32).reshape(-1, self.hidden, self.hidden),
            biases=_array(self._biases(layers).repeat(1, self.symmetries)),
            head=_array(head) * unit[:, None],
            head_bias=_array(self._head_bias(head)) * unit + middle,
            ranges=_array(ranges),
            symmetries=self.symmetries,
            blocks=self.blocks,
            depth=self.depth,
            **described,
        )

    def assign(self, model: Model) -> None:
        """Takes over the weights of a model of the same shape."""
        unit, middle = self._head_scale()
        self.embedding.assign(torch.tensor(model.embedding))
        for layer, dense in zip(self.layers, model.layers, strict=True):
            layer.assign(torch.tensor(dense[: self.hidden // self.blocks]))  # type: ignore[operator]
        self.head.assign(torch.tensor(model.head / unit[:, None]))
        self._set_biases(
            torch.tensor(model.biases[:, : self.channels]), torch.tensor((model.head_bias - middle) / unit)
        )

    def _activations(self, states: Tensor, dtype: torch.dtype) -> list[Tensor]:
        """Each is [blocks, n, units of a block], padded with zeros to whole vectors."""
        layers = [layer() for layer in self.layers]
        first_bias, *biases = map(self.embedding.by_unit, self._biases(layers).to(dtype))
        stages = [(self.embedding.sums(states, dtype) + first_bias).relu_()]
        for layer, bias in zip(layers, biases, strict=True):
            stages.append(stages[-1] + (self._multiply(stages[-1], layer) + bias).relu_())
        return stages

    def _multiply(self, inputs: Tensor, first_rows: Tensor) -> Tensor:
        """What the dense layer does, as one small product a block."""
        weights = self._mix_blocks(self.embedding.by_block(pad(first_rows, (0, 0, 0, self.embedding.padding))))
        return self._mix_blocks(self._mix_blocks(inputs) @ (weights / self.blocks).to(inputs.dtype).mT)

    def _mix_blocks(self, blocks: Tensor) -> Tensor:
        return (self.hadamard.to(blocks.dtype) @ blocks.flatten(1)).view_as(blocks) if self.blocks > 1 else blocks

    def _by_channel(self, stages: list[Tensor]) -> Tensor:
        """[stages, blocks, n, symmetries of a block, channels]."""
        return torch.stack(stages)[..., : self.embedding.size].unflatten(3, (-1, self.channels))

    def _dense(self, first_rows: Tensor) -> np.ndarray:
        by_block, block = _array(first_rows).reshape(len(first_rows), self.blocks, -1), np.arange(self.blocks)
        return np.concatenate([by_block[:, block ^ i] for i in block])

    def _biases(self, layers: list[Tensor]) -> Tensor:
        """[layers + 1, channels], less what the mean inputs add."""
        means = self.means.repeat(1, self.symmetries)
        added = (layer[: self.channels] @ mean for layer, mean in zip(layers, means, strict=False))
        return self.biases - torch.stack([self.usage @ self.embedding.runs, *added])

    def _head_bias(self, head: Tensor) -> Tensor:
        return self.head_bias()[:, 0] - head @ self.means[-1].repeat(self.symmetries)

    @torch.no_grad()
    def _set_biases(self, biases: Tensor, head_bias: Tensor) -> None:
        self.biases.add_(biases - self._biases([layer() for layer in self.layers]))
        self.head_bias.assign(self.head_bias()[:, 0] + head_bias - self._head_bias(self.head()))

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
