"""Whether a difference between paired results is real."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from scipy.special import bdtr, stdtrit

Verdict = Literal["better", "worse", "no difference", "inconclusive"]
Pair = tuple[float | None, float | None]
"""The results of the first and the second method on one state or seed. None is a failure."""

POWER = 0.8
FEWEST_PAIRS = 3
FEWEST_PAIRS_FOR_EQUALITY = 10
FAILURE_PENALTY = 2
"""A failure is charged this many times the longest path, as in SAT competitions' PAR-2 score."""


@dataclass(frozen=True)
class Estimate:
    """The mean of paired differences, its Student interval, and the smallest true mean that this test would find."""

    mean: float
    low: float
    high: float
    detectable: float

    @classmethod
    def of(cls, differences: Sequence[float], error_rate: float) -> "Estimate":
        count, mean = len(differences), fmean(differences)
        if count < FEWEST_PAIRS:
            return cls(mean, -math.inf, math.inf, math.inf)
        error = math.sqrt(sum((value - mean) ** 2 for value in differences) / (count - 1) / count)
        reach = float(stdtrit(count - 1, 1 - error_rate / 2)) * error
        return cls(mean, mean - reach, mean + reach, reach + float(stdtrit(count - 1, POWER)) * error)

    @property
    def sign(self) -> int:
        return (self.low > 0) - (self.high < 0)


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reason: str
    estimate: Estimate | None
    """Of second minus first, over the pairs in which neither failed."""


def judge(pairs: Sequence[Pair], *, goal: str = "min", margin: float = 0.01, error_rate: float = 0.05) -> Judgement:
    """The verdict on the second method. Differences below `margin` times the first's mean are of no interest."""
    both = [(first, second) for first, second in pairs if first is not None and second is not None]
    lost = sum(first is not None and second is None for first, second in pairs)
    won = sum(first is None and second is not None for first, second in pairs)
    estimate = Estimate.of([second - first for first, second in both], error_rate) if both else None
    # Both tests give 1 when the second method is worse, -1 when it is better, and 0 when they cannot tell.
    by_result = (estimate.sign if goal == "min" else -estimate.sign) if estimate else 0
    by_failures = _mcnemar(lost, won, error_rate)

    def answer(verdict: Verdict, reason: str) -> Judgement:
        return Judgement(verdict, reason, estimate)

    if by_result * by_failures < 0:
        return answer("inconclusive", "one side solves more, and the other does better on what both solve")
    if by_failures:
        return answer("worse", "it fails more often") if by_failures > 0 else answer("better", "it fails less often")
    if estimate is None or len(both) < FEWEST_PAIRS:
        return answer("inconclusive", f"a test needs at least {FEWEST_PAIRS} results from each side")
    if by_result * (lost - won) < 0 and _with_failures_charged(pairs, goal, error_rate) != by_result:
        return answer("inconclusive", "the side that is ahead fails more often, which could explain its lead")
    if by_result:
        return answer("worse" if by_result > 0 else "better", "the interval excludes zero")
    bound = margin * abs(fmean(first for first, _ in both))
    if len(both) >= FEWEST_PAIRS_FOR_EQUALITY and lost == won and max(-estimate.low, estimate.high) <= bound:
        return answer("no difference", f"the interval lies within {margin * 100:g}% of the baseline")
    return answer("inconclusive", "the test is too small to show a difference, or to rule one out")


def _mcnemar(lost: int, won: int, error_rate: float) -> int:
    """Exact: between equal methods, a state that only one solves goes to either with even odds."""
    if lost == won or 2 * bdtr(min(lost, won), lost + won, 0.5) > error_rate:
        return 0
    return 1 if lost > won else -1


def _with_failures_charged(pairs: Sequence[Pair], goal: str, error_rate: float) -> int:
    results = [result for pair in pairs for result in pair if result is not None]
    charge = FAILURE_PENALTY * max(results) if goal == "min" else min(0, *results)
    charged = [[charge if result is None else result for result in pair] for pair in pairs]
    sign = Estimate.of([second - first for first, second in charged], error_rate).sign
    return sign if goal == "min" else -sign
