from pathlib import Path

import pytest

from pipelines.cycles import study, training
from state.runs import find_run, list_runs


def test_train_writes_a_cycle_and_a_network_that_transfers(rl, workspace):
    first = rl("cycles", "train", 3, "--out", "cycle.txt", "--json")
    assert first["converged"] and first["fixed_orders"] == 6
    assert rl("cycles", "verify", "cycle.txt", "--json")["valid"]
    run = find_run(workspace, first["run"])
    assert run.summary["score"] == first["final_success"] and run.metrics()[-1]["success"] > 0.5
    assert rl("cycles", "train", 5, "--from", run.id, "--episodes", 5, "--json")["first_success"] <= 3
    assert "not a model" in rl("cycles", "train", 5, "--from", "cycle.txt", code=2).stderr


def test_no_cycle_is_exit_code_one_beside_the_baseline(rl, workspace):
    result = rl("cycles", "train", 5, "--agent", "fixed-order", "--removed", 0.5, "--out", "cycle.json", code=1)
    assert "0 of the 6 fixed orders" in result.stdout and not Path("cycle.json").exists()


def test_an_interrupted_training_goes_on(rl, workspace, monkeypatch):
    record = training._record

    def interrupt(episode, history, *rest):
        record(episode, history, *rest)
        if history.episodes == 30:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "_record", interrupt)
    rl("cycles", "train", 3, "--episodes", 80, code=130)
    (run,) = list_runs(workspace)
    assert rl("cycles", "train", 3, "--resume", run.id, "--json")["episodes"] == 80
    assert [metric["episode"] for metric in run.metrics()] == list(range(10, 81, 10))


def test_the_study_always_shows_the_baseline_and_resumes_without_repeating(rl, workspace, monkeypatch):
    options = ["--sizes", "3", "--agents", "partial,guided-mcts", "--seeds", 1, "--episodes", 5, "--workers", 1]
    result = rl("cycles", "study", *options, "--source-episodes", 20, "--json")
    assert [trial["agent"] for trial in result["trials"]] == ["fixed-order", "partial", "guided-mcts"]
    folder = find_run(workspace, result["run"]).folder
    assert "<svg" in (folder / "curves.svg").read_text() and "| 3 | partial |" in (folder / "table.md").read_text()
    monkeypatch.delattr(study, "train")
    assert rl("cycles", "study", "--resume", result["run"], "--json") == result


def test_decompose_verify_and_draw(rl, workspace):
    assert "construction" in rl("cycles", "decompose", 6, "--out", "six.json").stdout
    assert "search" in rl("cycles", "decompose", 4, "--method", "annealing").stdout
    assert rl("cycles", "verify", "six.json", "--json")["decomposition"]
    rl("cycles", "draw", "six.json")
    assert "cycle 2" in Path("six.svg").read_text()
    assert rl("cycles", "decompose", 2, "--json", code=1)["impossible"]


def test_discover_says_verified_not_proved(rl, workspace):
    text = rl("cycles", "discover", "--up-to", 9, "--examples", 20).stdout
    assert "Verified, not proved: holds for every odd m from 3 to 9." in text and "def even(" in text


@pytest.mark.parametrize(
    ("content", "code", "message"),
    [
        ('\ufeff{"m": 2, "cycles": ["2120 2120"]}', 0, "valid"),
        ('{"m": 2, "cycles": ["21202121"]}', 1, "not at the origin"),
        ('{"m": 1000000000, "cycles": ["0"]}', 1, "1 steps"),
        ('{"m": 2, "cycles": []}', 2, "one or more"),
        ('{"m": 2, "cycles": "21202120"}', 2, "a list"),
        ('{"m": true, "cycles": ["0"]}', 2, "whole number"),
        ('{"m": 2', 2, "not JSON"),
    ],
)
def test_verify_needs_no_workspace_and_names_the_cause(rl, tmp_path, content, code, message):
    (tmp_path / "c.json").write_text(content, encoding="utf-8")
    assert message in rl("cycles", "verify", tmp_path / "c.json", code=code).output


@pytest.mark.parametrize(
    "arguments",
    [
        ("train", 1),
        ("decompose", 1000),
        ("study", "--agents", "dqn"),
        ("train", 2, "--removed", 0.5),
        ("train", 101, "--hidden", 2048, "--batch", 1024),
    ],
)
def test_bad_usage_leaves_no_run(rl, workspace, arguments):
    rl("cycles", *arguments, code=2)
    assert not list_runs(workspace)
