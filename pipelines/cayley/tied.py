"""A trainable matrix whose weights are shared, as `Tying` says."""

import numpy as np
import torch
from torch import Tensor, nn


class Tied(nn.Module):
    """A matrix assembled from shared runs of channels."""

    index: Tensor

    def __init__(self, index: np.ndarray, channels: int, deviation: float) -> None:
        super().__init__()
        self.register_buffer("index", torch.tensor(index, dtype=torch.int64), persistent=False)
        self.runs = nn.Parameter(torch.randn(int(index.max()) + 1, channels) * deviation)

    def forward(self) -> Tensor:
        return self.runs.index_select(0, self.index.view(-1)).view(len(self.index), -1)

    @torch.no_grad()
    def assign(self, dense: Tensor) -> None:
        self.runs[self.index.flatten()] = dense.reshape(-1, self.runs.shape[1])
