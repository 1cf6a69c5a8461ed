"""What an agent did, episode by episode, and the figures that the study reports."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

WINDOW = 100


@dataclass
class History:
    """Plain values only, so that it can be stored as JSON and taken up again."""

    successes: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    """Vertices visited."""
    seconds: float = 0.0
    converged: int | None = None
    """The first episode that ended a window at the target success rate."""
    tests: list[int] = field(default_factory=list)
    """A learner's successes in fresh episodes after its training."""
    cycle: str | None = None

    @property
    def episodes(self) -> int:
        return len(self.successes)

    def recent_success(self) -> float:
        return _mean(self.successes[-WINDOW:])

    def figures(self) -> dict[str, Any]:
        return {
            "episodes": self.episodes,
            "first_success": self.successes.index(1) + 1 if 1 in self.successes else None,
            "converged": self.converged,
            "overall_success": _mean(self.successes),
            "final_success": _mean(self.tests) if self.tests else self.recent_success(),
            "final_episodes": len(self.tests) or min(self.episodes, WINDOW),
            "train_seconds": round(self.seconds, 3),
        }

    def curve(self, points: int = 200) -> list[tuple[int, float]]:
        """Episodes, and the success rate over the window that ends there."""
        if not self.episodes:
            return []
        ends = np.unique(np.geomspace(1, self.episodes, points).round().astype(int))
        return [(int(end), round(_mean(self.successes[max(0, end - WINDOW) : end]), 3)) for end in ends]


def _mean(values: list[int]) -> float:
    return sum(values) / max(len(values), 1)
