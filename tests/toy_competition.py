"""A competition small enough to solve by eye, and runs on it."""

import json

from state.puzzles import load_puzzle
from state.recorder import Recorder
from state.solutions import SolutionWriter

GENERATORS = {"L": [1, 2, 3, 0], "R": [3, 0, 1, 2], "X": [1, 0, 2, 3]}
STATES = {0: "0,1,2,3", 1: "1,0,2,3", 2: "3,0,1,2", 3: "2,3,0,1"}
SHORTEST = {0: "", 1: "X", 2: "L", 3: "L.L"}


def write_competition(folder, goal=(0, 1, 2, 3), generators=GENERATORS, states=STATES, sample=None):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "puzzle_info.json").write_text(json.dumps({"central_state": goal, "generators": generators}))
    rows = "".join(f'{state_id},"{state}"\n' for state_id, state in states.items())
    (folder / "test.csv").write_text("initial_state_id,initial_state\n" + rows, encoding="utf-8")
    if sample:
        write_paths(folder / "sample_submission.csv", sample)
    return folder


def write_paths(file, paths):
    file.parent.mkdir(parents=True, exist_ok=True)
    rows = paths.items() if isinstance(paths, dict) else paths
    file.write_text("initial_state_id,path\n" + "".join(f"{state_id},{path}\n" for state_id, path in rows))
    return file


def padded(state_id, pairs):
    """A valid path, longer than the shortest by twice `pairs`."""
    return ".".join(filter(None, [SHORTEST[state_id], *["X.X"] * pairs]))


def record_run(workspace, paths, origin="own", name="toy", **facts):
    """Returns the folder of a finished run."""
    with Recorder.create(workspace, "solve", name, **facts) as recorder:
        writer = SolutionWriter(recorder, load_puzzle(workspace, name))
        for state_id, path in paths.items():
            writer.add_spelled(state_id, path, 1.0, origin)
    return recorder.folder
