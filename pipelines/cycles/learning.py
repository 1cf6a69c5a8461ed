"""The two policy-gradient updates: REINFORCE (Williams 1992) and PPO (Schulman et al. 2017)."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from numba import njit
from torch import Tensor

from pipelines.cycles.policy import Policy
from pipelines.cycles.rollouts import Episode
from pipelines.cycles.settings import TrainSettings

FORBIDDEN = -1e9
"""Finite, so that a dead end, where every action is masked, has a uniform policy instead of NaN."""


class Learner:
    def __init__(self, policy: Policy, settings: TrainSettings) -> None:
        self.policy, self.settings = policy, settings
        self.weights = [weights for weights in policy.parameters() if weights.numel()]
        self.optimizer = torch.optim.Adam(self.weights, settings.learning_rate, fused=True)
        self.episodes: list[Episode] = []

    def learn_from(self, episode: Episode) -> Episode:
        """Updates the policy once it has played a whole batch."""
        self.episodes.append(episode)
        if len(self.episodes) == self.settings.batch:
            discount = float(self.settings.discount)
            masked = ~np.concatenate([episode.masks for episode in self.episodes]).T.copy()
            actions = np.concatenate([episode.actions for episode in self.episodes])[None]
            returns = np.concatenate([discounted(episode.rewards, discount) for episode in self.episodes])
            update = self._reinforce if self.settings.agent == "reinforce" else self._ppo
            update(*map(torch.from_numpy, (masked, actions, returns)))
            self.episodes = []
        return episode

    def _reinforce(self, masked: Tensor, actions: Tensor, returns: Tensor) -> None:
        log_policy, _ = self._evaluate(masked)
        loss = -log_policy.gather(0, actions)[0] * _normalised(returns)
        self.optimizer.zero_grad()
        loss.sum().backward()
        self.optimizer.step()

    def _ppo(self, masked: Tensor, actions: Tensor, returns: Tensor) -> None:
        """The critic fits raw returns. With normalised ones, PPO stays as unreliable here as REINFORCE."""
        settings = self.settings
        for epoch in range(settings.epochs):
            log_policy, values = self._evaluate(masked)
            chosen = log_policy.gather(0, actions)[0]
            if epoch == 0:  # the policy is still the one that played
                played, advantages = chosen.detach(), _normalised(returns - values.detach())
            ratios = (chosen - played).exp()
            gain = torch.minimum(ratios * advantages, ratios.clamp(1 - settings.clip, 1 + settings.clip) * advantages)
            entropy = -(log_policy.exp() * log_policy).sum(0)
            loss = settings.value_weight * (values - returns).square() - gain - settings.entropy * entropy
            self.optimizer.zero_grad()
            loss.mean().backward()
            torch.nn.utils.clip_grad_norm_(self.weights, settings.max_gradient_norm, foreach=True)
            self.optimizer.step()

    def _evaluate(self, masked: Tensor) -> tuple[Tensor, Tensor]:
        """Log probabilities [3, steps], because torch vectorises along the last dimension, and values [steps]."""
        logits, values = self.policy(self.episodes)
        return logits.T.masked_fill(masked, FORBIDDEN).log_softmax(0), values


@contextmanager
def one_fast_thread() -> Iterator[None]:
    """An episode is too small to share out, and a confident policy's gradients are denormal numbers, which are slow."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)


def _normalised(values: Tensor) -> Tensor:
    return (values - values.mean()) / (values.std(correction=0) + 1e-8)


@njit("float32[::1](float32[::1], float64)", cache=True)  # a signature compiles it now, before any clock starts
def discounted(rewards: np.ndarray, discount: float) -> np.ndarray:
    returns = rewards.copy()
    for step in range(len(returns) - 2, -1, -1):
        returns[step] += discount * returns[step + 1]
    return returns
