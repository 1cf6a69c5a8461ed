"""Every documented Python entry point, each in a process of its own. A call's imports are part of its cold time.

python -m benchmarks.timings.calls FUNCTION FOLDER      is that process
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

HEADER = ("Entry point", "Small, cold", "Small, warm", "Large, cold", "Large, warm")
CALLS: dict[str, tuple[Callable[[Path, int], object], tuple[int, int], str]] = {}


def timed(label: str, small: int, large: int) -> Callable[..., Any]:
    """Registers a function of the size's folder and of `small` or `large`."""
    return lambda function: CALLS.setdefault(function.__name__, (function, (small, large), label))


def _competition(folder: Path, name: str) -> Any:
    from state.puzzles import load_puzzle
    from state.workspace import Workspace

    return load_puzzle(Workspace.open(folder / name), name)


def _scrambles(folder: Path, name: str, count: int) -> tuple[Any, list[Any]]:
    import numpy as np

    from pipelines.cayley.builtin import scrambled

    puzzle = _competition(folder.with_name("small"), name).puzzle
    return puzzle, list(scrambled(puzzle, count, np.random.default_rng(0)).states.values())


@timed("`load_puzzle`, `best_paths`, `score_history`: {} or {} runs", 100, 1000)
def record(folder: Path, runs: int) -> None:
    from state.best_paths import best_paths, score_history
    from state.workspace import Workspace

    workspace = Workspace.open(folder / "pancake-20")
    assert len(_competition(folder, "pancake-20").states) == len(best_paths(workspace, "pancake-20"))
    assert len(score_history(workspace, "pancake-20")) > runs


@timed("`Puzzle.from_generators`, `scrambled`: {} or {} states", 20, 10_000)
def scrambling(folder: Path, states: int) -> None:
    _scrambles(folder, "transpositions-25", states)


@timed("`training.train`, for 1s: a puzzle of {} or {} moves", 12, 300)
def training(folder: Path, moves: int) -> None:
    from pipelines.cayley.settings import TrainSettings
    from pipelines.cayley.training import train

    puzzle = _scrambles(folder, {12: "cube-222", 300: "transpositions-25"}[moves], 1)[0]
    with tempfile.TemporaryDirectory() as scratch:
        train(puzzle, TrainSettings(budget=1), Path(scratch))


@timed("`Model.load`, `Solver.solve`: width {} or {}", 256, 163_840)
def solving(folder: Path, width: int) -> None:
    from pipelines.cayley.integer_network import IntegerScorer
    from pipelines.cayley.model import Model
    from pipelines.cayley.solver import Solver

    puzzle, (state,) = _scrambles(folder, "cube-222", 1)
    model = Model.load(folder.with_name("model.safetensors"), puzzle)
    assert Solver(puzzle, IntegerScorer(model), depth=model.depth).solve(state, width)


@timed("`module_scorer`, with a Hamming distance: width {} or {}", 16, 160)
def own_module(folder: Path, width: int) -> None:
    import torch

    from pipelines.cayley.module_scorer import module_scorer
    from pipelines.cayley.solver import Solver

    class Hamming(torch.nn.Module):
        def forward(self, states: torch.Tensor) -> torch.Tensor:
            return (states != torch.arange(states.shape[1])).sum(dim=1).float()

    puzzle, (state,) = _scrambles(folder, "transpositions-25", 1)
    assert Solver(puzzle, module_scorer(Hamming(), puzzle)).solve(state, width)


@timed("`ClassicalSolver.solve`: width {} or {}", 16, 1280)
def classical(folder: Path, width: int) -> None:
    from pipelines.cayley.classical import ClassicalSolver

    puzzle, (state,) = _scrambles(folder, "globe-3-4", 1)
    assert ClassicalSolver(puzzle).solve(state, width)


@timed("`Polisher.tidy`, `.apply`, then `polish_all` for 0.1s: a path of {} or {} moves", 100, 1000)
def polishing(folder: Path, moves: int) -> None:
    import numpy as np

    from pipelines.cayley.polish.polisher import Polisher
    from pipelines.cayley.polish.schedule import Held, polish_all

    polisher = Polisher(_scrambles(folder, "pancake-20", 1)[0])
    path = np.random.default_rng(0).integers(len(polisher.kit.puzzle.moves), size=moves).tolist()
    held = Held(0, polisher.apply("tails", polisher.tidy(path)))
    polish_all(polisher, [held], 0.1, on_gain=lambda held: None)
    assert len(held.path) < moves


@timed("`grid.search.search`, for 0.5s: n = {} or {}", 11, 127)
def grid(folder: Path, n: int) -> None:
    from pipelines.grid.search import search
    from pipelines.grid.settings import SearchSettings

    assert search("no-isosceles", n, SearchSettings(budget=0.5)).configuration.points


@timed("`Environment`, `HamiltonianCycleEnv`, m³ steps: m = {} or {}", 3, 15)
def games(folder: Path, m: int) -> None:
    from pipelines.cycles.environment import Environment
    from pipelines.cycles.gym import HamiltonianCycleEnv
    from pipelines.cycles.torus import Torus

    batch, single = Environment(Torus(m), 64), HamiltonianCycleEnv(Torus(m))
    single.reset()
    for _ in range(m**3):
        batch.reset(batch.step(batch.masks().argmax(axis=1))[1])
        if single.step(single.action_masks().argmax())[2]:
            single.reset()


def time_calls(folder: Path, only: list[str]) -> Iterator[list[str]]:
    """A row of `HEADER` for each call, or for those in `only`."""
    for name, (_, amounts, label) in CALLS.items():
        if not only or name in only:
            for cache in folder.glob("*/*/.cache"):
                shutil.rmtree(cache)
            seconds = json.loads(subprocess.check_output([sys.executable, "-m", __name__, name, str(folder)]))
            yield [label.format(*(f"{amount:,}" for amount in amounts)), *(f"{each:.3f}" for each in seconds)]


def main(name: str, folder: str) -> None:
    function, amounts, _ = CALLS[name]
    seconds = []
    with tempfile.TemporaryDirectory() as caches:
        os.environ["NUMBA_CACHE_DIR"] = caches
        for size, amount in zip(("small", "large"), amounts, strict=True):
            os.environ["RL_CACHE"] = str(Path(caches, size))
            for _ in ("cold", "warm"):
                started = time.perf_counter()
                function(Path(folder, size), amount)
                seconds.append(time.perf_counter() - started)
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
