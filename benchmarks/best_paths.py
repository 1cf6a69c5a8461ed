"""Times `rl merge` in a workspace of many runs, beside a fold that parses every line and replays none.

python -m benchmarks.best_paths [RUNS...]
"""

import csv
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipelines.cayley.builtin import cube3
from pipelines.cayley.competition import Competition
from pipelines.files import write_text
from pipelines.tables import format_rows
from state.documents import write_document
from state.puzzles import add_puzzle
from state.runs import RECORD_FILE, STATUS_FILE
from state.solutions import COLUMNS, SOLUTIONS_FILE
from state.workspace import SETTINGS_FILE, Workspace

STATES = 1000
DISTINCT_FILES = 20
"""Runs share these by hard links, which spares the disk and none of the reading."""


def prepare(root: Path) -> tuple[Workspace, list[Path]]:
    """A workspace with 1,000 cubes, and files of valid paths of 20 to 38 moves for them."""
    cube, rng = cube3(), np.random.default_rng(0)
    walks = rng.integers(len(cube.moves), size=(STATES, 20))
    competition = Competition(
        cube, {i: cube.apply(cube.goal, cube.inverse[walk[::-1]]) for i, walk in enumerate(walks)}
    )
    write_document(root / "source" / "puzzle_info.json", competition.puzzle_info())
    write_text(root / "source" / "test.csv", competition.test_csv())
    write_document(root / SETTINGS_FILE, {})
    workspace = Workspace.open(root)
    add_puzzle(workspace, "cube", root / "source")
    files = [root / "source" / f"{number}.csv" for number in range(DISTINCT_FILES)]
    for file in files:
        paths = [[*walk, *[0, cube.inverse[0]] * rng.integers(10)] for walk in walks]
        write_text(file, format_rows([COLUMNS, *((i, cube.spell(p), len(p), 1, "own") for i, p in enumerate(paths))]))
    return workspace, files


def add_run(workspace: Workspace, number: int, paths: Path) -> None:
    folder = workspace.runs / f"{number:06}"
    record = {"kind": "solve", "problem": "cube", "command": [], "settings": {}, "created": folder.name}
    write_document(folder / RECORD_FILE, record)
    write_document(folder / STATUS_FILE, {"state": "done"})
    (folder / SOLUTIONS_FILE).hardlink_to(paths)


def plain_fold(workspace: Workspace) -> int:
    best: dict[str, int] = {}
    for path in workspace.runs.glob(f"*/{SOLUTIONS_FILE}"):
        with path.open(newline="") as stream:
            for state_id, _, length, *_ in list(csv.reader(stream))[1:]:
                best[state_id] = min(int(length), best.get(state_id, sys.maxsize))
    return sum(best.values())


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        workspace, files = prepare(Path(folder))
        for number in range(runs):
            add_run(workspace, number, files[number % len(files)])

        def merge() -> None:
            command = [sys.executable, "-m", "commands", "merge", "cube", "--workspace", folder]
            subprocess.run([*command, "--out", f"{folder}/out.csv"], check=True, capture_output=True)

        plain, cold, unchanged = seconds(lambda: plain_fold(workspace)), seconds(merge), seconds(merge)
        add_run(workspace, runs, files[0])  # a new link also marks every run that shares the file as changed
        print(f"| {runs:,} | {unchanged:.2f} s | {seconds(merge):.2f} s | {cold:.1f} s | {plain:.1f} s |")


if __name__ == "__main__":
    print("| Runs | Unchanged | A twentieth of the runs changed | Cache deleted | Baseline |")
    for count in sys.argv[1:] or ["1000", "10000"]:
        measure(int(count))
