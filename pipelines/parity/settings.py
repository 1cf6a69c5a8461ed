"""The settings of `rl parity`."""

from dataclasses import dataclass
from typing import Literal

from pipelines.settings import Settings, count, duration, setting


@dataclass(frozen=True, kw_only=True)
class ParitySettings(Settings):
    """The learners' defaults are the ones that the original experiment ran."""

    n: int | None = setting(None, "Inputs of a generated problem.", low=1, parse=count)
    k: int | None = setting(None, "Inputs in the secret.", low=1)
    noise: float | None = setting(
        None, "Share of flipped labels; by default 0 when generating, and unknown with --data.", low=0, high=0.49
    )
    samples: int | None = setting(
        None, "Samples to generate; by default 500, or more if n or the noise needs them.", low=1, parse=count
    )
    method: Literal[
        "auto", "gf2", "exhaustive", "random", "sgd", "bandit", "q-learning", "value-aware", "dqn", "hybrid"
    ] = setting("auto", "`auto` takes gf2 or exhaustive, whichever is faster at this noise.")
    budget: float = setting(60.0, "Time limit, such as 90s or 5m.", parse=duration)
    episodes: int | None = setting(
        None, "Most pulls, episodes, epochs or attempts; by default it grows with C(n, k).", low=1, parse=count
    )
    stop: bool = setting(True, "Bandit and Q-learning: stop once converged.")
    batch: int = setting(50, "Bandit: samples per pull.", low=1)
    candidates: int = setting(3, "Hybrid: the best arms whose inputs the sequential agent may query.", low=1)
    alpha: float = setting(0.1, "Q-learning: step size.", low=0, high=1)
    discount: float = setting(0.99, "Q-learning and DQN: discount per query.", low=0, high=1)
    epsilon_decay: float = setting(0.999, "Exploration's factor per Q-learning episode or DQN update.", low=0, high=1)
    least_epsilon: float = setting(0.01, "Q-learning and DQN: the floor of exploration.", low=0, high=1)
    hidden: int = setting(200, "SGD and DQN: hidden units.", low=1, high=4096)
