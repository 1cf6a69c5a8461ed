"""Times the group theory beside SymPy's, the classical solver, and `rl polish`. Tables are built afresh.

python -m benchmarks.polish DATA [groups|classical|sample|operations]... [--workspace DIR]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from pipelines.cayley.classical import DEFAULT_WIDTH, ClassicalSolver
from pipelines.cayley.competition import read_competition
from pipelines.cayley.group import group_order, why_unreachable
from pipelines.cayley.polish.settings import OPERATION_NAMES
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.symmetries import find_symmetries

PUZZLES = ("cube3", "ihes", "megaminx", "cube444")
DEEP_IDS = range(900, 920)
T = TypeVar("T")


def timed(function: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def timed_each(function: Callable[[np.ndarray], T], states: Iterable[np.ndarray]) -> tuple[list[T], float]:
    return timed(lambda: [function(state) for state in states])


def rl(workspace: Path, *arguments: Any) -> Any:
    command = [sys.executable, "-m", "commands", *map(str, arguments), "--json"]
    environment = os.environ | {"RL_WORKSPACE": str(workspace)}
    return json.loads(subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout)


def groups(data: Path, workspace: Path) -> None:
    from sympy.combinatorics import Permutation, PermutationGroup

    for name in PUZZLES:
        competition = read_competition(data / name)
        puzzle = competition.puzzle
        symmetries, symmetry_seconds = timed(find_symmetries, puzzle)
        order, seconds = timed(group_order, puzzle)
        peer_order, peer_seconds = timed(PermutationGroup([Permutation(move) for move in puzzle.moves.tolist()]).order)
        causes, check_seconds = timed_each(partial(why_unreachable, puzzle), competition.states.values())
        assert order == peer_order and not any(causes)
        print(
            f"{name}: {symmetries.count} symmetries in {symmetry_seconds:.3f} s; order in {seconds:.3f} s,"
            f" {peer_seconds / seconds:.0f} times faster than SymPy; all states checked in {check_seconds:.2f} s"
        )


def classical(data: Path, workspace: Path) -> None:
    """Width 1 takes one word a sticker with no search, as Minkwitz's method does."""
    ClassicalSolver(Puzzle.from_generators([0, 1], {"swap": [1, 0]})).solve(np.array([1, 0]))  # compiles
    for name in PUZZLES:
        competition = read_competition(data / name)
        states, puzzle = [competition.states[id] for id in DEEP_IDS], competition.puzzle
        solver, seconds = timed(ClassicalSolver, puzzle)
        print(f"{name}: table in {seconds:.1f} s", end="")
        for width in (1, DEFAULT_WIDTH, 8 * DEFAULT_WIDTH):
            paths, seconds = timed_each(partial(solver.solve, width=width), states)
            assert all(np.array_equal(end, puzzle.goal) for end in map(puzzle.apply, states, paths))
            print(f"; width {width}: {np.mean([*map(len, paths)]):.1f} in {1000 * seconds / len(paths):.0f} ms", end="")
        print()


def sample(data: Path, workspace: Path) -> None:
    name = "megaminx-sample"
    rl(workspace, "puzzle", "add", name, "--from", data / "megaminx")
    for options in (["--ops", "cancel,windows"], ["--model", "none"]):
        result, seconds = timed(rl, workspace, "polish", name, *options)
        print(f"{' '.join(options)}: {result['before']:,} -> {result['after']:,} in {seconds:.1f} s")


def operations(data: Path, workspace: Path) -> None:
    """Each operation alone, then all together, from the same beam paths."""
    with tempfile.TemporaryDirectory() as scratch:
        solved = Path(scratch) / "solved"
        rl(solved, "init", solved)
        rl(solved, "puzzle", "add", "cube3", "--from", data / "cube3")
        for frames in (1, 2):
            rl(solved, "solve", "cube3", "--ids", "0-199", "--width", "2^10", "--frames", frames)
        for name in (*OPERATION_NAMES, ",".join(OPERATION_NAMES)):
            copy = shutil.copytree(solved, Path(scratch) / name)
            result = rl(copy, "polish", "cube3", "--ops", name, "--budget", "6s")
            print(f"{result['before']:,} -> {result['after']:,}: {result['ops']}")


def main() -> None:
    parts = {part.__name__: part for part in (groups, classical, sample, operations)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--workspace", type=Path, help="Keep the sample's runs here.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        workspace = arguments.workspace or Path(scratch) / "workspace"
        if not arguments.workspace:
            rl(workspace, "init", workspace)
        for name in arguments.parts:
            os.environ["RL_CACHE"] = str(Path(scratch) / f"cache-{name}")
            parts[name](arguments.data, workspace)


if __name__ == "__main__":
    main()
