"""The settings of `rl polish`."""

from dataclasses import dataclass

from pipelines.cayley.settings import Device, SearchSettings
from pipelines.errors import InputError
from pipelines.settings import Settings, count, duration, names, setting

OPERATION_NAMES = ("cancel", "windows", "shortcuts", "classical", "tails", "segments", "anneal")
SEARCHING_OPERATIONS = ("tails", "segments", "anneal")
"""Those that use a model, if there is one."""
NO_MODEL = "none"


@dataclass(frozen=True, kw_only=True)
class PolishSettings(Settings):
    ops: tuple[str, ...] = setting(OPERATION_NAMES, "The operations to use, separated by commas.", parse=names)
    budget: float = setting(30.0, "Stop after this long, such as 90s, 5m or 2h.", parse=duration)
    ids: str | None = setting(None, "The states to polish, such as 0-99,150 or @FILE. By default all.")
    own_only: bool = setting(False, "Leave community paths alone.")
    model: str | None = setting(
        None, "What re-solves tails and segments: a run, a file, `shipped` or `none`. By default the best at hand."
    )
    width: int = setting(2**12, "Beam width of the model's searches.", low=1, parse=count)
    ball: int = setting(
        SearchSettings.ball, "The most states in the table of exact distances.", low=1, high=2**31, parse=count
    )
    device: Device = setting("auto", "Where the model's searches run.")
    anneal_steps: int = setting(100, "Proposals in one annealing of one path.", low=1)
    temperature: float = setting(
        1.0, "Annealing's first temperature, in moves. It falls evenly to zero.", low=0, high=1e6
    )
    patience: int = setting(3, "Give up an operation after this many passes over the paths with no gain.", low=1)
    threads: int | None = setting(None, "Paths polished at once. By default one a core.", low=1, high=1024)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.ops or not set(self.ops) <= set(OPERATION_NAMES):
            raise InputError(f"ops is {','.join(self.ops)!r}; choose from {', '.join(OPERATION_NAMES)}")
