import dataclasses
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from benchmarks.shell import write_scrambles
from jobs.input_bundle import Inputs
from pipelines.cayley import classical as classical_solver
from pipelines.cayley.builtin import cube3
from pipelines.cayley.model import Model, shipped_model
from state.models import default_model
from state.runs import find_run, list_runs
from state.solutions import read_solutions, run_lines
from state.widths import read_widths
from tests.pipelines.cayley.families import lrx, pancakes

SMALL = ("--ball", "120000")


@pytest.fixture
def cube(rl, workspace):
    rl("puzzle", "add", "cube", "--builtin", "--states", 12)
    return workspace


@pytest.fixture
def add(rl, workspace, tmp_path):
    def add(name, puzzle, count=6):
        rl("puzzle", "add", name, "--from", write_scrambles(puzzle, count, tmp_path / name))

    return add


def test_the_demo_solves_and_verifies_a_hundred_cubes(rl, tmp_path):
    result = rl("demo", tmp_path / "demo", "--json")
    assert result["valid"] == 100 and result["total"] < 2350
    assert f"{result['total']:,}" in (tmp_path / "demo" / "EXPERIMENTS.md").read_text(encoding="utf-8")


def test_a_solve_is_recorded_and_its_file_verifies(rl, cube):
    result = rl("solve", "cube", "--width", "2^8", "--ids", "0-4,7", "--out", "paths.csv", *SMALL, "--json")
    assert (result["solved"], result["of"]) == (6, 6)
    assert rl("verify", "cube", "paths.csv", "--partial", "--json")["total"] == result["total"]
    record = find_run(cube, result["run"]).record
    assert (record["model"], record["settings"]["width"], len(record["model_hash"])) == ("shipped", 256, 16)


def test_a_failed_search_is_reported_and_not_retried(rl, cube):
    result = rl("solve", "cube", "--width", 64, "--ids", "0-2", "--max-length", 12, *SMALL, "--json", code=1)
    assert (result["solved"], result["of"], result["unsolved"]) == (0, 3, [0, 1, 2]) and "score" not in result
    rl("solve", "cube", "--resume", result["run"], code=1)
    assert [line.length for line in run_lines(find_run(cube, result["run"]))] == [None] * 3


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_loses_nothing(rl, workspace):
    rl("puzzle", "add", "cube", "--builtin", "--states", 60)
    command = [sys.executable, "-m", "commands", "solve", "cube", "--width", "4096", *SMALL, "--out", "paths.csv"]
    # A shell that starts the tests in the background leaves SIGINT ignored.
    process = subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not any(run_lines(run) for run in list_runs(workspace)):
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    (run,) = list_runs(workspace)
    kept = read_solutions(run)
    assert run.state == "interrupted" and 0 < len(kept) < 60
    assert rl("verify", "cube", "paths.csv", "--partial", "--json")["valid"] >= len(kept) - 1
    assert rl("solve", "cube", "--resume", run.id, "--json")["solved"] == 60
    assert len(run_lines(run)) == 60 and kept.items() <= read_solutions(run).items()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--width", "2^40"), "the widest beam that fits here"),
        (("--model", "missing.safetensors"), "no such model file"),
        (("--model", "workspace.yaml"), "not a model file"),
        (("--model", "nonsense"), "there is no run"),
        (("--ids", "99"), "no id 99"),
        (("--out", "runs/paths.csv"), "outside the workspace's runs"),
    ],
)
def test_bad_input_gets_one_line_and_no_run(rl, cube, options, cause):
    (line,) = rl("solve", "cube", *options, code=2).stderr.splitlines()
    assert cause in line and not list_runs(cube)


def test_a_run_is_not_resumed_on_another_test_set(rl, cube):
    run = rl("solve", "cube", "--width", 64, "--ids", 0, *SMALL, "--json")["run"]
    rl("puzzle", "add", "cube", "--builtin", "--states", 12, "--seed", 1, "--replace")
    assert "the test set has changed" in rl("solve", "cube", "--resume", run, code=2).stderr


def test_a_graph_that_fits_the_endgame_needs_no_model(rl, workspace, add):
    add("tiny", lrx(6))
    assert rl("solve", "tiny", "--json")["solved"] == 6
    assert [run.kind for run in list_runs(workspace)] == ["solve"]


def test_solve_trains_when_it_must_and_then_finds_that_model(rl, cube, add):
    add("pancakes", pancakes(14))
    assert "one is trained first" in rl("solve", "pancakes", "--budget", "6s", "--width", 64).stderr
    training = next(run for run in list_runs(cube) if run.kind == "train")
    assert find_run(cube, rl("solve", "pancakes", "--width", 64, "--json")["run"]).record["model"] == training.id
    assert "for another puzzle" in rl("solve", "cube", "--model", training.id, code=2).stderr
    child = rl("train", "pancakes", "--from", training.id, "--budget", "1s", "--json")
    assert find_run(cube, child["run"]).record["parent"] == training.id
    assert rl("solve", "pancakes", "--model", f"{training.id},{child['model']}", "--width", 64, "--json")["solved"] == 6


