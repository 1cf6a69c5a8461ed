"""One game behind the Gymnasium interface."""

from typing import Any

import gymnasium
import numpy as np

from pipelines.cycles.environment import CYCLE_CLOSED, SCALARS, Environment
from pipelines.cycles.torus import Torus


class HamiltonianCycleEnv(gymnasium.Env):
    def __init__(self, torus: Torus) -> None:
        self.game = Environment(torus)
        self.observation_space = gymnasium.spaces.Box(0, 1, (torus.size + SCALARS,), np.float32)
        self.action_space = gymnasium.spaces.Discrete(3)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.game.reset()
        return self.game.observations()[0], {}

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        (reward,), (ended,) = self.game.step(np.array([action]))
        info = {"is_success": bool(reward == CYCLE_CLOSED)}
        return self.game.observations()[0], float(reward), bool(ended), False, info

    def action_masks(self) -> np.ndarray:
        """The name that sb3-contrib looks for."""
        return self.game.masks()[0]
