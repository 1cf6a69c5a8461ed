"""The paper's cumulative ablation: seven variants of the tree search, each with one more idea than the last."""

import dataclasses
import math
import statistics
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any, NamedTuple

import numpy as np

from pipelines.grid.geometry import to_points
from pipelines.grid.request import check_request
from pipelines.grid.search import compile_kernels, verified
from pipelines.grid.settings import TREE_SWITCHES, VARIANTS, AblationSettings, SearchSettings
from pipelines.grid.tree_search import MOST_NODES, Game
from pipelines.machine import core_count


class Outcome(NamedTuple):
    variant: str
    seed: int
    size: int
    cpu_seconds: float


def variant_settings(variant: str, settings: AblationSettings) -> SearchSettings:
    included = VARIANTS[: VARIANTS.index(variant) + 1]
    switches: dict[str, Any] = {switch: switch in included for switch in TREE_SWITCHES}
    full = SearchSettings(
        method="mcts", iterations=settings.iterations, exploration=settings.exploration, decay=settings.decay
    )
    return dataclasses.replace(full, symmetry=settings.symmetry if "batch" in included else "none", **switches)


def ablate(name: str, n: int, settings: AblationSettings, earlier: Sequence[Outcome] = ()) -> Iterator[Outcome]:
    """Plays the games that `earlier` lacks, each on one thread, and yields them as they end.

    They start seed by seed, so that a budget leaves the variants with nearly the same number of games.
    """
    problem = check_request(name, n, settings.symmetry)
    compile_kernels(problem, "mcts")
    threads, deadline = settings.threads or core_count(), time.monotonic() + (settings.budget or math.inf)
    leaving = threading.Event()

    def stopped() -> bool:
        return leaving.is_set() or time.monotonic() > deadline

    def play(variant: str, seed: int) -> Outcome | None:
        if stopped():
            return None
        began = time.thread_time()
        game = Game(problem, n, variant_settings(variant, settings), seed, np.empty(0, np.int32), MOST_NODES // threads)
        while not game.over:
            if stopped():
                return None
            game.think()
        seconds = time.thread_time() - began
        return Outcome(variant, seed, verified(name, n, to_points(n, game.result())).size, round(seconds, 4))

    done = {(outcome.variant, outcome.seed) for outcome in earlier}
    wanted = [(variant, settings.seed + index) for index in range(settings.seeds) for variant in settings.variants]
    with ThreadPoolExecutor(threads) as pool:
        try:
            games = [pool.submit(play, *game) for game in wanted if game not in done]
            yield from filter(None, (game.result() for game in as_completed(games)))
        finally:
            leaving.set()


def tabulate(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    """A row of means for each variant that has a game."""
    rows = []
    for variant in VARIANTS:
        if games := [outcome for outcome in outcomes if outcome.variant == variant]:
            sizes = [game.size for game in games]
            error = statistics.stdev(sizes) / math.sqrt(len(sizes)) if len(sizes) > 1 else None
            seconds = statistics.fmean(game.cpu_seconds for game in games)
            means = {"size": statistics.fmean(sizes), "standard_error": error, "seconds": seconds}
            rows.append({"variant": variant, "games": len(games), **means})
    return rows
