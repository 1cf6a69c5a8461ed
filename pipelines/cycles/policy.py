"""The three actor-critic networks, their file, and transfer between sizes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.torch
import torch
from numba import njit
from torch import Tensor, nn

from pipelines.cycles.rollouts import GNN, GNN_INPUTS, GNN_NODES, LOCAL, MLP, VIEW_WIDTHS, Episode, Network
from pipelines.errors import InputError
from pipelines.files import replacing

KINDS = {"mlp": MLP, "gnn": GNN, "local": LOCAL}
USUAL_HIDDEN = {"mlp": 128, "gnn": 64, "local": 128}
FORMAT = "cycles-policy-1"
INPUT_LAYER = ("visited", "first", "first_bias")


def bytes_needed(architecture: str, m: int, hidden: int | None, batch: int) -> int:
    """The peak, as measured, of an update on `batch` episodes that all close a cycle. With 0, of playing alone."""
    hidden = hidden or USUAL_HIDDEN[architecture]
    weights = 16 * hidden if architecture == "mlp" else 0  # a row for each vertex, its gradient and Adam's moments
    step = 600 + hidden * (108 if architecture == "gnn" else 18)
    return m**3 * (weights + batch * step)


class Policy(nn.Module):
    """Two hidden layers, then three logits and a value.

    `mlp` reads the whole observation. `gnn` passes messages twice, and is read at the current vertex.
    `local` reads 18 bits around the current vertex. Only the size of `mlp` depends on m.
    """

    def __init__(self, architecture: str, m: int, hidden: int | None, rng: np.random.Generator) -> None:
        super().__init__()
        self.architecture, self.m, self.kind = architecture, m, KINDS[architecture]
        self.hidden = hidden or USUAL_HIDDEN[architecture]
        bits = m**3 if self.kind == MLP else 0
        inputs = GNN_INPUTS - 1 if self.kind == GNN else VIEW_WIDTHS[self.kind]
        inner = 2 * self.hidden if self.kind == GNN else self.hidden

        def draw(fan_in: int, *shape: int) -> nn.Parameter:
            """As `nn.Linear` does."""
            return nn.Parameter(torch.from_numpy(rng.uniform(-1, 1, shape) / fan_in**0.5).float())

        self.visited = draw(bits + inputs, bits, self.hidden)
        self.first, self.first_bias = draw(bits + inputs, inputs, self.hidden), draw(bits + inputs, self.hidden)
        self.second, self.second_bias = draw(inner, inner, self.hidden), draw(inner, self.hidden)
        self.head, self.head_bias = draw(self.hidden, self.hidden, 4), draw(self.hidden, 4)

    def network(self) -> Network:
        """For compiled play. It shares this policy's memory, and so follows its training."""
        return Network(self.kind, **{name: weights.numpy() for name, weights in self.state_dict().items()})

    def forward(self, episodes: Sequence[Episode]) -> tuple[Tensor, Tensor]:
        """Logits [steps, 3], not yet masked, and values [steps], for the steps of all the episodes in turn."""
        views = torch.from_numpy(np.concatenate([episode.views for episode in episodes]))
        if self.kind == GNN:
            nodes = views.view(-1, GNN_INPUTS)
            states = torch.addmm(self.first_bias, nodes[:, :-1], self.first).relu_().view(-1, GNN_NODES, self.hidden)
            shares = nodes[:, -1].view(-1, 1, GNN_NODES)
            own = torch.eye(1, GNN_NODES).expand_as(shares)
            inner = torch.bmm(torch.cat([own, shares], dim=1), states).flatten(1)
        else:
            inner = torch.addmm(self.first_bias, views, self.first)
            if self.kind == MLP:
                vertices = np.concatenate([episode.vertices for episode in episodes])
                inner = _AddVisited.apply(inner, self.visited, vertices)
            inner = inner.relu_()
        outer = torch.addmm(self.second_bias, inner, self.second).relu_()
        if self.kind == GNN:
            outer = outer + inner[:, : self.hidden]
        outputs = torch.addmm(self.head_bias, outer, self.head)
        return outputs[:, :3], outputs[:, 3]

    def transferred(self, m: int, transfer: str, rng: np.random.Generator) -> "Policy":
        """A copy for another m. `partial` draws a new input layer. `zero-padded` draws only the rows of the extra
        inputs: had this policy been trained on observations padded with zeros, it would have left just those untouched.
        """
        policy = Policy(self.architecture, m, self.hidden, rng)
        for name, weights in policy.state_dict().items():
            if transfer == "zero-padded" or name not in INPUT_LAYER:
                kept = self.state_dict()[name][: len(weights)]
                weights[: len(kept)] = kept
        return policy

    def save(self, path: Path) -> None:
        facts = {"format": FORMAT, "architecture": self.architecture, "m": str(self.m)}
        with replacing(path) as scratch:
            safetensors.torch.save_file(self.state_dict(), scratch, facts)

    @classmethod
    def load(cls, path: Path) -> "Policy":
        try:
            with safetensors.safe_open(path, "pt") as file:
                facts = file.metadata() or {}
            if facts.get("format") != FORMAT:
                raise ValueError(f"its format is {facts.get('format')!r}, not {FORMAT!r}")
            weights = safetensors.torch.load_file(path)
            policy = cls(facts["architecture"], int(facts["m"]), len(weights["head"]), np.random.default_rng(0))
            policy.load_state_dict(weights)
        except (safetensors.SafetensorError, KeyError, RuntimeError, ValueError) as error:
            raise InputError(f"{path}: not a model from `rl cycles train`: {error}") from error
        return policy


class _AddVisited(torch.autograd.Function):
    """Adds `visited bits @ weights` to each step, as a running sum. Only an episode's first step is at the origin."""

    @staticmethod
    def forward(context: Any, steps: Tensor, weights: Tensor, vertices: np.ndarray) -> Tensor:
        context.mark_dirty(steps)
        context.vertices, context.shape = vertices, weights.shape
        _add_running_sums(steps.detach().numpy(), weights.detach().numpy(), vertices)
        return steps

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        of_weights = torch.zeros(context.shape)
        _add_remaining_sums(of_weights.numpy(), gradient.contiguous().numpy(), context.vertices)
        return gradient, of_weights, None


@njit("void(float32[:, ::1], float32[:, ::1], int64[::1])", cache=True)
def _add_running_sums(steps: np.ndarray, weights: np.ndarray, vertices: np.ndarray) -> None:
    total = np.empty(steps.shape[1], np.float32)
    for step, vertex in enumerate(vertices):
        for unit in range(len(total)):
            total[unit] = weights[vertex, unit] + (total[unit] if vertex else np.float32(0))
            steps[step, unit] += total[unit]


@njit("void(float32[:, ::1], float32[:, ::1], int64[::1])", cache=True)
def _add_remaining_sums(weights: np.ndarray, steps: np.ndarray, vertices: np.ndarray) -> None:
    total = np.zeros(steps.shape[1], np.float32)
    for step in range(len(vertices) - 1, -1, -1):
        vertex = vertices[step]
        for unit in range(len(total)):
            remaining = total[unit] + steps[step, unit]
            weights[vertex, unit] += remaining
            total[unit] = remaining if vertex else np.float32(0)
