"""Scoring whole subsets on all the samples: at random, or every one in turn. A negated parity scores as well."""

import math
from collections.abc import Iterator

import numpy as np
from numba import njit

from pipelines.parity.evidence import SIGMAS, log_subsets, most_flips
from pipelines.parity.samples import count_errors, draw, popcount
from pipelines.parity.search import WORK_BETWEEN_GUESSES, Guess, Task, chunks
from pipelines.parity.settings import ParitySettings


def random_search(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    reads, columns = task.k * task.samples.size, np.arange(task.samples.n)
    for first, last in chunks(settings.episodes or 20 * task.subsets, task.k * (10 + len(task.samples.labels))):
        found = _try_at_random(task, columns, first, last, rng)
        yield Guess(columns[: task.k].copy(), found or last, found, (reads,), reads)
        if found:
            return


@njit(cache=True)
def _try_at_random(task: Task, columns: np.ndarray, first: int, last: int, rng: np.random.Generator) -> int:
    for attempt in range(first, last):
        draw(columns, task.k, rng)
        errors = count_errors(task.samples, columns[: task.k])
        if min(errors, task.samples.size - errors) <= task.most_errors:
            return attempt + 1
    return 0


def screening_words(task: Task) -> int:
    """How many words of samples turn away all but a thousandth of the wrong subsets, and never the secret."""
    spread = SIGMAS * math.sqrt(task.noise * (1 - task.noise)) + 3 / 2
    return min(math.ceil((spread / (0.5 - task.noise)) ** 2 / 64), len(task.samples.labels))


def exhaustive_seconds(task: Task) -> float:
    return math.exp(min(log_subsets(task.samples.n, task.k), 600)) * (1 + 0.5 * screening_words(task)) * 1e-9


def exhaustive(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    samples, words = task.samples, screening_words(task)
    screened = min(64 * words, samples.size)
    bar = most_flips(screened, task.noise) if screened < samples.size else samples.size
    subset, best = np.arange(task.k), np.arange(task.k)
    record, scored, reads = np.array([samples.size, 0]), 0, task.k * screened
    total = min(settings.episodes or task.subsets, task.subsets)
    while scored < total:
        scored += _scan(task, words, bar, subset, best, record, min(WORK_BETWEEN_GUESSES // words, total - scored))
        errors, equals = record
        found = scored * bool(errors <= task.most_errors or (errors == 0 and scored == task.subsets))
        yield Guess(best.copy(), scored, found, (reads,), reads, tied=bool(equals > 1))
        if found:
            return


@njit(cache=True)
def _scan(task: Task, words: int, bar: int, subset: np.ndarray, best: np.ndarray, record: np.ndarray, work: int) -> int:
    """Scores about `work` subsets in lexicographic order, advancing `subset`. Returns how many.

    `record` holds the errors of `best`, and the number of subsets with as few. A subset with more than `bar` errors in
    the first `words` is passed over.
    """
    inputs, labels, size = task.samples
    n, last, screened = len(inputs), task.k - 1, min(64 * words, size)
    prefixes = np.empty((task.k, words), np.uint64)
    for word in range(words):
        prefixes[0, word] = labels[word]
    changed = scored = 0
    while scored < work and changed >= 0:
        for place in range(changed, last):
            for word in range(words):
                prefixes[place + 1, word] = prefixes[place, word] ^ inputs[subset[place], word]
        bar = min(bar, record[0])
        scored += n - subset[last]
        for column in range(subset[last], n):
            errors = 0
            for word in range(words):
                errors += popcount(prefixes[last, word] ^ inputs[np.uint64(column), word])
            if min(errors, screened - errors) <= bar:
                subset[last] = column
                errors = count_errors(task.samples, subset)
                errors = min(errors, size - errors)
                record[1] += errors == record[0]
                if errors < record[0]:
                    record[0], record[1] = errors, 1
                    for place in range(task.k):
                        best[place] = subset[place]
        changed = last - 1
        while changed >= 0 and subset[changed] == n - task.k + changed:
            changed -= 1
        if changed >= 0:
            subset[changed] += 1
            for place in range(changed + 1, task.k):
                subset[place] = subset[place - 1] + 1
    return scored
