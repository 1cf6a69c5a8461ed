"""The settings of every `rl cycles` command."""

from dataclasses import dataclass
from typing import Literal

from pipelines.errors import InputError
from pipelines.settings import Settings, count, duration, names, setting

ARCHITECTURES = {"ppo": "mlp", "reinforce": "mlp", "gnn-ppo": "gnn", "local-ppo": "local"}
"""The agents that learn, and the network of each."""

TRANSFERS = ("zero-padded", "partial")
ENTRANTS = (
    "fixed-order",
    "random",
    "reinforce",
    "ppo",
    *TRANSFERS,
    "gnn-ppo",
    "local-ppo",
    "mcts",
    "guide",
    "guided-mcts",
)
"""The rows of the study's table."""

LARGEST_TRAINED = 101
LARGEST_DECOMPOSED = 256


def check_size(m: int, largest: int) -> None:
    if not 2 <= m <= largest:
        raise InputError(f"m is {m}; it must be from 2 to {largest}")


def sizes(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(count(part) for part in text.split(",")))


@dataclass(frozen=True, kw_only=True)
class AgentSettings(Settings):
    """The defaults of the networks, their training and the tree search are those of the original study."""

    removed: float = setting(0.0, "Plant a random cycle, and remove this share of the other arcs.", low=0, high=0.9)
    target: float = setting(0.99, "Converged means this success rate over 100 episodes.", low=0.01, high=1)
    stop: bool = setting(True, "Stop learning once converged.")
    batch: int = setting(1, "Episodes per update.", low=1, high=1024)
    learning_rate: float = setting(0.003, "Adam's step size.", low=0, high=1)
    discount: float = setting(0.99, "Discount of future rewards.", low=0, high=1)
    clip: float = setting(0.2, "PPO: how far an action's probability ratio may move from 1.", low=0, high=1)
    entropy: float = setting(0.01, "PPO: weight of the entropy bonus.", low=0, high=10)
    value_weight: float = setting(0.5, "PPO: weight of the critic's loss.", low=0, high=10)
    epochs: int = setting(4, "PPO: gradient steps per update.", low=1, high=1000)
    max_gradient_norm: float = setting(0.5, "PPO: gradients are clipped to this norm.", low=0)
    hidden: int | None = setting(None, "Units per layer; by default 128, and 64 in the GNN.", low=1, high=2048)
    simulations: int = setting(200, "MCTS: simulations per move.", low=1, high=10**6, parse=count)
    exploration: float = setting(1.41, "MCTS: the exploration constant.", low=0, high=100)


@dataclass(frozen=True, kw_only=True)
class TrainSettings(AgentSettings):
    agent: Literal["ppo", "reinforce", "gnn-ppo", "local-ppo", "mcts", "fixed-order", "random"] = setting(
        "ppo", "Who plays."
    )
    parent: str | None = setting(None, "A run or model file: the network to start from, or to guide MCTS.")
    transfer: Literal["zero-padded", "partial"] = setting(
        "zero-padded", "With --from: keep the input layer and extend it, or draw a new one."
    )
    episodes: int | None = setting(
        None, "Most episodes; by default 10,000 for a learner, else 100.", low=0, parse=count
    )
    budget: float | None = setting(None, "Time limit, such as 90s or 5m.", parse=duration)
    anytime: bool = setting(True, "MCTS: an episode succeeds as soon as any simulation closes a cycle.")

    @property
    def most_episodes(self) -> int:
        if self.episodes is not None:
            return self.episodes
        return 10_000 if self.agent in ARCHITECTURES else 6 if self.agent == "fixed-order" else 100


@dataclass(frozen=True, kw_only=True)
class StudySettings(AgentSettings):
    sizes: tuple[int, ...] = setting((3, 5, 7, 9, 11), "The values of m.", parse=sizes)
    agents: tuple[str, ...] = setting(ENTRANTS, "The rows of the table.", parse=names)
    seeds: int = setting(3, "Trials per row and size.", low=1, high=10_000)
    episodes: int = setting(30_000, "Most episodes of a learner's trial.", low=1, parse=count)
    trial_budget: float = setting(10.0, "Time limit of each trial.", parse=duration)
    source_size: int = setting(3, "The m on which transferred networks are trained.", low=2, high=LARGEST_TRAINED)
    source_episodes: int = setting(500, "Episodes of that training.", low=1, parse=count)
    guide_episodes: int = setting(20, "Episodes of local-ppo behind the guide of guided-mcts.", low=1, parse=count)
    workers: int | None = setting(None, "Trials at a time; by default one per core.", low=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        for m in self.sizes:
            check_size(m, LARGEST_TRAINED)
        for agent in self.agents:
            if agent not in ENTRANTS:
                raise InputError(f"agents has {agent!r}; choose from {', '.join(ENTRANTS)}")


@dataclass(frozen=True, kw_only=True)
class DecomposeSettings(Settings):
    method: Literal["construction", "annealing"] = setting("construction", "A discovered rule, or search alone.")
    temperature: float = setting(0.15, "Annealing: the temperature at the start of each cooling.", low=0.01, high=100)
    budget: float = setting(60.0, "Annealing: time limit, such as 90s or 5m.", parse=duration)


@dataclass(frozen=True, kw_only=True)
class DiscoverSettings(Settings):
    examples: int = setting(100, "Decompositions to anneal for each small m.", low=20, high=100_000)
    coefficient: int = setting(2, "Linear forms have coefficients up to this size.", low=1, high=3)
    up_to: int = setting(101, "Verify rules on every m up to this.", low=7, high=LARGEST_DECOMPOSED)
