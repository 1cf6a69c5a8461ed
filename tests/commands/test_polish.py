import csv
import json

import pytest

from pipelines.cayley.builtin import cube3
from pipelines.cayley.competition import Competition
from pipelines.files import write_text
from state.best_paths import best_paths
from state.runs import find_run
from state.solutions import read_solutions
from tests.pipelines.cayley.families import neighbour_swaps, scramble, word

PUZZLE = neighbour_swaps(6)
DETOUR = [0, 1, 2, 0, 1, 0, 2, 1]
PATHS = {0: DETOUR, 1: [4, 3, *DETOUR, 3, 4], 2: [3]}
"""The first two can lose four moves each."""
CONSTANT_MODEL = """
import torch

class Constant(torch.nn.Module):
    def forward(self, states):
        return torch.zeros(len(states))

def heuristic(puzzle):
    return Constant()
"""


def add(rl, folder, puzzle, paths):
    competition = Competition(puzzle, {id: scramble(puzzle, path) for id, path in paths.items()})
    write_text(folder / "puzzle_info.json", json.dumps(competition.puzzle_info()))
    write_text(folder / "test.csv", competition.test_csv())
    rl("puzzle", "add", "swaps", "--from", folder)


def hold(rl, folder, paths, origin="own", puzzle=PUZZLE):
    file = folder / "paths.csv"
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([("initial_state_id", "path"), *((i, puzzle.spell(p)) for i, p in paths.items())])
    rl("merge", "swaps", file, "--origin", origin)


@pytest.fixture
def swaps(rl, workspace, tmp_path):
    add(rl, tmp_path, PUZZLE, PATHS)
    return workspace


def lengths(workspace, origin=None):
    return {id: (best.length, best.origin) for id, best in best_paths(workspace, "swaps", origin).items()}


def test_polishes_with_no_model_and_reports_each_operation(rl, swaps, tmp_path):
    hold(rl, tmp_path, PATHS)
    result = rl("polish", "swaps", "--anneal-steps", 2, "--patience", 1, "--json")
    assert (result["before"], result["after"]) == (21, 13)
    assert result["ops"]["windows"]["saved"] == 8 and result["ops"]["windows"]["saved_per_minute"] > 0
    assert all(figures["attempts"] for figures in result["ops"].values())
    run = find_run(swaps, result["run"])
    assert (run.score, sorted(read_solutions(run))) == (13, [0, 1])
    assert "total 13 -> 13" in rl("polish", "swaps", "--ops", "Cancel, windows").stdout


@pytest.mark.parametrize(
    ("options", "after"),
    [
        (["--ops", "cancel"], 21),
        (["--ops", "windows", "--ids", "1-2"], 17),
        (["--ops", "windows", "--ball", 6], 21),
        (["--ops", "windows", "--budget", "0.000001s"], 21),
    ],
)
def test_options_limit_the_work(rl, swaps, tmp_path, options, after):
    hold(rl, tmp_path, PATHS)
    assert rl("polish", "swaps", *options, "--json")["after"] == after


def test_a_model_re_solves_tails_as_well_as_its_width_allows(rl, swaps, tmp_path):
    hold(rl, tmp_path, PATHS)
    file = tmp_path / "constant.py"
    file.write_text(CONSTANT_MODEL)
    options = ("polish", "swaps", "--ops", "tails", "--ball", 1, "--model", file, "--json")
    assert rl(*options, "--width", 1)["after"] > 13
    result = rl(*options, "--width", 720)
    assert (result["after"], find_run(swaps, result["run"]).record["model"]) == (13, str(file))
    assert "no such model file" in rl("polish", "swaps", "--model", "missing.safetensors", code=2).stderr


def test_each_origin_is_polished_and_kept(rl, swaps, tmp_path):
    hold(rl, tmp_path, {0: [4, 4, *DETOUR]})
    hold(rl, tmp_path, {0: DETOUR, 1: PATHS[1]}, "community")
    assert rl("polish", "swaps", "--ops", "windows", "--own-only", "--json")["after"] == 4
    assert lengths(swaps) == {0: (4, "own"), 1: (12, "community")}
    rl("polish", "swaps", "--ops", "windows")
    assert lengths(swaps) == {0: (4, "own"), 1: (8, "community")}
    assert lengths(swaps, "own") == {0: (4, "own")}


@pytest.mark.parametrize("origin", ["own", "community"])
def test_own_paths_borrow_only_from_own_paths(rl, workspace, tmp_path, origin):
    cube = cube3()
    ours, theirs = word(cube, "R U " * 10 + "-D -L " * 95), word(cube, "-U -R " * 95 + "L D " * 10)
    add(rl, tmp_path, cube, {0: ours})
    hold(rl, tmp_path, {0: [*ours, 0, 6]}, puzzle=cube)
    hold(rl, tmp_path, {0: theirs}, origin, cube)
    rl("polish", "swaps", "--ops", "shortcuts")
    assert lengths(workspace) == {0: (40, origin)}
    assert (lengths(workspace, "own")[0][0] == 40) == (origin == "own")


def test_refusals_name_the_cause_and_leave_no_run(rl, swaps):
    assert "no path is held" in rl("polish", "swaps", code=1).stderr
    assert "choose from cancel, windows" in rl("polish", "swaps", "--ops", "window", code=2).stderr
    assert "no id 7" in rl("polish", "swaps", "--ids", 7, code=2).stderr
    assert not list(swaps.runs.glob("*"))
