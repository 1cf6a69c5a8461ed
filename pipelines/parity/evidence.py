"""When a subset counts as the secret. Among C(n, k) subsets some agree with any labels fairly well, by chance."""

import math
from itertools import combinations

import numpy as np

from pipelines.parity.samples import Samples, ones

FALSE_ALARM = 1e-4
"""The chance that any subset, or its negation, is accepted when the labels are random."""
SIGMAS = 5
"""How far the share of flipped labels may lie above the stated noise."""


def log_subsets(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


def most_flips(size: int, noise: float) -> int:
    return math.ceil(size * noise + SIGMAS * math.sqrt(size * noise * (1 - noise)))


def most_errors(samples: Samples, k: int, noise: float | None) -> int:
    """The errors that neither chance nor more than the stated noise would explain. −1 with too few samples."""
    size = samples.size
    steps = np.arange(size // 2)
    log_counts = np.concatenate([[0], np.log((size - steps) / (steps + 1)).cumsum()])
    log_chance = np.logaddexp.accumulate(log_counts) - (size - 1) * math.log(2) + log_subsets(samples.n, k)
    beyond_chance = int(np.searchsorted(log_chance, math.log(FALSE_ALARM))) - 1
    return beyond_chance if noise is None else min(beyond_chance, most_flips(size, noise))


def samples_needed(n: int, k: int, noise: float) -> int:
    """Enough for the secret to be accepted, by Hoeffding's bound."""
    chance_sigmas = math.sqrt(2 * (log_subsets(n, k) + math.log(2 / FALSE_ALARM)))
    return math.ceil(((chance_sigmas / 2 + SIGMAS * math.sqrt(noise * (1 - noise))) / (0.5 - noise)) ** 2)


def dependence(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """Mutual information of packed bits, times their number: independent bits reach x with a chance of about e^−x."""
    a, b, both = ones(first), ones(second), ones(first & second)

    def weight(*counts: np.ndarray | int) -> np.ndarray:
        return sum(count * np.log(np.maximum(count, 1)) for count in counts)  # type: ignore[return-value]

    return weight(both, a - both, b - both, size - a - b + both, size) - weight(a, size - a, b, size - b)


def agrees_by_imbalance(samples: Samples, subset: tuple[int, ...]) -> bool:
    """Mostly constant inputs agree with mostly constant labels, and predict nothing."""
    needed = log_subsets(samples.n, len(subset)) - math.log(100 * FALSE_ALARM)
    return bool(dependence(samples.parity(subset), samples.labels, samples.size) < needed)


def cause_of_errors(samples: Samples, subset: tuple[int, ...]) -> tuple[int, ...] | None:
    """Columns on which the subset's errors depend. Label noise depends on none; the errors on a majority vote do."""
    parts = [(column,) for column in range(samples.n)] + list(combinations(subset, 2))
    parts = [part for part in parts if part != subset]
    if not parts:
        return None
    wrong = samples.parity(subset) ^ samples.labels
    strengths = dependence(np.array([samples.parity(part) for part in parts]), wrong, samples.size)
    return parts[strengths.argmax()] if strengths.max() > math.log(len(parts) / FALSE_ALARM**2) else None


def best_neighbour(samples: Samples, subset: tuple[int, ...]) -> tuple[tuple[int, ...], int]:
    """The subset that differs in one column and has the fewest errors, negated or not; and those errors."""
    wrong = samples.parity(subset) ^ samples.labels
    errors = np.array([ones(samples.inputs ^ (wrong ^ samples.inputs[column])) for column in subset])
    errors = np.minimum(errors, samples.size - errors)
    errors[:, list(subset)] = samples.size
    place, column = np.unravel_index(errors.argmin(), errors.shape)
    return tuple(sorted([*subset[:place], *subset[place + 1 :], int(column)])), int(errors.min())
