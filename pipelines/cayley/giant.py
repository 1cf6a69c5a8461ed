"""The symmetric and alternating groups, which need no tables. A stabiliser chain for one on n points takes n³ bytes.

A transitive group is one of the two if some element has a cycle of prime length p, with n/2 < p < n - 2 (Jordan's
theorem; Seress, "Permutation Group Algorithms", 2003, section 10.2). In those two, about 0.7 / ln n of all elements do.
"""

import math
import random
from dataclasses import dataclass
from itertools import islice

import numpy as np

from pipelines.cayley.permutations import cycle_lengths, is_odd, orbit_of, random_elements

TRIES = 300


@dataclass(frozen=True)
class Giant:
    """Stands in for a `Chain`."""

    points: int
    alternating: bool

    @classmethod
    def recognise(cls, moves: np.ndarray) -> "Giant | None":
        """Never wrong, but it may miss one, and it misses all on fewer than 8 points."""
        points = moves.shape[1]
        if len(orbit_of(0, moves)) == points:
            for element in islice(random_elements(moves, random.Random(0)), TRIES):
                longest = max(cycle_lengths(element))
                if points / 2 < longest < points - 2 and all(longest % divisor for divisor in range(2, longest)):
                    return cls(points, alternating=not any(map(is_odd, moves)))
        return None

    @property
    def order(self) -> int:
        return math.factorial(self.points) // (1 + self.alternating)

    def arrange(self, state: np.ndarray, goal: np.ndarray, max_dead_ends: int) -> np.ndarray | None:
        """As `Chain.arrange`, with no dead ends."""
        places, element = np.argsort(goal), np.empty(self.points, np.int64)
        element[places] = np.argsort(state)
        if not np.array_equal(state[element], goal):
            return None
        if self.alternating and is_odd(element):
            alike = np.flatnonzero(goal[places[1:]] == goal[places[:-1]])
            if not len(alike):
                return None
            pair = places[alike[0] : alike[0] + 2]
            element[pair] = element[pair[::-1]]
        return element
