"""Tabular Q-learning that queries k inputs one by one, predicts their product and is rewarded with ±1.

The value-blind state is the set of inputs queried so far. The value-aware state adds what they turned out to be.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numba import njit

from pipelines.parity.samples import Samples, bit, count_errors, pack
from pipelines.parity.search import Guess, Task, binomials, chunks
from pipelines.parity.settings import ParitySettings

WINDOW = 500
CONVERGED_SHARE = 0.98
"""Of the accuracy that the secret itself has, which under noise is below 1."""


class Table(NamedTuple):
    values: np.ndarray
    """float32 [states, n]."""
    starts: np.ndarray
    """The first state of each number of queries."""
    binomials: np.ndarray
    aware: bool


def state_counts(n: int, k: int, aware: bool) -> list[int]:
    return [math.comb(n, queries) << (queries * aware) for queries in range(k)]


def default_episodes(task: Task) -> int:
    return max(50_000, 200 * task.subsets)


def q_learning(task: Task, settings: ParitySettings, rng: np.random.Generator, aware: bool = False) -> Iterator[Guess]:
    n, k = task.samples.n, task.k
    counts = state_counts(n, k, aware)
    table = Table(np.zeros((sum(counts), n), np.float32), np.cumsum([0, *counts[:-1]]), binomials(n, k), aware)
    rates = tuple(map(float, (settings.alpha, settings.discount, settings.epsilon_decay, settings.least_epsilon)))
    recent, converged = np.zeros(WINDOW, np.int64), 0
    for first, last in chunks(settings.episodes or default_episodes(task), 4 * k * n):
        found = _learn(task, table, rates, recent, first, last, settings.stop, rng)
        converged = converged or found
        subset, _ = _play_greedily(task.samples, table, 1, rng)
        done = found and settings.stop
        yield Guess(subset, found if done else last, converged, (1,) * k, k, partial(_predict, table, rng))
        if done:
            return


def _predict(table: Table, rng: np.random.Generator, samples: Samples) -> np.ndarray:
    return pack(_play_greedily(samples, table, samples.size, rng)[1])


@njit(cache=True)
def has_converged(task: Task, subset: np.ndarray, correct_in_window: int) -> bool:
    size = task.samples.size
    if correct_in_window < CONVERGED_SHARE * WINDOW * (size - task.most_errors) / size:
        return False
    errors = count_errors(task.samples, subset)
    return errors <= task.most_errors and correct_in_window >= CONVERGED_SHARE * WINDOW * (size - errors) / size


@njit(cache=True)
def _learn(
    task: Task,
    table: Table,
    rates: tuple[float, ...],
    recent: np.ndarray,
    first: int,
    last: int,
    stop: bool,
    rng: np.random.Generator,
) -> int:
    """Episodes `first` to `last`. Returns the one at which the agent converged, or 0."""
    alpha, discount, decay, least_epsilon = rates
    samples, values = task.samples, table.values
    trace = np.empty((3, task.k), np.int64)
    states, queries = trace[0], trace[1]
    epsilon, found, correct = decay ** float(first), 0, 0
    for outcome in recent:
        correct += outcome
    for episode in range(first, last):
        epsilon = max(epsilon, least_epsilon)
        row = int(rng.random() * samples.size)
        right = _play(samples, table, row, epsilon, trace, rng) == bit(samples.labels, row)
        epsilon *= decay
        target = 1.0 if right else -1.0
        for step in range(task.k - 1, -1, -1):
            state, query = states[step], queries[step]
            values[state, query] += alpha * (target - values[state, query])
            target = -np.inf
            for value in values[state]:
                target = max(target, discount * value) if value > -np.inf else target
        correct += right - recent[episode % WINDOW]
        recent[episode % WINDOW] = right
        if not found and episode + 1 >= WINDOW and has_converged(task, queries, correct):
            found = episode + 1
            if stop:
                break
    return found


@njit(cache=True)
def _play_greedily(samples: Samples, table: Table, rows: int, rng: np.random.Generator) -> tuple:
    """The queries on the last of the first `rows` samples, and the prediction for each."""
    trace, predictions = np.empty((3, len(table.starts)), np.int64), np.empty(rows, np.bool_)
    for row in range(rows):
        predictions[row] = _play(samples, table, row, 0.0, trace, rng)
    return trace[1], predictions


@njit(cache=True)
def _play(samples: Samples, table: Table, row: int, epsilon: float, trace: np.ndarray, rng: np.random.Generator) -> int:
    """Returns the prediction, and fills `trace` with the states, the queries, and the queries in ascending order."""
    values, prediction = table.values, 0
    for step in range(len(table.starts)):
        rank = seen = 0
        for place in range(step):
            rank += table.binomials[trace[2, place], place + 1]
            seen = 2 * seen + bit(samples.inputs[trace[2, place]], row)
        state = table.starts[step] + ((rank << step) + seen if table.aware else rank)
        for place in range(step):
            values[state, trace[2, place]] = -np.inf  # no input is queried twice
        query = _choose(values[state], rng.random() < epsilon, rng.random())
        trace[0, step], trace[1, step] = state, query
        place = step
        while place and trace[2, place - 1] > query:
            trace[2, place] = trace[2, place - 1]
            place -= 1
        trace[2, place] = query
        prediction ^= bit(samples.inputs[query], row)
    return prediction


@njit(cache=True)
def _choose(values: np.ndarray, explore: bool, draw: float) -> int:
    """One of the best actions at random; when exploring, one of the legal ones."""
    bar = np.float32(-2)
    if not explore:
        for value in values:
            bar = max(bar, value)
    candidates = 0
    for value in values:
        candidates += value >= bar
    skip = int(draw * candidates)
    for action in range(len(values)):
        skip -= values[action] >= bar
        if skip < 0:
            break
    return action
