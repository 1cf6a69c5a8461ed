"""The entry to both searches: checks the request, runs the threads, and verifies each result before it counts."""

import math
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from pipelines.errors import RefusedError
from pipelines.grid.configuration import Configuration
from pipelines.grid.geometry import Point, to_cells, to_points
from pipelines.grid.local_search import LocalSearch
from pipelines.grid.problem import Problem
from pipelines.grid.request import FORGETFUL, Found, Journal, Points, check_request
from pipelines.grid.settings import LOCAL_SEARCH_SECONDS, SearchSettings
from pipelines.grid.tree_search import TreeSearch
from pipelines.machine import core_count
from pipelines.reporting import SILENT, Reporter


def compile_kernels(problem: Problem, method: str) -> None:
    """Compiles, or loads from the disk cache, so that no budget pays for it."""
    (TreeSearch if method == "mcts" else LocalSearch).compile(problem)


def search(
    name: str,
    n: int,
    settings: SearchSettings,
    start: Configuration | None = None,
    *,
    games: Sequence[Points] = (),
    reporter: Reporter = SILENT,
    journal: Journal = FORGETFUL,
) -> Found:
    """The best configuration found when the budget ends, the target or a proved bound is met, or the games are over.

    `start` is centred on the grid. The tree search plays on from it, or from `games` if it is being resumed.
    """
    problem = check_request(name, n, settings.symmetry, start)
    compile_kernels(problem, settings.method)
    threads, began = settings.threads or core_count(), time.monotonic()
    budget = settings.budget or (math.inf if settings.method == "mcts" else LOCAL_SEARCH_SECONDS)
    bound = problem.bound(n)
    enough = min(problem.merit(size) if size else math.inf for size in (settings.target, bound and bound.size))

    best: Found | None = None
    points: tuple[Point, ...] = ()
    if start:
        margin = (n - start.n) // 2
        points = tuple((x + margin, y + margin) for x, y in start.points)
        if not Configuration(name, n, points).fault():
            journal.improved(best := Found(Configuration(name, n, points), "of the start", 0.0))
    engine: TreeSearch | LocalSearch
    if settings.method == "mcts":
        engine = TreeSearch(problem, n, settings, [to_cells(n, played) for played in games or [points] * threads])
    else:
        engine = LocalSearch(problem, n, settings, threads, to_cells(n, points))

    def merit() -> float:
        return problem.merit(best.configuration.size) if best else -math.inf

    def stopped() -> bool:
        return leaving.is_set() or time.monotonic() - began >= budget

    leaving = threading.Event()
    with ThreadPoolExecutor(threads) as pool:
        try:
            while merit() < enough:
                list(pool.map(lambda turn: turn(), engine.turns(stopped)))
                seconds, last = time.monotonic() - began, stopped()
                engine.collect(last)
                if len(engine.best) and problem.merit(len(engine.best)) > merit():
                    best = Found(verified(name, n, to_points(n, engine.best)), engine.found_by, seconds)
                    journal.improved(best)
                size = best.configuration.size if best else 0
                done, total = seconds, budget
                if isinstance(engine, TreeSearch):
                    journal.played([to_points(n, game.played) for game in engine.games])
                    if budget == math.inf:
                        done, total = min(len(game.played) for game in engine.games), size
                reporter.progress(min(done, total), total, f"{size} points, symmetry {engine.found_by}")
                if engine.over or last:
                    break
        finally:
            leaving.set()
    if best is None:
        raise RefusedError(f"found no valid set for {name} at n={n}; give it more time, or another symmetry")
    return best


def verified(name: str, n: int, points: Points) -> Configuration:
    configuration = Configuration(name, n, tuple(sorted(points)))
    if fault := configuration.fault():
        raise RefusedError(f"the kernels of {name} disagree with its definition: {fault}")
    return configuration
