"""Where a job can run. The built-in targets are in targets.yaml, and workspace.yaml changes or adds to them."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from jobs.settings import Dollars, JobSettings, Seconds, Section, validated
from pipelines.errors import InputError
from pipelines.machine import core_count, total_memory
from state.documents import read_mapping
from state.workspace import SETTINGS_FILE

SPOT = "-spot"
PRIOR_SPEED_OF_A_CORE = 1_000_000


class Target(Section):
    name: str
    provider: Literal["local", "gcp", "kaggle"]
    machine: str = ""
    """Compute Engine's machine type, or Kaggle's machine shape."""
    accelerator: Literal["", "gpu", "tpu"] = ""
    memory_gb: float = Field(gt=0)
    """What a beam can use: the accelerators' memory, if there are any."""
    speed: float = Field(gt=0)
    """A prior: beam states expanded in a second."""
    price: Dollars = 0
    spot_price: Dollars | None = None
    """With this, the target is also offered as NAME-spot."""
    spot: bool = False
    startup: Seconds = 300
    """A prior: from the launch to the first step."""
    session: Seconds | None = None
    """After this long a machine stops itself, and the job goes on in a new one."""
    weekly: Seconds | None = None
    """The most time that the provider gives in a week."""
    at_once: int | None = Field(None, gt=0)
    """The most machines that it runs side by side."""
    report_every: Seconds = 15

    setup: str = ""
    """A shell command that runs first."""
    check: str = ""
    """A shell command that fails on a machine without its accelerator."""
    python: str = ""
    """The interpreter, if `setup` installs one."""
    extras: list[str] = Field(default_factory=list)
    requirements: list[str] = Field(default_factory=list)
    """Packages besides those that `rl` needs."""

    project: str = ""
    bucket: str = ""
    service_account: str = "default"
    zones: list[str] = Field(default_factory=list)
    network: str = "default"
    image: str = ""
    """PROJECT/FAMILY."""
    disk_gb: int = Field(150, gt=0)
    disk_type: str = "pd-balanced"
    quota: dict[str, int] = Field(default_factory=dict)
    """The regional quotas that one machine uses, for `rl doctor`."""

    @model_validator(mode="after")
    def _can_start(self) -> Self:
        if self.provider == "gcp" and not (self.machine and self.zones and self.price and self.image.count("/") == 1):
            raise ValueError("a Google Cloud target needs a machine, zones, a price and an image as PROJECT/FAMILY")
        return self

    @property
    def machine_label(self) -> str:
        return f"Spot {self.machine}" if self.spot else self.machine

    @property
    def bucket_name(self) -> str:
        return self.bucket.removeprefix("gs://").strip("/") or f"{self.project}-rl"


def load_targets(settings: JobSettings) -> dict[str, Target]:
    built_in = read_mapping(Path(__file__).with_suffix(".yaml"))
    built_in["local"] |= {
        "memory_gb": round(total_memory() / 2**30, 1),
        "speed": PRIOR_SPEED_OF_A_CORE * core_count(),
    }

    def resolve(name: str, *children: str) -> dict[str, Any]:
        own = dict(settings.targets.get(name, {}))
        if name in children:
            raise InputError(f"{SETTINGS_FILE}: target {name} is like itself")
        if "like" in own:
            base = resolve(str(own.pop("like")), name, *children)
        elif name in built_in:
            base = built_in[name] | (settings.gcp if built_in[name]["provider"] == "gcp" else {})
        elif name.endswith(SPOT) and (base := resolve(name.removesuffix(SPOT), name, *children)).get("spot_price"):
            base |= {"spot": True, "price": base["spot_price"], "spot_price": None}
        else:
            advice = f"a new target needs `like:` and one of {', '.join(built_in)}"
            raise InputError(f"{SETTINGS_FILE}: there is no target {name!r}; {advice}")
        if base["provider"] == "gcp" and own.get("machine", base["machine"]) != base["machine"]:
            if "price" not in own:
                raise InputError(f"{SETTINGS_FILE}: target {name} has another machine, so it needs its own `price`")
            base |= {"spot_price": None, "quota": {}}
        return base | own | {"name": name}

    targets = {}
    for name in built_in | settings.targets:
        targets[name] = validated(Target, resolve(name), "targets", name)
        if targets[name].spot_price:
            targets[name + SPOT] = validated(Target, resolve(name + SPOT), "targets", name + SPOT)
    return targets


def find_target(targets: dict[str, Target], name: str) -> Target:
    if name not in targets:
        raise InputError(f"there is no target {name!r}; choose from {', '.join(targets)}")
    return targets[name]
