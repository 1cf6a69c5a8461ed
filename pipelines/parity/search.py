"""What every method is given and what it gives back.

A method is a generator `(task, settings, rng) -> Iterator[Guess]`. It yields every few hundredths of a second, so that
its caller can keep time, and returns once it has converged or used up its episodes.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pipelines.parity.samples import Samples

WORK_BETWEEN_GUESSES = 2**24
"""In steps of about a nanosecond."""
LARGE = 2**61


class Task(NamedTuple):
    samples: Samples
    k: int
    most_errors: int
    """A subset with no more errors than this fits."""
    noise: float
    """The noise to plan for."""

    @property
    def subsets(self) -> int:
        return math.comb(self.samples.n, self.k)


class Guess(NamedTuple):
    subset: np.ndarray
    episodes: int
    converged: int
    """The episode at which the method was done, or 0."""
    buffers: tuple[int, ...]
    """The floats that one prediction writes and then reads, buffer by buffer. Tables and weights are not counted."""
    reads: int
    """Input values behind one prediction, or behind one score of a subset."""
    predict: Callable[[Samples], np.ndarray] | None = None
    """Packed labels, from a model that is more than its subset."""
    tied: bool = False


def chunks(total: int, work_each: float, start: int = 0) -> Iterator[tuple[int, int]]:
    step = max(1, int(WORK_BETWEEN_GUESSES / work_each))
    return ((first, min(first + step, total)) for first in range(start, min(total, LARGE), step))


def binomials(n: int, k: int) -> np.ndarray:
    """[n + 1, k + 1]. A sorted subset's rank is the sum of `binomials[column, place + 1]`."""
    return np.array([[min(math.comb(top, size), LARGE) for size in range(k + 1)] for top in range(n + 1)])
