"""The figures of docs/cycles.md that `rl cycles study` does not give.

python -m benchmarks.cycles peer        PPO beside sb3-contrib's MaskablePPO (pip install -e '.[benchmarks]')
python -m benchmarks.cycles decompose   every m from 3 to 100 by construction, and some by annealing
"""

import statistics
import time

import numpy as np
import torch
import typer

from pipelines.cycles.decomposition import decompose as find_decomposition
from pipelines.cycles.environment import CYCLE_CLOSED, Environment
from pipelines.cycles.gym import HamiltonianCycleEnv
from pipelines.cycles.history import WINDOW
from pipelines.cycles.settings import DecomposeSettings, TrainSettings
from pipelines.cycles.torus import Torus
from pipelines.cycles.training import starting_policy, train
from pipelines.cycles.verifier import find_fault

PEER_SETTINGS = {"games": 32, "n_steps": 32, "batch_size": 512, "n_epochs": 4, "learning_rate": 0.01}
"""The quickest of six sets tried, with 8 to 32 games and learning rates from 0.001 to 0.01."""

app = typer.Typer()


def peer_seconds(torus: Torus, seed: int, limit: float, games: int, **options: float) -> float:
    """Until 99 of the last 100 training episodes succeed; infinity if that takes longer than `limit`."""
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.vec_env import DummyVecEnv

    class Batched(DummyVecEnv):
        """The compiled batch of games, in place of a Python loop over single ones."""

        def __init__(self) -> None:
            super().__init__([lambda: HamiltonianCycleEnv(torus)] * games)
            self.games, self.successes = Environment(torus, games), []

        def reset(self) -> np.ndarray:
            self.games.reset()
            return self.games.observations()

        def step_wait(self) -> tuple:
            rewards, ended = self.games.step(self.actions)
            if ended.any():
                self.successes += (rewards[ended] == CYCLE_CLOSED).tolist()
                self.games.reset(ended)
            return self.games.observations(), rewards, ended, [{} for _ in range(games)]

        def env_method(self, *_: object, **__: object) -> np.ndarray:
            return self.games.masks()

    torch.distributions.Distribution.set_default_validate_args(False)
    environment = Batched()
    environment.step(environment.games.masks().argmax(axis=1))
    network = {"net_arch": [128, 128], "activation_fn": torch.nn.ReLU, "optimizer_kwargs": {"fused": True}}
    model = MaskablePPO("MlpPolicy", environment, policy_kwargs=network, seed=seed, device="cpu", **options)

    def converged() -> bool:
        return sum(environment.successes[-WINDOW:]) >= 99

    started = time.perf_counter()
    model.learn(10**9, callback=lambda *_: not converged() and time.perf_counter() - started < limit)
    return time.perf_counter() - started if converged() else np.inf


@app.command()
def peer(m: int = 7, seeds: int = 5, limit: float = 20) -> None:
    torus, ours, theirs = Torus(m), [], []
    for seed in range(seeds):
        settings = TrainSettings(seed=seed)
        history = train(torus, settings, starting_policy(m, settings))
        ours.append(history.seconds if history.converged else np.inf)
        theirs.append(peer_seconds(torus, seed, limit, **PEER_SETTINGS))
        print(f"seed {seed}: ours {ours[-1]:.2f} s, MaskablePPO {theirs[-1]:.2f} s", flush=True)
    ratio = min(statistics.median(theirs), limit) / statistics.median(ours)
    print(f"ratio of the medians: {'over ' * (statistics.median(theirs) > limit)}{ratio:.1f}")


@app.command()
def decompose() -> None:
    def seconds(m: int, settings: DecomposeSettings) -> float:
        started = time.perf_counter()
        assert find_fault(m, find_decomposition(m, settings)) is None
        return time.perf_counter() - started

    seconds(3, DecomposeSettings()), seconds(3, DecomposeSettings(method="annealing"))
    times = [seconds(m, DecomposeSettings()) for m in range(3, 101)]
    print(f"construction, verified, m = 3 to 100: {sum(times):.2f} s in all, at most {max(times):.3f} s")
    for m in (3, 4, 5, 6, 10, 20, 30):
        times = [seconds(m, DecomposeSettings(method="annealing", seed=seed)) for seed in range(3)]
        print(f"annealing, m={m}: median {statistics.median(times):.4f} s of 3 seeds")


if __name__ == "__main__":
    app()
