"""Gaussian elimination over GF(2), repeated as in information-set decoding (Prange 1962).

An attempt solves for some of the columns from as many samples. It succeeds if the secret lies among those columns and
none of those samples has a flipped label. Without noise, one attempt on all the columns decides.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from pipelines.parity.evidence import log_subsets
from pipelines.parity.samples import Samples, count_errors, draw
from pipelines.parity.search import LARGE, Guess, Task, chunks
from pipelines.parity.settings import ParitySettings

PATIENCE = 14
"""Times the expected number of attempts: a secret is then missed once in a million searches."""
SPARE_SAMPLES = 4


class Plan(NamedTuple):
    columns: int
    words: int
    attempts: float
    """Expected."""
    nanoseconds_each: float

    @property
    def seconds(self) -> float:
        return self.attempts * self.nanoseconds_each * 1e-9


def plan(task: Task) -> Plan:
    """The number of columns per attempt with the least expected time."""
    samples, n, k = task.samples, task.samples.n, task.k

    def with_columns(columns: int) -> Plan:
        words = min(columns // 64 + 2, len(samples.labels)) if task.noise else len(samples.labels)
        log_attempts = log_subsets(n, k) - log_subsets(columns, k) - (columns + 1) * math.log(1 - task.noise)
        width = words + columns // 64 + 2
        return Plan(columns, words, math.exp(min(log_attempts, 600)), columns * (40 + width * (8 + columns / 20)))

    most = max(k, min(n, samples.size - SPARE_SAMPLES))
    if most == n and not task.noise:
        return with_columns(n)
    return min(map(with_columns, {*range(k, most, 1 + most // 200), most}), key=lambda plan: plan.seconds)


def elimination(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    columns, words, attempts, nanoseconds = plan(task)
    order, subset, constant = np.arange(task.samples.n), np.arange(task.k), task.samples.every_sample()
    reads = columns * min(64 * words, task.samples.size)
    for first, last in chunks(settings.episodes or math.ceil(min(PATIENCE * attempts, LARGE)), nanoseconds):
        found = _attempts(task, constant, order, columns, words, subset, first, last, rng)
        yield Guess(subset.copy(), found or last, found, (reads,), reads)
        if found:
            return


def exact_parity(samples: Samples) -> list[int] | None:
    """Columns, however many, whose product or its negation is every label."""
    rng = np.random.default_rng(0)
    subset = _solve(samples, samples.every_sample(), np.arange(samples.n), len(samples.labels), rng)
    return subset.tolist() if count_errors(samples, subset) in (0, samples.size) else None


@njit(cache=True)
def _attempts(
    task: Task,
    constant: np.ndarray,
    order: np.ndarray,
    columns: int,
    words: int,
    subset: np.ndarray,
    first: int,
    last: int,
    rng: np.random.Generator,
) -> int:
    """Returns the attempt that left a fitting subset in `subset`, or 0."""
    for attempt in range(first, last):
        draw(order, columns, rng)
        solution = _solve(task.samples, constant, order[:columns], words, rng)
        if len(solution) == task.k:
            errors = count_errors(task.samples, solution)
            if min(errors, task.samples.size - errors) <= task.most_errors:
                for place in range(task.k):
                    subset[place] = solution[place]
                return attempt + 1
    return 0


@njit(cache=True)
def _solve(
    samples: Samples, constant: np.ndarray, columns: np.ndarray, words: int, rng: np.random.Generator
) -> np.ndarray:
    """Those of `columns` that, with or without the constant, sum to the label on randomly chosen pivot samples."""
    count, one = len(columns), np.uint64(1)
    # The vectors are the constant, the columns and the label. Each has `words` of samples, then a bit for each column
    # that was added into it. They lie across the rows, so that one addition to all of them is vectorised.
    matrix = np.zeros((words + count // 64 + 1, count + 2), np.uint64)
    offset = int(rng.random() * len(constant))
    for word in range(words):
        source = (offset + word) % len(constant)
        matrix[word, 0], matrix[word, count + 1] = constant[source], samples.labels[source]
        for place in range(count):
            matrix[word, place + 1] = samples.inputs[columns[place], source]
    for place in range(count):
        matrix[words + place // 64, place + 1] = one << np.uint64(place % 64)

    masks = np.empty(count + 2, np.uint64)
    for vector in range(count + 1):
        pivot = _random_set_bit(matrix, words, vector, rng.random())
        if pivot < 0:
            continue
        start, end = np.uint64(vector + 1), np.uint64(count + 2)  # unsigned indices need no check for wrapping round
        for other in range(start, end):
            masks[other] = np.uint64(0) - (matrix[pivot >> 6, other] >> np.uint64(pivot & 63) & one)
        for word in range(words + vector // 64 + 1):
            added = matrix[word, vector]
            for other in range(start, end):
                matrix[word, other] ^= added & masks[other]

    solution, size = np.empty(count, np.int64), 0
    for place in range(count):
        solution[size] = columns[place]
        size += matrix[words + place // 64, count + 1] >> np.uint64(place % 64) & one != 0
    return solution[:size]


@njit(cache=True, inline="always")
def _random_set_bit(matrix: np.ndarray, words: int, vector: int, draw: float) -> int:
    """The first set bit from a random place on, or −1."""
    start = int(draw * 64 * words)
    word, place = start >> 6, start & 63
    for _ in range(words):
        if matrix[word, vector]:
            while not matrix[word, vector] >> np.uint64(place) & np.uint64(1):
                place = (place + 1) & 63
            return 64 * word + place
        word = word + 1 if word + 1 < words else 0
    return -1
