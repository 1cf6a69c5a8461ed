"""An episode of Monte Carlo tree search: UCB1 with random rollouts, or PUCT with a policy's priors and rollouts."""

import time

import numpy as np
from numba import njit

from pipelines import mcts
from pipelines.cycles.environment import CYCLE_CLOSED
from pipelines.cycles.rollouts import CONSTANT, Episode, Network, empty_episode, play_from
from pipelines.cycles.settings import TrainSettings
from pipelines.cycles.torus import Tables, Torus

MOST_NODES = 2**22
STEPS_BETWEEN_CLOCK_CHECKS = 2**19


def search(
    torus: Torus, network: Network, settings: TrainSettings, rng: np.random.Generator, deadline: float = np.inf
) -> Episode | None:
    """None if `time.monotonic()` passed the deadline first."""
    tree = mcts.new_tree(min(100 * settings.simulations, MOST_NODES), guided=network.kind != CONSTANT)
    episode = empty_episode(torus, network)
    chunk = max(1, STEPS_BETWEEN_CLOCK_CHECKS // torus.size)
    for played in range(torus.size):
        for done in range(0, settings.simulations, chunk):
            simulations, exploration = min(chunk, settings.simulations - done), float(settings.exploration)
            if _simulate(torus.tables, network, tree, episode, played, simulations, exploration, settings.anytime, rng):
                return episode
            if time.monotonic() > deadline:
                return None
        favourites = mcts.most_visited(tree)
        if not len(favourites):
            break
        episode.actions[played] = action = int(favourites[rng.integers(len(favourites))])
        mcts.advance(tree, action)
    steps = play_from(torus.tables, network, episode, played, torus.size, rng)
    return Episode(*(array[:steps] for array in episode))


@njit(cache=True)
def _simulate(
    tables: Tables,
    network: Network,
    tree: mcts.Tree,
    episode: Episode,
    played: int,
    simulations: int,
    exploration: float,
    anytime: bool,
    rng: np.random.Generator,
) -> bool:
    """Grows the tree below the first `played` actions. True if `anytime` and `episode` now holds a cycle."""
    size = len(episode.actions)
    legal, priors = np.empty(3, np.int32), np.empty(3, np.float32)
    for _ in range(simulations):
        leaf, depth = mcts.select(tree, exploration), played
        for action in mcts.path_to(tree, leaf):
            episode.actions[depth] = action
            depth += 1
        steps = play_from(tables, network, episode, depth, size if tree.guided else depth, rng)
        choices = 0
        for action in range(3):
            if depth < size and episode.masks[depth, action]:
                legal[choices], priors[choices] = action, episode.chances[depth, action]
                choices += 1
        if tree.guided:
            mcts.expand_all(tree, leaf, legal[:choices], priors)
        else:
            child = mcts.expand_one(tree, leaf, legal[:choices], rng) if choices else leaf
            if child != leaf:
                leaf, episode.actions[depth] = child, mcts.action_of(tree, child)
                depth += 1
            steps = play_from(tables, network, episode, depth, size, rng)
        closed = episode.rewards[steps - 1] == CYCLE_CLOSED
        if closed and anytime:
            return True
        mcts.backup(tree, leaf, 1.0 if closed else (steps - 1) / size)
    return False
