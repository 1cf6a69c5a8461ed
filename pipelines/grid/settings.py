"""The settings of `rl grid search` and `rl grid ablate`."""

import dataclasses
from dataclasses import dataclass
from typing import Literal

from pipelines.errors import InputError
from pipelines.settings import Settings, count, duration, names, setting

LOCAL_SEARCH_SECONDS = 60
TREE_SWITCHES = ("feasible", "incremental", "canonical", "anytime", "reuse")
VARIANTS = ("baseline", "feasible", "incremental", "canonical", "batch", "anytime", "reuse")


@dataclass(frozen=True, kw_only=True)
class SharedSettings(Settings):
    symmetry: Literal["auto", "D4", "C4", "mirrors", "diagonals", "C2", "mirror", "diagonal", "none"] = setting(
        "auto", "The orbits to search on. auto: local search measures all, and MCTS takes the paper's choice."
    )
    threads: int | None = setting(None, "CPU threads; by default one a core.", low=1, high=1024)
    iterations: int = setting(10, "MCTS: iterations a move, in multiples of n².", low=1, high=10_000, parse=count)
    exploration: float = setting(1.41, "MCTS: the constant of the exploration bonus.", low=0, high=1000)
    decay: float = setting(0.85, "MCTS: the share of that bonus that fades during each move.", low=0, high=1)


@dataclass(frozen=True, kw_only=True)
class SearchSettings(SharedSettings):
    method: Literal["local", "mcts"] = setting("local", "Local search on orbits, or the paper's tree search.")
    budget: float | None = setting(
        None, f"The time for all sizes. By default {LOCAL_SEARCH_SECONDS}s each, or MCTS's whole game.", parse=duration
    )
    target: int | None = setting(None, "Stop at this many points, or better.", low=1)
    parent: str | None = setting(None, "Start from a file, a run, or `best`: the best held for this n or below.")
    finish: bool = setting(True, "Local search: also try to improve each symmetric result without symmetry.")
    feasible: bool = setting(True, "MCTS: offer only legal cells. Otherwise an illegal one ends the game.")
    incremental: bool = setting(True, "MCTS: update the legal cells, instead of recomputing them after each move.")
    canonical: bool = setting(True, "MCTS: expand one of the actions that the state's own symmetry makes equal.")
    anytime: bool = setting(True, "MCTS: keep the best end of any rollout, not only the game played.")
    reuse: bool = setting(True, "MCTS: keep the subtree of the move played.")

    def __post_init__(self) -> None:
        super().__post_init__()
        foreign = ("finish",) if self.method == "mcts" else ("iterations", "exploration", "decay", *TREE_SWITCHES)
        for field in dataclasses.fields(self):
            if field.name in foreign and getattr(self, field.name) != field.default:
                other = "local" if self.method == "mcts" else "mcts"
                raise InputError(f"{field.name} is a setting of the method {other}, and the method is {self.method}")


@dataclass(frozen=True, kw_only=True)
class AblationSettings(SharedSettings):
    seeds: int = setting(5, "Games of each variant.", low=1, high=10_000, parse=count)
    budget: float | None = setting(None, "Stop after this long, and report the games that ended.", parse=duration)
    variants: tuple[str, ...] = setting(
        VARIANTS, "The variants to play; `feasible` is by far the slowest.", parse=names
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := [name for name in self.variants if name not in VARIANTS]:
            raise InputError(f"there is no variant {unknown[0]!r}; choose from {', '.join(VARIANTS)}")