def test_a_python_file_is_a_model(rl, workspace, add):
    add("pancakes", pancakes(14))
    (workspace.root / "gaps.py").write_text(
        "import torch\n"
        "class Gaps(torch.nn.Module):\n"
        "    def forward(self, states):\n"
        "        return (torch.nn.functional.pad(states, (0, 1), value=14).diff().abs() > 1).sum(dim=1)\n"
        "def heuristic(puzzle):\n"
        "    return Gaps()\n"
    )
    result = rl("solve", "pancakes", "--model", "gaps.py", "--width", 64, "--ball", 100, "--json")
    assert result["classical"] == 0 and result["total"] <= 6 * 16


OWN_NETWORK = """
import torch

class Neighbours(torch.nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.shape, self.linear = shape, torch.nn.Linear(14, torch.Size(shape).numel())

    def forward(self, states):
        gaps = torch.nn.functional.pad(states, (0, 1), value=14).diff().abs() > 1
        return self.linear(gaps.float()).view(-1, *self.shape)

def heuristic(puzzle):
    return Neighbours({shape})
"""


@pytest.mark.parametrize("shape", ["()", "(13,)", "(2, 13)"])
def test_a_network_in_one_file_is_trained_and_then_searches_without_that_file(rl, workspace, add, shape):
    add("pancakes", pancakes(14))
    source = workspace.root / "mine.py"
    source.write_text(OWN_NETWORK.format(shape=shape))
    search = ("solve", "pancakes", "--width", 256, "--ball", 1000, "--max-length", 20, "--json")
    untrained = rl(*search, "--model", source, code=1)
    run = rl("train", "pancakes", "--network", source, "--steps", 150, "--budget", 1, "--learning-rate", 0.1, "--json")
    source.unlink()
    assert rl(*search, "--model", run["run"])["solved"] == 6 > untrained["solved"]
    assert default_model(workspace, pancakes(14)) is None
    inputs = Inputs(workspace)
    inputs.add_path(Path(run["model"]))
    assert sorted(Path(name).name for name in inputs.files) == ["network.py", "network.weights.safetensors"]
    Path(run["model"]).with_suffix(".weights.safetensors").unlink()
    assert "no trained model" in rl("solve", "pancakes", "--model", run["model"], code=2).stderr


def test_a_short_training_does_not_displace_the_shipped_model(rl, cube):
    rl("train", "cube", "--steps", 2, "--budget", 1)
    assert default_model(cube, cube3()).name == "shipped"


def test_a_campaign_stopped_in_its_training_goes_on_with_it(rl, workspace, add, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    add("pancakes", pancakes(14))
    with monkeypatch.context() as patch:
        patch.setattr("pipelines.cayley.training.Trainer._fit", stop)
        rl("campaign", "pancakes", "--budget", "2s", code=130)
    runs = {run.kind: run.id for run in list_runs(workspace)}
    rl("campaign", "pancakes", "--resume", runs["campaign"])
    assert {run.id: run.state for run in list_runs(workspace)} == dict.fromkeys(runs.values(), "done")


def test_a_search_that_finds_nothing_leaves_an_earlier_file(rl, cube):
    (cube.root / "paths.csv").write_text("earlier")
    rl("solve", "cube", "--width", 8, "--ids", 0, "--max-length", 9, *SMALL, "--out", "paths.csv", code=1)
    assert (cube.root / "paths.csv").read_text() == "earlier"


def test_a_campaign_needs_no_classical_paths_and_keeps_to_its_model(rl, cube, monkeypatch):
    monkeypatch.setattr(classical_solver, "MAX_MOVES", 1)
    model = shutil.copy(shipped_model(cube3()), cube.root / "mine.safetensors")
    result = rl("campaign", "cube", "--budget", "2s", "--ids", "0-2", "--model", model, *SMALL, "--json")
    assert result["solved"] == 3
    dataclasses.replace(Model.load(model, cube3()), depth=22).save(model)
    assert "the model has changed" in rl("campaign", "cube", "--resume", result["run"], code=2).stderr


def test_a_campaign_solves_everything_and_the_next_goes_wider(rl, cube):
    def widths(result):
        return read_widths([find_run(cube, result["run"])])

    rl("campaign", "cube", "--budget", "0.01s", *SMALL)
    classical = rl("merge", "cube", "--json")
    first = rl("campaign", "cube", "--budget", "3s", *SMALL, "--json")
    second = rl("campaign", "cube", "--budget", "3s", *SMALL, "--json")
    assert classical["solved"] == 12 and first["before"] == classical["after"]
    assert second["after"] <= second["before"] == first["after"] < 0.7 * first["before"]
    reached = widths(first)
    assert widths(second) and all(width > reached[id] for id, width in widths(second).items())
