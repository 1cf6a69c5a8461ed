"""The figures of docs/parity.md: `python -m benchmarks.parity [TABLE...]`, by default every table."""

import math
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Iterable
from itertools import product
from typing import Any

from pipelines.parity.problems import generate
from pipelines.parity.settings import ParitySettings
from pipelines.parity.solver import METHODS, Result, solve
from state import markdown

SEEDS = (42, 43, 44)
BUDGET_SECONDS = 5.0
HEADER = ("n", "k", "noise", "method", "found", "converged", "episodes", "ms", "reads", "ARD", "held-out")
TABLES = {
    "methods": [(n, 3, 0.0, method) for n in (10, 20) for method in METHODS],
    "noise": [(20, 3, noise, method) for noise in (0.1, 0.3) for method in METHODS],
    "five": [(n, 5, 0.0, method) for n in (10, 20, 30) for method in ("bandit", "q-learning", "hybrid")]
    + [(20, 5, 0.0, "value-aware")],
    "dqn": [(n, 3, 0.0, method) for n in (30, 50) for method in ("q-learning", "dqn")],
    "hybrid": [(n, 3, 0.0, method) for n in (50, 100) for method in ("bandit", "q-learning", "hybrid")],
}


def trial(n: int, k: int, noise: float, method: Any, seed: int) -> tuple[bool, Result]:
    problem = generate(n, k, noise, seed=seed)
    result = solve(problem, ParitySettings(method=method, seed=seed, budget=BUDGET_SECONDS))
    return result.verdict.secret == problem.planted, result


def row(case: tuple, trials: Iterable[tuple[bool, Result]]) -> list[str]:
    found, results = zip(*trials, strict=True)

    def median(name: str) -> float:
        return statistics.median(getattr(result, name) for result in results)

    milliseconds = 1000 * median("seconds")
    return [
        *map(str, case),
        f"{sum(found)}/{len(found)}",
        f"{sum(bool(result.converged) for result in results)}/{len(found)}",
        f"{median('episodes'):,}",
        f"{milliseconds:,.{max(0, 1 - math.floor(math.log10(milliseconds)))}f}",
        f"{median('reads_per_prediction'):,}",
        f"{median('reuse_distance'):,.0f}",
        f"{median('held_out_accuracy'):.1%}",
    ]


def speed() -> None:
    """The whole call, warm: generating the samples, searching, judging and testing."""
    cases: list[tuple[int, int, float, dict[str, Any]]] = [
        (20, 3, 0.0, {"method": "bandit", "episodes": 3000, "stop": False}),
        (20, 3, 0.0, {"method": "q-learning", "episodes": 50_000, "stop": False}),
        (1000, 10, 0.0, {}),
        (100, 5, 0.1, {}),
        (100, 5, 0.3, {}),
        (200, 5, 0.1, {}),
        (10_000, 50, 0.0, {}),
    ]
    for n, k, noise, settings in cases:
        times = []
        for seed in (0, *SEEDS):
            started = time.perf_counter()
            problem = generate(n, k, noise, seed=seed)
            result = solve(problem, ParitySettings(seed=seed, **settings))
            times.append(time.perf_counter() - started)
            assert result.verdict.secret == problem.planted
        print(f"n={n} k={k} noise={noise} {result.method} {settings}: {1000 * statistics.median(times[1:]):.1f} ms")


def main(names: list[str]) -> None:
    if "speed" in names:
        speed()
    os.environ["OMP_NUM_THREADS"] = "1"  # one trial to a core
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name in filter(TABLES.get, names):
            trials = iter(pool.starmap(trial, [(*case, seed) for case, seed in product(TABLES[name], SEEDS)], 1))
            rows = [row(case, [next(trials) for _ in SEEDS]) for case in TABLES[name]]
            print("", name, *markdown.table(HEADER, rows), sep="\n", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["speed", *TABLES])
