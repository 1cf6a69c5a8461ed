"""The figures of docs/grid.md, measured through the command line.

python -m benchmarks.grid WORKSPACE [ROW…] [--keep docs/grid]
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import psutil

from pipelines.files import write_text
from state.runs import Run, find_run
from state.workspace import Workspace

TREE_ROWS = {"mcts-40": (40, 20, 250.42), "mcts-70": (70, 6, 6693.15)}
"""n, seeds, and the paper's seconds a game."""
LOCAL_ROWS = {
    "three-40": ("no-three-in-line", 40, 76, "10s"),
    "three-70": ("no-three-in-line", 70, 132, "10s"),
    "three-100": ("no-three-in-line", 100, 188, "90s"),
    "three-119": ("no-three-in-line", 119, 220, "60s"),
    "four-100": ("no-four-in-line", 100, 300, "10s"),
    "complete-96": ("min-complete", 96, 80, "55s"),
    "dominating-96": ("min-dominating", 96, 60, "15s"),
    "isosceles-90": ("no-isosceles", 90, 148, "20s"),
    "isosceles-100": ("no-isosceles", 100, 164, "55s"),
    "circle-39": ("no-four-on-circle", 39, 74, "55s"),
}
"""Problem, n, target and budget."""
THREADS = 2


def rl_grid(workspace: Workspace, *arguments: object) -> tuple[dict[str, Any], Run]:
    """The command's result, with its wall time and peak memory, and its run."""
    command = [sys.executable, "-m", "commands", "grid", *map(str, arguments), "--workspace", str(workspace.root)]
    began, memory = time.monotonic(), 0
    with psutil.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
        while process.poll() is None:
            memory = max(memory, process.memory_info().rss)
            time.sleep(0.05)
        result = json.load(process.stdout)
    return result | {"wall": time.monotonic() - began, "megabytes": memory >> 20}, find_run(workspace, result["run"])


def tree_row(workspace: Workspace, n: int, seeds: int, paper_seconds: float) -> str:
    def play(seed: int) -> tuple[dict[str, Any], Run]:
        return rl_grid(workspace, "search", "no-three-in-line", n, "--method", "mcts", "--threads", 1, "--seed", seed)

    with ThreadPoolExecutor(THREADS) as pool:
        results, runs = zip(*pool.map(play, range(seeds)), strict=True)
    sizes, seconds = [result["size"] for result in results], statistics.fmean(run.seconds for run in runs)
    wall = statistics.fmean(result["wall"] for result in results)
    return (
        f"mean {statistics.fmean(sizes):.1f} of {sizes}; {seconds:.1f} s a run, "
        f"{paper_seconds / seconds:.0f}× the paper; {wall:.1f} s a command"
    )


def local_row(workspace: Workspace, keep: Path | None, problem: str, n: int, target: int, budget: str) -> str:
    options = "--threads", THREADS, "--seed", 0
    result, run = rl_grid(workspace, "search", problem, n, "--target", target, "--budget", budget, *options)
    if keep:
        command = " ".join(
            map(str, ["rl grid search", problem, n, "--target", result["size"], "--budget 10m", *options])
        )
        kept = {"problem": problem, "n": n, "command": command, "points": result["points"]}
        write_text(keep / f"{problem}-{n}.json", json.dumps(kept) + "\n")
    steps = ", ".join(f"{metric['size']} at {metric['seconds']:.2f} s" for metric in run.metrics()[-5:])
    return f"{steps} ({result['symmetry']}); command {result['wall']:.1f} s, {result['megabytes']} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("rows", nargs="*", default=[*TREE_ROWS, *LOCAL_ROWS])
    parser.add_argument("--keep", type=Path, help="a folder for the local search's configurations")
    arguments = parser.parse_args()
    workspace = Workspace.open(arguments.workspace)
    for row in arguments.rows:
        if row in TREE_ROWS:
            print(f"{row}: {tree_row(workspace, *TREE_ROWS[row])}", flush=True)
        else:
            print(f"{row}: {local_row(workspace, arguments.keep, *LOCAL_ROWS[row])}", flush=True)


if __name__ == "__main__":
    main()
