"""Whether a method's guess is the secret. The same test serves every method."""

import math
from dataclasses import dataclass

from pipelines.parity import evidence
from pipelines.parity.problems import Problem
from pipelines.parity.search import Guess


@dataclass(frozen=True)
class Verdict:
    secret: tuple[int, ...] | None = None
    negated: bool = False
    """The label is minus the product; in 0/1 terms, one minus the exclusive or."""
    training_accuracy: float | None = None
    note: str = ""
    """A caveat, or why there is no secret."""


def judge(problem: Problem, guess: Guess) -> Verdict:
    samples, held_out, k = problem.training, problem.held_out, problem.k
    subset = tuple(sorted(guess.subset.tolist()))
    errors = samples.errors(samples.parity(subset))
    errors, most_errors = min(errors, samples.size - errors), evidence.most_errors(samples, k, problem.noise)
    note = ""
    if most_errors < 0 and guess.converged:
        if guess.tied:
            return Verdict(note=f"More than one {k}-subset fits these {samples.size} samples; add more.")
        chance = min(1, math.exp(evidence.log_subsets(samples.n, k) - (samples.size - 1) * math.log(2)))
        note = (
            f"Only this subset fits, but with {samples.size} samples chance does that up to {chance:.2%} of the time."
        )
    elif errors > most_errors:
        return Verdict()

    # A column that resembles one of the secret's fits too, only less well.
    rival, rival_errors = evidence.best_neighbour(samples, subset)
    while rival_errors < errors:
        subset, errors = rival, rival_errors
        rival, rival_errors = evidence.best_neighbour(samples, subset)
    if rival_errors == errors:
        note = f"The data cannot tell this subset from {list(rival)}."

    negated = samples.errors(samples.parity(subset)) > errors
    unseen_errors = (held_out.negated() if negated else held_out).errors(held_out.parity(subset))
    wrong = (errors + unseen_errors) / (samples.size + held_out.size)
    refusal = f"No {k}-subset fits the data. {list(subset)} gets {wrong:.1%} of the labels wrong"
    if errors and evidence.agrees_by_imbalance(samples, subset):
        return Verdict(note=f"{refusal}, which is no better than chance on labels so uneven.")
    if problem.noise is not None and unseen_errors > evidence.most_flips(held_out.size, problem.noise):
        return Verdict(note=f"{refusal}, more than the stated noise.")
    if problem.noise is None and errors and (cause := evidence.cause_of_errors(samples, subset)):
        return Verdict(note=f"{refusal}, and not at random: its errors depend on {list(cause)}.")
    return Verdict(subset, negated, 1 - errors / samples.size, note)
