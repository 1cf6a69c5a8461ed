"""Times `rl merge` in a workspace of many runs, beside a fold that parses every line and replays none.

python -m benchmarks.best_paths [RUNS...]
"""

import csv
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.shell import shell, write_competition
from pipelines.cayley.builtin import cube3
from pipelines.cayley.competition import Competition
from pipelines.cayley.puzzle import Moves, Puzzle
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


def add_walks(workspace: Workspace, name: str, puzzle: Puzzle, count: int, moves: int) -> list[Moves]:
    """Adds a puzzle, from the workspace's folder `source`. Returns the random walks that solve its states."""
    walks = np.random.default_rng(0).integers(len(puzzle.moves), size=(count, moves))
    states = np.tile(puzzle.goal, (count, 1))
    for step in walks.T[::-1]:
        states = np.take_along_axis(states, puzzle.undo_moves[step], axis=1)
    write_competition(Competition(puzzle, dict(enumerate(states))), workspace.root / "source")
    add_puzzle(workspace, name, workspace.root / "source")
    return walks.tolist()


def write_padded(workspace: Workspace, puzzle: Puzzle, walks: list[Moves]) -> list[Path]:
    """Files as runs leave them, in which each walk is up to 18 moves longer."""
    rng, detour = np.random.default_rng(0), [0, int(puzzle.inverse[0])]
    files = [workspace.root / "source" / f"{number}.csv" for number in range(DISTINCT_FILES)]
    for file in files:
        paths = [walk + detour * rng.integers(10) for walk in walks]
        write_text(file, format_rows([COLUMNS, *((i, puzzle.spell(p), len(p), 1, "own") for i, p in enumerate(paths))]))
    return files


def prepare(root: Path) -> tuple[Workspace, list[Path]]:
    """A workspace with 1,000 cubes, and files of valid paths of 20 to 38 moves for them."""
    write_document(root / SETTINGS_FILE, {})
    workspace, cube = Workspace.open(root), cube3()
    return workspace, write_padded(workspace, cube, add_walks(workspace, "cube", cube, STATES, moves=20))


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
            shell("merge", "cube", "--workspace", folder, "--out", f"{folder}/out.csv")

        plain, cold, unchanged = seconds(lambda: plain_fold(workspace)), seconds(merge), seconds(merge)
        add_run(workspace, runs, files[0])  # a new link also marks every run that shares the file as changed
        print(f"| {runs:,} | {unchanged:.2f} s | {seconds(merge):.2f} s | {cold:.1f} s | {plain:.1f} s |")


if __name__ == "__main__":
    print("| Runs | Unchanged | A twentieth of the runs changed | Cache deleted | Baseline |")
    for count in sys.argv[1:] or ["1000", "10000"]:
        measure(int(count))
