"""The game: walk from the origin through every vertex and back. These kernels alone state its rules."""

import numpy as np
from numba import njit

from pipelines.cycles.torus import NO_ARC, Tables, Torus

NEW_VERTEX = 1.0
CYCLE_CLOSED = 100.0
REVISIT = -10.0
SCALARS = 5
"""An observation is i, j, k, the steps taken and (i + j + k) mod m, each scaled to below 1, then m³ visited bits."""


@njit(cache=True, inline="always")
def is_legal(successors: np.ndarray, visited: np.ndarray, vertex: int, steps: int, action: int) -> bool:
    target = successors[vertex, action]
    return target != NO_ARC and (not visited[target] or (target == 0 and steps == len(visited) - 1))


@njit(cache=True, inline="always")
def take_step(successors: np.ndarray, visited: np.ndarray, vertex: int, steps: int, action: int) -> tuple[int, float]:
    """The next vertex and the reward. Any reward but `NEW_VERTEX` ends the episode."""
    if not is_legal(successors, visited, vertex, steps, action):
        return vertex, REVISIT
    target = int(successors[vertex, action])
    visited[target] = True
    return target, CYCLE_CLOSED if target == 0 else NEW_VERTEX


@njit(cache=True, inline="always")
def write_scalars(m: int, vertex: int, steps: int, out: np.ndarray) -> None:
    i, j, k = vertex // (m * m), vertex // m % m, vertex % m
    out[0], out[1], out[2], out[3], out[4] = i / m, j / m, k / m, steps / m**3, (i + j + k) % m / m


class Environment:
    """A batch of games on one graph. A game that has ended must be reset before its next step."""

    def __init__(self, torus: Torus, games: int = 1) -> None:
        self.tables = torus.tables
        self.vertices = np.zeros(games, np.int64)
        self.steps = np.zeros(games, np.int64)
        self.visited = np.zeros((games, torus.size), bool)
        self.reset()

    def reset(self, games: np.ndarray | slice = slice(None)) -> None:
        """Puts these games, by default all, back at the origin."""
        self.vertices[games] = self.steps[games] = self.visited[games] = 0
        self.visited[games, 0] = True

    def observations(self) -> np.ndarray:
        """float32 [games, m³ + 5]."""
        scalars = _scalars(self.tables.m, self.vertices, self.steps)
        return np.concatenate([scalars, self.visited], axis=1, dtype=np.float32)

    def masks(self) -> np.ndarray:
        """bool [games, 3]: the legal actions. At a dead end there is none, and any action ends the game."""
        return _masks(self.tables, self.visited, self.vertices, self.steps)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each game's reward, and whether it has ended."""
        actions = np.asarray(actions, np.int64)
        if actions.shape != self.vertices.shape or actions.min() < 0 or actions.max() > 2:
            raise ValueError(f"expected {len(self.vertices)} actions, each 0, 1 or 2")
        rewards = _step(self.tables, self.visited, self.vertices, self.steps, actions)
        return rewards, rewards != NEW_VERTEX


@njit(cache=True)
def _scalars(m: int, vertices: np.ndarray, steps: np.ndarray) -> np.ndarray:
    scalars = np.empty((len(vertices), SCALARS), np.float32)
    for game in range(len(vertices)):
        write_scalars(m, vertices[game], steps[game], scalars[game])
    return scalars


@njit(cache=True)
def _masks(tables: Tables, visited: np.ndarray, vertices: np.ndarray, steps: np.ndarray) -> np.ndarray:
    masks = np.empty((len(vertices), 3), np.bool_)
    for game in range(len(vertices)):
        for action in range(3):
            masks[game, action] = is_legal(tables.successors, visited[game], vertices[game], steps[game], action)
    return masks


@njit(cache=True)
def _step(
    tables: Tables, visited: np.ndarray, vertices: np.ndarray, steps: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    rewards = np.empty(len(vertices), np.float32)
    for game in range(len(vertices)):
        vertices[game], rewards[game] = take_step(
            tables.successors, visited[game], vertices[game], steps[game], actions[game]
        )
        steps[game] += 1
    return rewards
