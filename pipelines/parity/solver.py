"""Chooses a method, runs it against the clock, and accepts its guess only on evidence."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from pipelines.errors import InputError
from pipelines.machine import require_memory
from pipelines.parity import elimination, evidence
from pipelines.parity.bandit import BYTES_PER_ARM, bandit
from pipelines.parity.hybrid import hybrid
from pipelines.parity.problems import Problem, generate
from pipelines.parity.q_learning import q_learning, state_counts
from pipelines.parity.samples import Samples
from pipelines.parity.search import Guess, Task
from pipelines.parity.settings import ParitySettings
from pipelines.parity.sgd import sgd
from pipelines.parity.subsets import exhaustive, exhaustive_seconds, random_search
from pipelines.parity.verdict import Verdict, judge
from pipelines.reporting import SILENT, Reporter


def _dqn(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    from pipelines.parity.dqn import dqn  # the only method that needs torch

    return dqn(task, settings, rng)


METHODS: dict[str, Callable[[Task, ParitySettings, np.random.Generator], Iterator[Guess]]] = {
    "gf2": elimination.elimination,
    "exhaustive": exhaustive,
    "random": random_search,
    "sgd": sgd,
    "bandit": bandit,
    "q-learning": q_learning,
    "value-aware": partial(q_learning, aware=True),
    "dqn": _dqn,
    "hybrid": hybrid,
}
SEE_THROUGH_NEGATION = ("gf2", "exhaustive", "random")
NOISE_LEVELS = (0.0, 0.01, 0.03, 0.1, 0.2, 0.3, 0.4)
"""Tried in turn when the noise is not known."""
SECONDS_BETWEEN_METRICS = 0.2


@dataclass(frozen=True)
class Result:
    verdict: Verdict
    method: str
    episodes: int
    converged: int | None
    seconds: float
    reads_per_prediction: int
    reuse_distance: float
    held_out_accuracy: float | None
    """Against labels as noisy as the training ones."""


def solve(problem: Problem, settings: ParitySettings, reporter: Reporter = SILENT) -> Result:
    rng, spent, logged = np.random.default_rng([settings.seed, 1]), 0.0, -np.inf
    episodes, covered = 0, None
    planned = stages(problem, settings)
    for stage, (method, task) in enumerate(planned, 1):
        _compile(method)
        # A learner must leave time for the negated labels.
        allowed = settings.budget * (1 if method in SEE_THROUGH_NEGATION else stage / len(planned))
        started, before = time.perf_counter() - spent, episodes
        for guess in METHODS[method](task, settings, rng):
            spent, episodes = time.perf_counter() - started, before + guess.episodes
            reporter.progress(spent, settings.budget, f"{method}, {episodes:,} episodes")
            if guess.converged or spent - logged > SECONDS_BETWEEN_METRICS:
                reporter.metric(episode=episodes, accuracy=_accuracy(task.samples, guess))
                logged = spent
            if spent > allowed:
                break
        verdict = judge(problem, guess)
        if verdict.secret or guess.converged or spent > settings.budget:
            break
        if method in ("gf2", "exhaustive") and settings.episodes is None:
            covered = min(task.noise, max(task.most_errors, 0) / task.samples.size)
    if not verdict.secret and not verdict.note:
        verdict = Verdict(note=_why_none(problem, method, covered, episodes, spent > settings.budget))
    flipped = task.samples is not problem.training if guess.predict else verdict.negated
    held_out = problem.held_out.negated() if flipped else problem.held_out
    if verdict.secret:
        guess = guess._replace(subset=np.array(verdict.secret))
    accuracy = _accuracy(held_out, guess) if held_out.size else None
    converged = before + guess.converged if guess.converged else None
    return Result(verdict, method, episodes, converged, spent, guess.reads, reuse_distance(guess.buffers), accuracy)


def stages(problem: Problem, settings: ParitySettings) -> list[tuple[str, Task]]:
    """The searches to try in turn. Refuses a size that does not fit in memory."""
    samples, method = problem.training, settings.method
    most_errors = evidence.most_errors(samples, problem.k, problem.noise)
    noise = max(most_errors, 0) / samples.size if problem.noise is None else problem.noise
    task = Task(samples, problem.k, most_errors, float(noise))
    _check_memory(method, task, settings)
    if most_errors < 0:
        if method not in ("auto", "exhaustive") or exhaustive_seconds(task) > settings.budget:
            needed = evidence.samples_needed(samples.n, problem.k, problem.noise or 0)
            raise InputError(f"{samples.size} distinct samples are too few to rule out chance; {needed} are enough")
        return [("exhaustive", task)]
    if method not in ("auto", "gf2"):
        may_be_negated = problem.planted is None and method not in SEE_THROUGH_NEGATION
        tasks = [task, task._replace(samples=samples.negated())] if may_be_negated else [task]
        return [(method, each) for each in tasks]

    return _direct_stages(task, method, settings.budget, is_noise_known=problem.noise is not None)


def _direct_stages(task: Task, method: str, budget: float, *, is_noise_known: bool) -> list[tuple[str, Task]]:
    """Elimination or exhaustive search, planned for ever more noise."""
    lower_levels = [] if is_noise_known else [level for level in NOISE_LEVELS if level < task.noise]
    lower = [_fastest(task._replace(noise=level), method) for level in lower_levels]
    full = _fastest(task, method)
    # A lower level of noise is worth trying first only if it is much quicker to rule out.
    chosen = [option for option in lower if option.seconds <= min(full.seconds / elimination.PATIENCE, budget)]
    if full.seconds <= budget:
        chosen.append(full)
    elif not chosen:
        chosen = [lower[0] if lower else full]
    planned = [(option.method, option.task) for option in chosen]
    if method == "auto" and chosen[-1].method == "gf2" and exhaustive_seconds(task) < 1:
        planned.append(("exhaustive", task))  # columns that depend on each other can hide a subset from elimination
    return planned


class _Option(NamedTuple):
    seconds: float
    method: str
    task: Task


def _fastest(task: Task, method: str) -> _Option:
    seconds = elimination.plan(task).seconds
    if method == "auto" and exhaustive_seconds(task) < seconds:
        return _Option(exhaustive_seconds(task), "exhaustive", task)
    return _Option(seconds, "gf2", task)


def _check_memory(method: str, task: Task, settings: ParitySettings) -> None:
    n, k, size = task.samples.n, task.k, task.samples.size
    if method in ("bandit", "hybrid"):
        need = task.subsets * BYTES_PER_ARM
        if method == "hybrid":
            columns = min(n, k * (settings.candidates + 1))
            need += 4 * columns * sum(state_counts(columns, k, aware=False))
    elif method in ("q-learning", "value-aware"):
        need = 4 * n * sum(state_counts(n, k, aware=method == "value-aware"))
    elif method in ("sgd", "dqn"):
        need = 6 * size * n + 32 * n * settings.hidden
    else:
        need = n * (size + min(n, size)) // 8
    require_memory(need, f"{method} at n={n}, k={k}")


@cache
def _compile(method: str) -> None:
    """Budgets and times leave compiling and importing aside."""
    task = Task(generate(2, 1, size=64).training, 1, 0, 0.0)
    for _ in METHODS[method](task, ParitySettings(episodes=64), np.random.default_rng(0)):
        pass


def _accuracy(samples: Samples, guess: Guess) -> float:
    predictions = guess.predict(samples) if guess.predict else samples.parity(guess.subset)
    return 1 - samples.errors(predictions) / samples.size


def reuse_distance(buffers: tuple[int, ...]) -> float:
    """ARD. A clock counts the floats touched; a read's distance is the time since the write of its buffer began, which
    for a buffer that is read at once is its size. The mean is weighted by size.
    """
    return sum(size * size for size in buffers) / sum(buffers)


def _why_none(problem: Problem, method: str, covered: float | None, episodes: int, out_of_time: bool) -> str:
    k, samples = problem.k, problem.training
    spare = samples.size - samples.n > 30 and problem.planted is None
    if spare and (exact := elimination.exact_parity(samples)) and len(exact) != k:
        return f"No {k}-subset fits the data, but these {len(exact)} columns do, exactly: {exact}."
    if covered is None:
        ending = "before the budget ran out" if out_of_time else f"in {episodes:,} episodes"
        return f"No {k}-subset that fits the data was found by {method} {ending}."
    if covered == 0:
        return f"No {k}-subset fits the data exactly." + ("" if problem.noise == 0 else " Noise was not ruled out.")
    return f"No {k}-subset fits the data, even with {covered:.0%} of the labels flipped."
