"""The graph. Vertex (i, j, k) has the number (i·m + j)·m + k, and action a adds one to coordinate a."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba import njit

NO_ARC = -1


class Tables(NamedTuple):
    """A graph as kernels take it. The arrays are int32 [m³, 3], by axis."""

    m: int
    successors: np.ndarray
    predecessors: np.ndarray


@dataclass(frozen=True, eq=False)
class Torus:
    m: int
    arcs: np.ndarray | None = None
    """bool [m³, 3]: the arcs that remain. None keeps them all."""

    @property
    def size(self) -> int:
        return self.m**3

    @cached_property
    def tables(self) -> Tables:
        successors, predecessors = neighbours(self.m, +1), neighbours(self.m, -1)
        if self.arcs is not None:
            predecessors[~self.arcs[predecessors, np.arange(3)]] = NO_ARC
            successors[~self.arcs] = NO_ARC
        return Tables(self.m, successors, predecessors)


def neighbours(m: int, direction: int) -> np.ndarray:
    numbers = np.arange(m**3, dtype=np.int32).reshape(m, m, m)
    return np.stack([np.roll(numbers, -direction, axis).ravel() for axis in range(3)], axis=1)


def as_text(axes: np.ndarray) -> str:
    return (axes.astype(np.uint8) + ord("0")).tobytes().decode()


def as_axes(cycle: str) -> np.ndarray:
    return np.frombuffer(cycle.encode(), np.uint8) - ord("0")


def coordinates_along(m: int, cycle: str) -> np.ndarray:
    """[steps, 3]: the vertex that each step leaves."""
    steps = np.eye(3, dtype=np.int64)[as_axes(cycle)]
    return (steps.cumsum(axis=0) - steps) % m


def follow(m: int, orders: np.ndarray) -> list[str]:
    """The three walks from the origin, where `orders` (int8 [m³, 3]) is the axis that each bumps at each vertex."""
    return [as_text(axes) for axes in _follow(m, orders)]


@njit(cache=True)
def _follow(m: int, orders: np.ndarray) -> np.ndarray:
    walks = np.empty((3, m**3), np.uint8)
    at = np.zeros((3, 3), np.int64)
    for step in range(m**3):
        for cycle in range(3):  # innermost, so that the three walks wait for memory together
            axis = orders[(at[cycle, 0] * m + at[cycle, 1]) * m + at[cycle, 2], cycle]
            walks[cycle, step] = axis
            at[cycle, axis] = 0 if at[cycle, axis] == m - 1 else at[cycle, axis] + 1
    return walks
