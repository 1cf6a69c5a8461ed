import pytest

from state.recorder import Recorder
from state.runs import find_run
from tests.research_record import LENGTHS, noise, scored_run, solve_run


def test_a_real_gain_with_its_interval_time_and_scope(workspace, rl):
    first = solve_run(workspace, LENGTHS, width=1024)
    second = solve_run(workspace, LENGTHS - 1 + noise(1), seconds=4, width=4096)
    found = rl("compare", first, second, "--json")
    assert (found["verdict"], found["mean_difference"]) == ("better", pytest.approx(noise(1).mean() - 1))
    assert found["interval"][0] < -1 < found["interval"][1] < 0 and 0.3 < found["detectable"] < 0.5
    assert (found["first"]["seconds"], found["second"]["seconds"]) == (100, 400)
    assert found["changes"] == {"width": [1024, 4096]} and "not at equal time" in found["notes"][0]
    assert rl("compare", second, first, "--json")["verdict"] == "worse"
    experiments = (workspace.root / "EXPERIMENTS.md").read_text(encoding="utf-8")
    assert "width 1,024 → 4,096" in experiments and "Scope: cube, 100 states, width 4,096" in experiments


def test_another_seed_is_no_difference_however_lucky(workspace, rl):
    first, second = solve_run(workspace, LENGTHS), solve_run(workspace, LENGTHS - 1, seed=1)
    assert rl("compare", first, second, "--json")["verdict"] == "no difference"


def test_edited_code_is_a_difference(workspace, rl):
    first, second = solve_run(workspace, LENGTHS), solve_run(workspace, LENGTHS - 1, seed=1, facts={"source": "other"})
    assert "better" in (text := rl("compare", first, second).stdout) and "code edited" in text


def test_models_are_told_apart_by_their_training(workspace, rl):
    def solve(lengths, **training):
        model = scored_run(workspace, 25, "train", "cube", "min", **training)
        return solve_run(workspace, lengths, model=model, facts={"model": model, "model_hash": model})

    baseline = solve(LENGTHS, hidden=256)
    assert rl("compare", baseline, solve(LENGTHS - 1, hidden=256, seed=1), "--json")["verdict"] == "no difference"
    found = rl("compare", baseline, solve(LENGTHS - 1, hidden=512, facts={"idea": "larger"}), "--json")
    assert (found["verdict"], found["changes"], found["idea"]) == ("better", {"model.hidden": [256, 512]}, "larger")


def test_only_shared_states_count_and_failures_are_shown(workspace, rl):
    first = solve_run(workspace, {0: 20, 1: 20, 2: 20, 3: 20, 4: 90}, width=1)
    second = solve_run(workspace, {0: 19, 1: 20, 2: 21, 3: None, 5: 1, 6: 1}, width=2)
    found = rl("compare", first, second, "--json")
    assert (found["pairs"], found["mean_difference"], found["second"]["unsolved"]) == (4, 0, 1)
    assert found["verdict"] == "inconclusive" and "tried 5 and 6 states" in found["notes"][0]


def test_the_margin_decides_what_is_too_small_to_matter(workspace, rl):
    first, second = solve_run(workspace, LENGTHS, width=1), solve_run(workspace, LENGTHS + noise(1), width=2)
    assert rl("compare", first, second, "--json")["verdict"] == "inconclusive"
    assert rl("compare", first, second, "--margin", 5, "--json")["verdict"] == "no difference"


def test_scores_are_compared_across_seeds(workspace, rl):
    first, second = scored_run(workspace, 70, method="mcts"), scored_run(workspace, 76, method="local")
    alone = rl("compare", first, second, "--json")
    assert (alone["verdict"], alone["interval"]) == ("inconclusive", None)
    for seed, (low, high) in enumerate([(72, 76), (70, 75), (71, 76)], start=1):
        scored_run(workspace, low, method="mcts", seed=seed)
        scored_run(workspace, high, method="local", seed=seed + 10)
    scored_run(workspace, 5, method="random", seed=9)
    found = rl("compare", first, second, "--json")
    assert (found["verdict"], found["pairs"], found["mean_difference"]) == ("better", 4, 5)
    assert rl("compare", first, second, "--metric", "score", "--goal", "min", "--json")["verdict"] == "worse"


def test_what_cannot_be_compared_is_refused(workspace, rl):
    run = solve_run(workspace, {0: 20}, facts={"fingerprint": "a"})
    for other, cause in [
        (solve_run(workspace, {0: 20}, "other"), "different problems"),
        (solve_run(workspace, {0: 20}, facts={"fingerprint": "b"}), "different problems"),
        (solve_run(workspace, {1: 20}), "share no state"),
        (scored_run(workspace, 1, "train", "cube"), "cannot be compared"),
        ("nothing", "there is no run"),
    ]:
        assert cause in rl("compare", run, other, code=2).stderr
    assert "choose from seconds, score" in rl("compare", run, run, "--metric", "speed", code=2).stderr
    assert rl("runs", "--kind", "compare", "--json") == []


def test_a_running_run_gets_no_recorded_verdict(workspace, rl):
    first, second = solve_run(workspace, LENGTHS, width=1), solve_run(workspace, LENGTHS - 1, width=2)
    with Recorder.reopen(find_run(workspace, second)):
        assert "did not finish" in rl("compare", first, second).stdout
    assert rl("runs", "--kind", "compare", "--json") == []
