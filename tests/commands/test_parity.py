from pathlib import Path

import numpy as np
import pytest

from state.runs import find_run, list_runs

RNG = np.random.default_rng(0)
BITS = (RNG.random((400, 16)) < 0.5).astype(int)
LABELS = BITS[:, 2] ^ BITS[:, 11]
FLIPS = RNG.random(400) < 0.15


@pytest.fixture
def solve(rl, workspace):
    def run(inputs, labels, *options, k=2, code=0, **saving):
        np.savetxt("data.csv", np.column_stack([inputs, labels]), **{"fmt": "%d", "delimiter": ","} | saving)
        return rl("parity", "solve", "--data", "data.csv", "--k", k, *options, "--json", code=code)

    return run


def test_a_generated_problem_is_a_scored_run(rl, workspace):
    result = rl("parity", "solve", "--n", 20, "--k", 3, "--seed", 42, "--method", "bandit", "--json")
    assert (result["secret"], result["correct"], result["episodes"]) == ([0, 15, 17], True, 1140)
    run = find_run(workspace, result["run"])
    assert (run.problem, run.summary["score"], run.metrics()[-1]["accuracy"]) == ("parity-20-3", 1, 1)


@pytest.mark.parametrize("method", ["auto", "random", "bandit", "q-learning", "hybrid", "sgd"])
@pytest.mark.parametrize(
    ("inputs", "labels", "negated"),
    [(BITS, LABELS, False), (1 - 2 * BITS, 1 - 2 * LABELS, False), (1 - 2 * BITS, 1 - LABELS, True)],
)
def test_every_coding_gives_the_same_secret(solve, inputs, labels, negated, method):
    result = solve(inputs, labels, "--method", method)
    assert (result["secret"], result["negated"]) == ([2, 11], negated) and result["held_out_accuracy"] > 0.9


def test_a_spreadsheets_file_gives_column_names(solve):
    header = ";".join([f"x{column}" for column in range(16)] + ["y"])
    saving = {"fmt": "%.1f", "delimiter": ";", "newline": "\r\n", "encoding": "utf-8-sig", "comments": ""}
    assert solve(BITS, LABELS, header=header, **saving)["names"] == ["x2", "x11"]


def test_unknown_noise_is_measured_and_stated_noise_is_held_to(solve):
    result = solve(BITS, LABELS ^ FLIPS)
    assert result["secret"] == [2, 11] and result["training_accuracy"] == pytest.approx(0.85, abs=0.04)
    assert solve(BITS, LABELS ^ FLIPS, "--noise", 0, code=1)["secret"] is None


def test_one_wrong_label_breaks_an_exact_fit_wherever_it_falls(solve):
    for row in range(12):
        solve(BITS, LABELS ^ (np.arange(400) == row), "--noise", 0, code=1)


@pytest.mark.parametrize(
    ("inputs", "labels", "k", "note"),
    [
        (BITS, RNG.random(400) < 0.5, 2, "No 2-subset fits"),
        (BITS, LABELS ^ BITS[:, 5], 2, "these 3 columns do, exactly: [2, 5, 11]"),
        (BITS, BITS[:, :3].sum(axis=1) > 1, 3, "not at random"),
        (RNG.random((400, 16)) < 0.05, RNG.random(400) < 0.05, 2, "no better than chance"),
        (BITS[:4], LABELS[:4], 2, "More than one"),
        (np.tile(BITS[:12], (40, 1)), np.tile(RNG.random(12) < 0.5, 40), 2, "No 2-subset fits"),
    ],
)
def test_no_guess_is_returned(solve, inputs, labels, k, note):
    result = solve(inputs, labels, k=k, code=1)
    assert result["secret"] is None and note in result["note"]


def test_a_small_truth_table_is_solved_with_a_caveat(solve):
    table = np.array(list(np.ndindex(2, 2, 2)))
    result = solve(table, table[:, 0] ^ table[:, 2])
    assert result["secret"] == [0, 2] and "8 samples" in result["note"]


def test_a_lookalike_column_loses_and_a_copy_is_named(solve):
    assert solve(np.column_stack([BITS[:, 2] ^ FLIPS, BITS]), LABELS, "--method", "random")["secret"] == [3, 12]
    assert "cannot tell" in solve(np.column_stack([BITS, BITS[:, 2]]), LABELS)["note"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,y\n0,1,1\n1,2,0\n", "line 3, column 1 (b): '2'"),
        ("0,1,1\n1,,0\n", "line 2, column 1: an empty cell"),
        ("0,1,1\n-1,1,0\n", "-1 on line 2 and 0 on line 1"),
        ("0,1,1\n1,1,1\n", "the same in every row"),
        ("0,1\n1,0\n", "k is 2"),
    ],
)
def test_a_bad_file_is_named_and_leaves_no_run(rl, workspace, text, message):
    Path("data.csv").write_text(text)
    assert message in rl("parity", "solve", "--data", "data.csv", "--k", 2, code=2).stderr
    assert not list_runs(workspace)
