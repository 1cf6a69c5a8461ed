"""A stabiliser chain: the puzzle's group as a product of small tables, one for each sticker put in place.

Built by the randomised Schreier-Sims method (Seress, "Permutation Group Algorithms", 2003, section 4.3).
"""

import math
import random
from dataclasses import dataclass

import numpy as np

from pipelines.cayley.permutations import random_elements
from pipelines.errors import RefusedError

SIFTS_TO_TRUST = 50
"""An unfinished chain lets at most half of the group through, so it passes this many elements once in 10^15."""
MAX_CELLS = 1 << 28


class SearchLimitError(Exception):
    """Too many ways of telling identical stickers apart were tried."""


@dataclass(frozen=True)
class Level:
    """The elements that keep all earlier levels' stickers in place.

    point: the position filled here. settled: int64, it and the positions that cannot change once it is filled.
    sources: int64 [orbit], the positions whose sticker can be brought to `point`, itself first.
    elements: [orbit, stickers], a permutation that brings each.
    """

    point: int
    settled: np.ndarray
    sources: np.ndarray
    elements: np.ndarray


class Chain:
    def __init__(self, moves: np.ndarray, positions: np.ndarray) -> None:
        """`positions` lists all of them, in the order in which they are to be filled."""
        tables = _schreier_sims(moves, positions)
        starts = sorted(tables)
        self.fixed, *settled = np.split(positions, starts)
        self.levels = [
            Level(int(points[0]), points, np.array(list(tables[start])), np.array(list(tables.pop(start).values())))
            for start, points in zip(starts, settled, strict=True)
        ]
        self.order = math.prod(len(level.sources) for level in self.levels)

    def arrange(self, state: np.ndarray, goal: np.ndarray, max_dead_ends: int) -> np.ndarray | None:
        """An element of the group with `state[element] == goal`, or None if there is none.

        Where stickers look alike this backtracks. It is quick if they come last in the order of positions.
        """
        if (state[self.fixed] != goal[self.fixed]).any():
            return None
        element, depth = np.arange(len(state)), 0
        untried: list[tuple[np.ndarray, int, int]] = []
        while depth < len(self.levels):
            level = self.levels[depth]
            rows = (state[element[level.sources]] == goal[level.point]).nonzero()[0]
            untried += [(element, depth, row) for row in rows.tolist()[::-1]]
            max_dead_ends -= not len(rows)
            while True:
                if not untried:
                    return None
                if max_dead_ends < 0:
                    raise SearchLimitError
                element, depth, row = untried.pop()
                level = self.levels[depth]
                element, depth = element.take(level.elements[row]), depth + 1
                if len(level.settled) == 1 or state[element[level.settled]].tobytes() == goal[level.settled].tobytes():
                    break
                max_dead_ends -= 1
        return element


def _schreier_sims(moves: np.ndarray, positions: np.ndarray) -> dict[int, dict[int, np.ndarray]]:
    """For each index into `positions` that needs a level, a permutation for each source."""
    identity = np.arange(len(positions), dtype=np.min_scalar_type(len(positions)))
    tables: dict[int, dict[int, np.ndarray]] = {}
    generators: dict[int, list[np.ndarray]] = {}

    def sift(element: np.ndarray) -> bool:
        """Whether the tables already spell the element. If not, they grow."""
        while (moved := element[positions] != positions)[start := int(moved.argmax())]:
            point = int(positions[start])
            table = tables.setdefault(start, {point: identity})
            if (source := int((element == point).argmax())) not in table:
                generators.setdefault(start, []).append(element.astype(identity.dtype))
                _close_orbit(table, generators[start])
                if sum(map(len, tables.values())) * len(positions) > MAX_CELLS:
                    raise RefusedError(f"the tables of this group on {len(positions):,} stickers would be too large")
                return False
            element = element.take(table[source])
        return True

    elements, passed = random_elements(moves, random.Random(0)), 0
    while passed < SIFTS_TO_TRUST:
        passed = passed + 1 if sift(next(elements)) else 0
    return tables


def _close_orbit(table: dict[int, np.ndarray], generators: list[np.ndarray]) -> None:
    queue = list(table)
    for source in queue:
        for generator in generators:
            if (image := int(generator[source])) not in table:
                table[image] = generator.take(table[source])
                queue.append(image)
