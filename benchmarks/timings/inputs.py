"""The workspaces and files that the commands and the Python entry points are timed on."""

import json
import shutil
from pathlib import Path
from typing import NamedTuple

from benchmarks.best_paths import STATES, add_walks, write_padded
from benchmarks.shell import shell
from benchmarks.workspace import add_history
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.submission import format_submission
from pipelines.cycles.decomposition import decompose
from pipelines.cycles.settings import DecomposeSettings
from pipelines.files import write_text
from state.scaffold import create_workspace
from state.views.research import Research

WITH_HISTORY, WITH_MODEL, STUDIES = "pancake-20", "cube-222", "studies"
WITH_PATHS = (WITH_HISTORY, WITH_MODEL, "globe-3-4")
WALK_MOVES = 30


class Size(NamedTuple):
    """`grid` is a prime, for which a valid configuration is easy to write down."""

    states: int
    runs: int
    grid: int
    torus: int
    decomposed: int
    inputs: int


SIZES = {
    "small": Size(states=20, runs=100, grid=11, torus=3, decomposed=5, inputs=20),
    "large": Size(states=10_000, runs=1000, grid=127, torus=15, decomposed=216, inputs=1000),
}
"""Large is ten times 1,000 states, 100 runs, the cells of n = 40, the vertices of m = 7 and 100, and 100 inputs."""


def make_inputs(folder: Path, puzzles: dict[str, Puzzle]) -> dict[str, dict[str, object]]:
    """For each size, a workspace `folder/SIZE/PUZZLE` for each puzzle and one for the studies.

    Returns what fills the blanks in the commands, by size.
    """
    blanks = {name: _make_size(folder / name, size, puzzles) for name, size in SIZES.items()}
    training = ["train", WITH_MODEL, "--steps", "100", "--workspace", str(folder / "small" / WITH_MODEL), "--json"]
    model = shutil.copy(json.loads(shell(*training)[0])["model"], folder / "model.safetensors")
    return {name: values | {"model": model} for name, values in blanks.items()}


def _make_size(folder: Path, size: Size, puzzles: dict[str, Puzzle]) -> dict[str, object]:
    blanks: dict[str, object] = size._asdict()
    for name, puzzle in puzzles.items():
        workspace = create_workspace(folder / name)
        walks, file = add_walks(workspace, name, puzzle, size.states, WALK_MOVES), folder / name / "walks.csv"
        write_text(file, format_submission(dict(enumerate(map(puzzle.spell, walks)))))
        if name in WITH_PATHS:
            shell("merge", name, str(file), "--workspace", str(workspace.root))
        if name == WITH_HISTORY:
            add_history(workspace, size.runs, write_padded(workspace, puzzle, walks[:STATES]), name)
            research = Research(workspace)
            first, second = [run.id for run in research.runs if run.kind == "solve"][:2]
            closed = next(family.name for family in research.families.values() if family.closed)
            blanks |= {"first": first, "second": second, "closed": closed, "idea": next(iter(research.ideas))}
    studies = create_workspace(folder / STUDIES).root
    parabola = [[x, x * x % size.grid] for x in range(size.grid)]
    write_text(studies / "points.json", json.dumps({"problem": "no-three-in-line", "n": size.grid, "points": parabola}))
    for file, m in (("torus.json", size.torus), ("decomposed.json", size.decomposed)):
        write_text(studies / file, json.dumps({"m": m, "cycles": decompose(m, DecomposeSettings())}))
    return blanks
