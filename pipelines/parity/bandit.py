"""UCB1 (Auer et al. 2002) with one arm per k-subset. A pull's reward is the arm's accuracy on a batch of samples."""

from collections.abc import Iterator

import numpy as np
from numba import njit

from pipelines.parity.samples import Samples, bit, count_errors, draw
from pipelines.parity.search import Guess, Task, binomials, chunks
from pipelines.parity.settings import ParitySettings

BYTES_PER_ARM = 12


class Bandit:
    def __init__(self, task: Task, settings: ParitySettings, rng: np.random.Generator) -> None:
        self.task, self.rng = task, rng
        self.episodes = settings.episodes or max(3000, 2 * task.subsets)
        self.batch = min(settings.batch, task.samples.size)
        self.binomials = binomials(task.samples.n, task.k)
        self.means, self.pulls = np.zeros(task.subsets, np.float32), np.zeros(task.subsets, np.float32)
        self.widths = np.zeros(task.subsets, np.float32)
        """1/√pulls, kept because every pull reads it for every arm."""
        self.converged = 0

    def subset(self, arm: int) -> np.ndarray:
        return _unrank(arm, self.binomials)

    def run(self, stop: bool) -> Iterator[Guess]:
        arms, reads = len(self.means), self.task.k * self.batch
        pull_work = self.task.samples.n + 4 * reads + self.task.k * len(self.task.samples.labels)
        sweep, rest = chunks(min(arms, self.episodes), pull_work), chunks(self.episodes, pull_work + arms, start=arms)
        leader = 0
        for phase in (sweep, rest):
            for first, last in phase:
                found, arm = _pull(
                    self.task,
                    self.binomials,
                    self.means,
                    self.pulls,
                    self.widths,
                    self.batch,
                    first,
                    last,
                    stop,
                    self.rng,
                )
                if not self.converged and (found or self.means[arm] >= self.means[leader]):
                    leader, self.converged = arm, found
                yield Guess(self.subset(leader), found if found and stop else last, self.converged, (reads,), reads)
                if found and stop:
                    return


def bandit(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    return Bandit(task, settings, rng).run(settings.stop)


@njit(cache=True)
def _unrank(rank: int, binomials: np.ndarray) -> np.ndarray:
    subset = np.empty(binomials.shape[1] - 1, np.int64)
    column = len(binomials) - 1
    for place in range(len(subset) - 1, -1, -1):
        while binomials[column, place + 1] > rank:
            column -= 1
        subset[place] = column
        rank -= binomials[column, place + 1]
    return subset


@njit(cache=True, fastmath=True)
def _highest_bound(means: np.ndarray, widths: np.ndarray, weight: float) -> int:
    best, highest = 0, np.float32(-1)
    for arm in range(len(means)):
        bound = means[arm] + np.float32(weight) * widths[arm]
        if bound > highest:
            best, highest = arm, bound
    return best


@njit(cache=True)
def _accuracy(samples: Samples, subset: np.ndarray, rows: np.ndarray) -> float:
    errors = 0
    for row in rows:
        wrong = bit(samples.labels, row)
        for column in subset:
            wrong ^= bit(samples.inputs[column], row)
        errors += wrong
    return 1 - errors / len(rows)


@njit(cache=True)
def _pull(
    task: Task,
    binomials: np.ndarray,
    means: np.ndarray,
    pulls: np.ndarray,
    widths: np.ndarray,
    batch: int,
    first: int,
    last: int,
    stop: bool,
    rng: np.random.Generator,
) -> tuple[int, int]:
    """Pulls `first` to `last`. Returns the pull at which an arm was found to fit, or 0; and that arm, or the best one.

    As in the original experiment, no arm is tried on all the samples until each has been pulled once.
    """
    rows = np.arange(task.samples.size)
    found, best = 0, min(first, len(means) - 1)
    for pull in range(first, last):
        arm = pull if pull < len(means) else _highest_bound(means, widths, np.sqrt(2 * np.log(pull + 1)))
        draw(rows, batch, rng)
        pulls[arm] += 1
        widths[arm] = 1 / np.sqrt(pulls[arm])
        means[arm] += (_accuracy(task.samples, _unrank(arm, binomials), rows[:batch]) - means[arm]) / pulls[arm]
        if found:
            continue
        if pull + 1 == len(means):
            arm = _highest_bound(means, widths, 0.0)
        if means[arm] > means[best]:
            best = arm
        if pull + 1 >= len(means) and count_errors(task.samples, _unrank(arm, binomials)) <= task.most_errors:
            found, best = pull + 1, arm
            if stop:
                break
    return found, best
