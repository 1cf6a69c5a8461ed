"""Whether a job may run on a target, for how long, and which target suits it best."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from jobs.estimates import Estimate
from jobs.providers.provider import MARGIN_SECONDS
from jobs.settings import Limits
from jobs.targets import Target
from state.wording import duration
from state.workspace import SETTINGS_FILE

UNKNOWN_JOB_SECONDS = 6 * 3600
SLACK_SECONDS = 1800


@dataclass(frozen=True)
class Placement:
    """A job on one target. `time_limit` and `deadline` are the person's, if given."""

    target: Target
    estimate: Estimate
    shards: int
    limits: Limits
    time_limit: float | None = None
    deadline: float | None = None

    @property
    def allowed_seconds(self) -> float:
        """The longest that the limits let each shard run."""
        if self.target.price:
            return self.limits.cost / self.shards / self.target.price * 3600 - MARGIN_SECONDS
        if self.target.provider == "local":
            return self.limits.local_time / self.shards
        return (self.target.weekly or math.inf) / self.shards

    @property
    def limit_seconds(self) -> float:
        """When each shard is stopped: late enough for an estimate that is out by half, early enough for a hung job."""
        if self.time_limit:
            return self.time_limit
        wanted = 2 * self.estimate.shard_seconds + (SLACK_SECONDS if self.estimate.complete else UNKNOWN_JOB_SECONDS)
        return self.allowed_seconds if self.target.provider == "local" else min(wanted, self.allowed_seconds)

    @property
    def most_cost(self) -> float:
        return self._cost(self.limit_seconds)

    @property
    def objection(self) -> str | None:
        target, estimate = self.target, self.estimate
        seconds = self.time_limit or estimate.shard_seconds
        if estimate.memory_gb > target.memory_gb:
            return f"it needs about {estimate.memory_gb:,.1f} GB, and {target.name} has {target.memory_gb:g}"
        if seconds > self.allowed_seconds:
            takes = f"it {'may take' if self.time_limit else 'would take'} {duration(seconds * self.shards)}"
            if target.price:
                limit = f"`limits.cost` in {SETTINGS_FILE} is ${self.limits.cost:,.2f}"
                return f"{takes} on {target.name}, which costs ${self._cost(seconds):,.2f}, and {limit}"
            if target.provider == "local":
                return f"{takes} here, and `limits.local_time` in {SETTINGS_FILE} is {duration(self.limits.local_time)}"
            return f"{takes} on {target.name}, which gives {duration(target.weekly or 0)} a week"
        if self.deadline and estimate.seconds > self.deadline:
            return f"it would take {duration(estimate.seconds)} on {target.name}, past the deadline"
        return None

    def _cost(self, seconds: float) -> float:
        return self.shards * (seconds + MARGIN_SECONDS) / 3600 * self.target.price


def cheapest(placements: Iterable[Placement], is_usable: Callable[[Target], bool] = lambda _: True) -> Placement | None:
    """Of those that meet the limits and the deadline. Of equal prices the soonest, then the fastest."""
    ranked = sorted(placements, key=lambda each: (each.estimate.cost, each.estimate.seconds, -each.target.speed))
    return next((each for each in ranked if not each.objection and is_usable(each.target)), None)
