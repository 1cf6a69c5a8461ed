"""DQN (Mnih et al. 2015) in place of the value-blind Q-table: a network reads which inputs were queried so far."""

import copy
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn

from pipelines.parity.q_learning import WINDOW, default_episodes, has_converged
from pipelines.parity.search import Guess, Task
from pipelines.parity.settings import ParitySettings

GAMES = 32
"""Played side by side, before each update."""
REPLAYED = 64
"""Episodes per update."""
MEMORY = 2**15
UPDATES_PER_TARGET = 20
LEARNING_RATE = 0.003
LEAST_EPISODES = 225_000
"""Exploration alone takes half of these to die down."""


def dqn(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    samples, n, k = task.samples, task.samples.n, task.k
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**32)))
        network = nn.Sequential(nn.Linear(n, settings.hidden), nn.ReLU(), nn.Linear(settings.hidden, n))
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    inputs, labels = samples.unpack(samples.inputs), samples.unpack(samples.labels)
    queries, correct = np.zeros((MEMORY, k), np.int64), np.zeros(MEMORY, bool)
    target = copy.deepcopy(network)
    for update, played in enumerate(
        range(0, settings.episodes or max(LEAST_EPISODES, default_episodes(task)), GAMES), 1
    ):
        slots, rows = np.arange(played, played + GAMES) % MEMORY, rng.integers(samples.size, size=GAMES)
        # Per update: at the table's pace, exploration ends before the network has seen the secret often enough.
        epsilon = max(settings.epsilon_decay**update, settings.least_epsilon)
        greedy, *games = _play(network, n, k, np.array([0] + [epsilon] * GAMES), rng)
        queries[slots] = games
        correct[slots] = np.bitwise_xor.reduce(inputs[queries[slots], rows[:, None]], axis=1) == labels[rows]
        episodes = played + GAMES
        converged = has_converged(task, greedy, int(correct[np.arange(episodes - WINDOW, episodes) % MEMORY].sum()))
        yield Guess(greedy, episodes, episodes * converged, (1,) * k, k)
        if converged:
            return
        replayed = rng.integers(min(episodes, MEMORY), size=REPLAYED)
        rewards = torch.from_numpy(correct[replayed]) * 2.0 - 1
        optimizer.zero_grad()
        _loss(network, target, n, torch.from_numpy(queries[replayed]), rewards, settings.discount).backward()
        optimizer.step()
        if update % UPDATES_PER_TARGET == 0:
            target.load_state_dict(network.state_dict())


@torch.no_grad()
def _play(network: nn.Module, n: int, k: int, epsilons: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The queries [games, k]."""
    queried, queries = np.zeros((len(epsilons), n), np.float32), np.empty((len(epsilons), k), np.int64)
    for step in range(k):
        values = network(torch.from_numpy(queried)).numpy()
        exploring = rng.random(len(epsilons)) < epsilons
        values[exploring] = rng.random((exploring.sum(), n))
        queries[:, step] = np.where(queried, -np.inf, values).argmax(axis=1)
        queried[np.arange(len(epsilons)), queries[:, step]] = 1
    return queries


def _loss(network: nn.Module, target: nn.Module, n: int, queries: Tensor, rewards: Tensor, discount: float) -> Tensor:
    asked = nn.functional.one_hot(queries, n).float()
    states = asked.cumsum(dim=1) - asked
    with torch.no_grad():
        onward = target(states[:, 1:]).masked_fill(states[:, 1:] > 0, -torch.inf).amax(dim=2)
    targets = torch.cat([discount * onward, rewards[:, None]], dim=1)
    return nn.functional.mse_loss((network(states) * asked).sum(dim=2), targets)
