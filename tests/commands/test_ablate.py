import re

import pytest

from state.runs import list_runs
from tests.research_record import install_toy


@pytest.fixture(autouse=True)
def toy(workspace, monkeypatch, rl):
    install_toy(monkeypatch)
    rl("idea", "add", "x", "--family", "f", "--hypothesis", "h")


def test_each_variant_is_compared_with_the_baseline(workspace, rl):
    sweep = ["--vary", "effort=2,10,2^5", "--vary", "boost=yes", "--seeds", 3, "--idea", "x", "--json"]
    found = rl("ablate", *sweep, "--", "toy", "p", "--seed", 7)["comparisons"]
    assert [(each["changes"], each["verdict"], each["pairs"]) for each in found] == [
        ({"effort": [10, 2]}, "worse", 3),
        ({"effort": [10, 32]}, "better", 3),
        ({"boost": [False, True]}, "better", 3),
    ]
    assert found[0]["confidence"] == pytest.approx(1 - 0.05 / 3)
    runs = [run for run in list_runs(workspace) if run.kind == "toy"]
    assert runs[-1].record["command"] == ["toy", "p", "--boost", "--seed", "9", "--idea", "x"]
    assert [(run.record["settings"]["seed"], run.idea) for run in runs] == [
        (seed, idea) for seed in (7, 8, 9) for idea in ("", "x", "x", "x")
    ]


def test_a_sweep_is_one_experiment_to_the_guard(rl):
    sweep = ["ablate", "--idea", "x", "--grid", "--vary", "effort=2", "--vary", "ending=refused", "--seeds", 1]
    result = rl(*sweep, "--", "rl", "toy", "p")
    assert "run 4 of 4" in result.stderr and "1 of its 3" in result.stderr


def test_a_stopped_sweep_goes_on_where_it_was(workspace, rl):
    sweep = ["--vary", "ending=stopped", "--seeds", 1, "--", "toy", "p"]
    name = re.search(r"--resume (\w+) after", rl("ablate", *sweep, code=130).stderr)[1]
    rl("ablate", "--resume", name, *sweep)
    assert [(run.kind, run.state) for run in list_runs(workspace)] == [("toy", "done")] * 2 + [("compare", "done")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--vary speed=1 -- toy p", "one of effort, boost"),
        ("--vary effort=5,0 -- toy p", "at least 1"),
        ("--vary effort=many -- toy p", "not a count"),
        ("--vary boost=maybe -- toy p", "true or false"),
        ("--vary budget=1m -- polish p", "not be fair"),
        ("--vary symmetry=C2 -- grid search min-complete 5 --from best", "name a file or a run"),
        ("--vary from=best -- grid search min-complete 5", "name a file or a run"),
        ("--vary effort=10 -- toy p", "the baseline's own"),
        ("--vary effort=5 -- toy p --idea x", "cannot be part"),
        ("--vary effort=5 -- idea list", "makes no run"),
        ("--vary effort=5 --idea y -- toy p", "has no idea"),
        ("--vary effort=5 --seeds 900 -- toy p", "the limit is"),
    ],
)
def test_mistakes_are_caught_before_any_run(workspace, rl, arguments, cause):
    assert cause in rl("ablate", *arguments.split(), code=2).stderr
    assert list_runs(workspace) == []
