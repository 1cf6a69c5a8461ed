"""What a launch decides before it asks for any machine. None of this needs an account."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from jobs.shards import balance, spell_ids, with_ids
from jobs.steps import split_chain
from state.puzzles import add_puzzle
from state.recorder import Recorder
from tests.toy_competition import SHORTEST, record_run

SOLVE = ("solve", "toy", "--width", "1000")


def measure(lab, states_a_second):
    """A search here that found the toy's paths, of total 4, and needed a full beam for each move."""
    record_run(lab.workspace, SHORTEST)
    with Recorder.create(lab.workspace, "solve", "toy", settings={"width": 1000}) as run:
        run.summary |= {"expanded": 4000, "total": 4, "search_seconds": 4000 / states_a_second}


def test_a_dry_run_shows_the_request_and_its_deadline_and_stores_nothing(lab):
    plan = lab.plan("gcp-l4-spot", "train", "toy", "--budget", "2h")
    estimate, instance = plan["estimate"], plan["request"]["instance_resource"]
    assert estimate["seconds"] == 7500 and estimate["cost"] == pytest.approx(0.5 * 7500 / 3600)
    seconds = instance["scheduling"]["max_run_duration"]["seconds"]
    assert 7500 < seconds < 3 * 7500 and estimate["most_cost"] == pytest.approx(0.5 * seconds / 3600)
    text = lab.rl("jobs", "launch", "--target", "kaggle-tpu", "--dry-run", "--", "hello.py").stdout
    assert "TpuV5E8" in text and "nothing says how long a script takes" in text and len(text) < 3000
    assert not (lab.root / "launches").exists()


def test_the_estimate_is_a_labelled_prior_until_the_workspace_has_measured(lab):
    assert "a prior" in lab.plan("local", *SOLVE)["estimate"]["basis"]
    measure(lab, states_a_second=10)
    estimate = lab.plan("local", *SOLVE)["estimate"]
    assert estimate["basis"] == "10 states a second, measured on local" and estimate["seconds"] == 1 + 400
    assert lab.plan("local", *SOLVE, "--ids", "1")["estimate"]["seconds"] == 1 + 100
    assert lab.plan("local", *SOLVE, "--budget", "1m")["estimate"]["seconds"] == 1 + 60
    assert "measured on local and scaled by a prior" in lab.plan("gcp-l4", *SOLVE)["estimate"]["basis"]


def test_a_beam_that_fills_the_memory_is_not_priced_as_the_default_one(lab):
    assert "nothing says how long" in lab.plan("gcp-l4", "solve", "toy", "--width", "auto")["estimate"]["basis"]


def test_a_two_day_job_is_refused_here_and_a_better_target_named(lab):
    lab.configure(targets={"local": {"speed": 2_000_000}})
    measure(lab, states_a_second=4000 / (48 * 3600))
    message = lab.refusal("local", *SOLVE)
    assert "48.0 h here" in message and "limits.local_time" in message and "--target kaggle-tpu" in message


@pytest.mark.parametrize(
    ("target", "command", "options", "cause"),
    [
        ("gcp-a100", "train toy --budget 6h", [], "`limits.cost` in workspace.yaml is $20.00"),
        ("gcp-l4", "hello.py", ["--time-limit", "8h", "--shards", "4"], "it may take 32.0 h on gcp-l4"),
        ("kaggle-tpu", "train toy --budget 2d", [], "20.0 h a week"),
        ("gcp-l4", "solve toy --width 2^32", [], "GB, and gcp-l4 has 24"),
        ("auto", "train toy --budget 2h", ["--deadline", "1h"], "past the deadline"),
    ],
)
def test_what_exceeds_a_limit_is_refused(lab, target, command, options, cause):
    assert cause in lab.refusal(target, command, options=options)


def test_a_job_of_unknown_length_is_stopped_before_it_passes_the_cost_limit(lab):
    assert lab.plan("gcp-h100", "hello.py", options=["--shards", 2])["estimate"]["most_cost"] == pytest.approx(20)


