"""The settings of training and of solving."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pipelines.cayley.mixture import Mixture
from pipelines.errors import InputError
from pipelines.settings import Settings, count, duration, setting

Device = Literal["auto", "cpu", "cuda", "tpu", "jax"]
DEFAULT_WIDTH = 1 << 14
AUTO_WIDTH = 0
RECIPES = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "recipes")])]


def width(text: str) -> int:
    if text.strip().lower() == "auto":
        return AUTO_WIDTH
    if count(text) < 1:
        raise InputError(f"width is {text}; it must be at least 1, or auto")
    return count(text)


def frames(text: str) -> int:
    return {"none": 1, "inverse": 2}.get(text.strip().lower()) or count(text)


@dataclass(frozen=True, kw_only=True)
class TrainSettings(Settings):
    """A setting left at None follows from the puzzle, the budget and the device; see `plan.py`."""

    budget: float = setting(300.0, "How long to train, such as 90s, 5m or 2h.", parse=duration)
    steps: int | None = setting(None, "Train for this many steps instead, repeatably.", low=1, parse=count)
    recipe: str = setting("walks", f"What to learn from: {', '.join(RECIPES)}.")
    parent: str | None = setting(None, "A model to go on from, or to learn from: a run, a file or `shipped`.")
    network: str | None = setting(None, "Your own FILE.py, to train in place of the built-in network.")
    device: Literal["auto", "cpu", "cuda"] = setting("auto", "Where to train.")
    hidden: int | None = setting(None, "Units in each layer.", low=4, high=8192)
    layers: int | None = setting(None, "Residual layers.", low=0, high=32)
    symmetries: int | None = setting(None, "Tie the weights under at most this many symmetries.", low=1, high=512)
    pairs: bool = setting(True, "Let the network see pairs of joined pieces.")
    augment: bool = setting(False, "Show each batch under a random symmetry.")
    walk_length: int | None = setting(None, "Moves in each training walk.", low=2, high=100_000)
    batch: int | None = setting(None, "Samples in each step.", low=8, high=2**20, parse=count)
    learning_rate: float | None = setting(None, "The peak learning rate of AdamW.", low=1e-9, high=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.recipe not in RECIPES:
            raise InputError(f"recipe is {self.recipe!r}; choose from {', '.join(RECIPES)}")
        for name in ("hidden", "layers", "symmetries", "pairs") if self.network else ():
            if getattr(self, name) != getattr(TrainSettings, name):
                raise InputError(f"{name} shapes the built-in network, not {self.network}")


@dataclass(frozen=True, kw_only=True)
class ScoringSettings(Settings):
    """Which model ranks the states, and how. What is left at None comes from the model."""

    model: str | None = setting(
        None, "A run, a model file, `shipped` or your own FILE.py. Several, with commas, form an ensemble."
    )
    memory: float | None = setting(None, "The share of its parent's score that a child keeps.", low=0, high=1)
    q_weight: float | None = setting(None, "The weight of the predicted distance in a score.", low=0, high=1e6)
    policy_weight: float | None = setting(None, "The weight of the policy's surprisal in a score.", low=0, high=1e6)
    shortlist: int | None = setting(None, "Rank each state's best few moves again, by the value of the child.", low=1)
    reranker: str | None = setting(None, "The model whose value ranks the shortlist; by default the same one.")

    def changed(self, mixture: Mixture) -> Mixture:
        given = {name: getattr(self, name) for name in Mixture._fields if getattr(self, name) is not None}
        return mixture._replace(**given)


@dataclass(frozen=True, kw_only=True)
class SearchSettings(ScoringSettings):
    ids: str | None = setting(None, "The states to work on, such as 0-99,150 or @FILE. By default all.")
    frames: int = setting(
        2,
        "Views of each state: 1 or `none`; 2 or `inverse` adds its inverse; more add symmetries.",
        low=1,
        parse=frames,
    )
    inverse: bool = setting(True, "Let the frames include inverses, where the puzzle allows them.")
    pool: bool = setting(True, "Put all frames in one beam, instead of giving each its own.")
    rescues: int = setting(2, "How often a stalled beam backs off and tries again, before it widens.", low=0)
    widenings: int = setting(1, "How often a failed search starts again, four times as wide.", low=0, high=8)
    fallback: bool = setting(True, "Give a state that no beam solves a long path from the classical solver.")
    ball: int = setting(12_000_000, "The most states in the exact endgame table.", low=1, high=2**31, parse=count)
    device: Device = setting(
        "auto", "Where to search; by default on the GPUs or the TPU, if any. `jax` is whatever JAX finds."
    )
    devices: int | None = setting(
        None, "How many devices share each beam; by default all. With `cpu`, processes stand in.", low=1, high=1024
    )
    threads: int | None = setting(None, "CPU threads; by default one a core.", low=1, high=1024)


@dataclass(frozen=True, kw_only=True)
class SolveSettings(SearchSettings):
    width: int | None = setting(
        None,
        "States kept at each step, such as 2^16; `auto` fills the memory. By default what fills the budget, else 2^14.",
        low=AUTO_WIDTH,
        parse=width,
    )
    budget: float | None = setting(None, "Stop after this long, such as 90s, 5m or 2h.", parse=duration)
    max_length: int | None = setting(None, "Give up on a state that needs more moves than this.", low=0)


@dataclass(frozen=True, kw_only=True)
class CampaignSettings(SearchSettings):
    budget: float = setting(600.0, "The time to spend, such as 90s, 5m or 2h.", parse=duration)

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("rescues", "widenings", "fallback"):
            if getattr(self, name) != getattr(SearchSettings, name):
                raise InputError(
                    f"{name} is for `rl solve`; a campaign starts from classical paths and widens by itself"
                )
