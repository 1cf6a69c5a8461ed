"""Runs an agent for its episodes or its budget."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import TYPE_CHECKING

import numpy as np

from pipelines.cycles.baselines import FIXED_ORDERS, RANDOM
from pipelines.cycles.history import WINDOW, History
from pipelines.cycles.rollouts import Episode, play
from pipelines.cycles.settings import ARCHITECTURES, TrainSettings
from pipelines.cycles.torus import Torus
from pipelines.cycles.tree_search import search
from pipelines.errors import InputError
from pipelines.machine import require_memory
from pipelines.reporting import SILENT, Reporter

if TYPE_CHECKING:  # agents without a network start seconds sooner without torch
    from pipelines.cycles.policy import Policy

TRAINING_SHARE = 0.95
"""Of a learner's budget. The rest is for the fresh episodes that test it."""
SECONDS_BETWEEN_CHECKPOINTS = 20
EPISODES_PER_METRIC = 10


def starting_policy(m: int, settings: TrainSettings, source: "Policy | None" = None) -> "Policy | None":
    """The network that the agent trains or follows: a new one, or `source` carried over to this m."""
    if source:
        _check_source(source, settings)
    if not (architecture := source.architecture if source else ARCHITECTURES.get(settings.agent)):
        return None
    from pipelines.cycles.policy import Policy, bytes_needed

    hidden, batch = source.hidden if source else settings.hidden, 0 if settings.agent == "mcts" else settings.batch
    what = f"{settings.agent} at m={m}, with these --hidden and --batch,"
    require_memory(bytes_needed(architecture, m, hidden, batch), what)
    rng = np.random.default_rng([settings.seed, m, 1])
    return source.transferred(m, settings.transfer, rng) if source else Policy(architecture, m, hidden, rng)


def _check_source(source: "Policy", settings: TrainSettings) -> None:
    if settings.agent != "mcts" and ARCHITECTURES.get(settings.agent) != source.architecture:
        takers = [agent for agent, taken in ARCHITECTURES.items() if taken == source.architecture]
        raise InputError(f"agent is {settings.agent}, but that network is for {', '.join(takers)} or mcts")
    if settings.hidden not in (None, source.hidden):
        raise InputError(f"hidden is {settings.hidden}, but that network has {source.hidden} units per layer")


def train(
    torus: Torus,
    settings: TrainSettings,
    policy: "Policy | None",
    reporter: Reporter = SILENT,
    history: History | None = None,
    checkpoint: Callable[[], None] = lambda: None,
) -> History:
    """`policy` comes from `starting_policy` and is trained in place. A `history` is continued, also in place."""
    history = history or History()
    rng = np.random.default_rng([settings.seed, history.episodes])
    learner = policy if settings.agent in ARCHITECTURES else None
    budget = settings.budget or math.inf
    allowed = budget * TRAINING_SHARE if learner else budget
    with _player(torus, settings, policy, history, rng) as next_episode:
        started, saved = time.monotonic() - history.seconds, history.seconds
        while history.episodes < settings.most_episodes and history.seconds < allowed:
            if learner and settings.stop and history.converged:
                break
            episode = next_episode(started + allowed)
            history.seconds = time.monotonic() - started
            if episode:
                _record(episode, history, settings, reporter)
            if history.seconds - saved > SECONDS_BETWEEN_CHECKPOINTS:
                checkpoint()
                saved = history.seconds
    if learner:
        network, history.tests = learner.network(), []
        while len(history.tests) < WINDOW and (not history.tests or time.monotonic() - started < budget):
            cycle = play(torus, network, rng).cycle
            history.tests.append(int(cycle is not None))
            history.cycle = history.cycle or cycle
    return history


@contextmanager
def _player(
    torus: Torus, settings: TrainSettings, policy: "Policy | None", history: History, rng: np.random.Generator
) -> Iterator[Callable[[float], Episode | None]]:
    """Yields a function from a deadline to the agent's next episode, already compiled."""
    network = policy.network() if policy else RANDOM
    play(torus, network, np.random.default_rng(0))
    if settings.agent == "random":
        yield lambda _: play(torus, RANDOM, rng)
    elif settings.agent == "fixed-order":
        turns = count(history.episodes)
        yield lambda _: play(torus, FIXED_ORDERS[next(turns) % len(FIXED_ORDERS)], rng)
    elif settings.agent == "mcts":
        search(Torus(2), RANDOM, TrainSettings(anytime=False), np.random.default_rng(0))
        yield lambda deadline: search(torus, network, settings, rng, deadline)
    else:
        from pipelines.cycles.learning import Learner, one_fast_thread

        assert policy
        learner = Learner(policy, settings)
        with one_fast_thread():
            yield lambda _: learner.learn_from(play(torus, network, rng))


def _record(episode: Episode, history: History, settings: TrainSettings, reporter: Reporter) -> None:
    cycle = episode.cycle
    history.successes.append(int(cycle is not None))
    history.lengths.append(len(episode.actions))
    history.cycle = history.cycle or cycle
    success = history.recent_success()
    if not history.converged and history.episodes >= WINDOW and success >= settings.target:
        history.converged = history.episodes
    reporter.progress(history.episodes, settings.most_episodes, f"{success:.0%} success")
    if history.episodes % EPISODES_PER_METRIC == 0:
        visited = sum(history.lengths[-EPISODES_PER_METRIC:]) / EPISODES_PER_METRIC
        reporter.metric(episode=history.episodes, success=round(success, 3), visited=visited)