def test_auto_picks_the_cheapest_usable_target_that_meets_the_deadline(lab, monkeypatch):
    lab.configure(targets={"local": {"speed": 2_000_000}}, gcp={"project": "some-project"})
    measure(lab, states_a_second=4000 / (3 * 3600))
    monkeypatch.setenv("RL_GCP_ENDPOINT", "http://127.0.0.1:9")
    picks = [lab.plan("auto", *SOLVE, options=["--deadline", time])["target"] for time in ("4h", "1h", "13m")]
    assert picks == ["local", "gcp-l4-spot", "gcp-a100-spot"]


def test_the_default_job_is_the_workspaces(lab, scratch):
    lab.configure(default_job="rl merge {puzzle} && hello.py")
    assert lab.plan("local")["request"]["steps"] == [["rl", "merge", "toy"], ["python", "hello.py"]]
    add_puzzle(lab.workspace, "other", scratch / "toy")
    assert "choose from other, toy with --puzzle" in lab.refusal("local", code=2)
    assert lab.plan("local", options=["--puzzle", "other"])["request"]["steps"][0] == ["rl", "merge", "other"]


@pytest.mark.parametrize(
    ("command", "options", "cause"),
    [
        ("slove toy", [], "'slove' is neither"),
        ("rl slove toy", [], "is not a command"),
        ("solve toy --widht 4", [], "--widht"),
        ("solve toy --width 0", [], "at least 1"),
        ("solve toy --ids 7", [], "no id 7"),
        ("solve toy --idea unheard-of", [], "IDEAS_CATALOG.md"),
        ("solve toy --model nowhere", [], "nowhere"),
        ("solve cube", [], "no puzzle 'cube'"),
        ("grid", [], "needs one of"),
        ("missing.py", [], "no script missing.py"),
        ("hello.py | tee log", [], "no shell for '|'"),
        ("hello.py 'open", [], "cannot read the command"),
        ("&&", [], "is empty"),
        ("submit toy", [], "runs only here"),
        ("merge toy --workspace .", [], "before the --"),
        ("merge toy", ["--shards", 2], "takes --ids"),
        ("solve toy", ["--shards", 5], "more than the 4 states"),
        ("hello.py", ["--include", "absent"], "no absent to take along"),
        ("hello.py", ["--time-limit", "soon"], "not a duration"),
    ],
)
def test_a_mistake_is_found_before_any_machine_is_asked_for(lab, command, options, cause):
    assert cause in lab.refusal("gcp-l4", command, options=options, code=2)


def test_a_chain_reads_the_same_as_words_or_as_one_text():
    chain = [["rl", "train", "my puzzle"], ["python", "a.py", "x"], ["rl", "solve"]]
    commands = ["train", "solve"]
    assert split_chain(["train 'my puzzle' && a.py x && rl solve"], commands) == chain
    assert split_chain(["rl", "train", "my puzzle", "&&", "python3", "a.py", "x", "&&", "solve"], commands) == chain


def test_shards_divide_the_selected_ids_of_each_step(lab):
    plan = lab.plan("local", "train toy && solve toy --ids=1-3", options=["--shards", 3])
    assert plan["request"]["steps"] == [["rl", "train", "toy"], ["rl", "solve", "toy", "--ids", "1"]]
    assert spell_ids([0, 1, 2, 7, 9, 10]) == "0-2,7,9-10"
    assert with_ids(["solve", "--ids", "0-9", "p"], "7") == ["solve", "p", "--ids", "7"]


@given(st.lists(st.floats(1, 100), min_size=4, max_size=60), st.integers(1, 4))
def test_shards_differ_by_no_more_than_one_states_work(weights, count):
    shards = balance(dict(enumerate(weights)), count)
    assert sorted(state_id for ids in shards for state_id in ids) == list(range(len(weights)))
    loads = [sum(weights[state_id] for state_id in ids) for ids in shards]
    assert len(loads) == count and max(loads) - min(loads) <= max(weights) + 1e-9
