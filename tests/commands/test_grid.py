import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from state import grid_results
from state.runs import find_run, list_runs

TRIANGLE = {"problem": "no-three-in-line", "n": 3, "points": [[0, 0], [0, 1], [1, 0]]}


def saved(tmp_path, **changes):
    path = tmp_path / "points.json"
    path.write_text(json.dumps(TRIANGLE | changes))
    return path


def svg_text(path):
    return " ".join(ElementTree.parse(path).getroot().itertext())


def test_search_writes_a_run_a_picture_and_a_file_that_verifies(rl, workspace):
    result = rl("grid", "search", "no-three-in-line", 10, "--out", "ten.json", "--json")
    assert (result["size"], result["optimal"], result["published"]["source"]) == (20, True, "Flammenkamp's table")
    assert "20 points, optimal" in svg_text(result["picture"])
    assert find_run(workspace, result["run"]).summary["score"] == 20
    assert set(json.loads((workspace.root / "ten.json").read_text())) == {"problem", "n", "points"}
    assert rl("grid", "verify", "ten.json", "--json")["size"] == 20


def test_a_result_short_of_the_bound_is_not_called_optimal(rl, workspace):
    output = rl("grid", "search", "no-three-in-line", 100, "--budget", "0.1s").stdout
    assert "optimal" not in output
    assert "bound: 200" in output
    assert "best published: 184 (rStation" in output


def test_a_range_makes_a_run_for_each_size_and_later_searches_start_from_them(rl, workspace):
    results = rl("grid", "search", "no-isosceles", "4-5,8", "--out", "sets", "--json")
    assert [(result["n"], result["size"]) for result in results] == [(4, 6), (5, 7), (8, 13)]
    assert rl("grid", "verify", "sets/no-isosceles-8.json", "--json")["optimal"]
    for source in ("best", results[2]["run"], "sets/no-isosceles-8.json"):
        later = rl("grid", "search", "no-isosceles", 10, "--from", source, "--target", 13, "--json")
        assert later["points"] == [[x + 1, y + 1] for x, y in results[2]["points"]]
    assert [(held["n"], held["size"]) for held in rl("grid", "best", "--json")] == [(4, 6), (5, 7), (8, 13), (10, 13)]


def test_a_search_that_starts_from_the_best_held_has_no_gain_to_claim_over_it(rl, workspace):
    search = "grid", "search", "no-three-in-line", 8, "--from", "best", "--json"
    first, second = (rl(*search, "--target", target) for target in (10, 16))
    assert (first["before"], second["before"]) == (0, first["size"])
    assert "set out from different" in rl("compare", first["run"], second["run"]).stdout


def test_best_skips_a_stored_set_that_is_not_valid(rl, workspace):
    good, bad = (rl("grid", "search", "no-three-in-line", 3, "--json")["run"] for _ in range(2))
    everything = TRIANGLE | {"points": [[x, y] for x in range(3) for y in range(3)]}
    (workspace.runs / bad / grid_results.POINTS_FILE).write_text(json.dumps(everything) + "\n")
    assert [held["run"] for held in rl("grid", "best", "no-three-in-line", "--json")] == [good]


@pytest.mark.parametrize("method", ["local", "mcts"])
def test_an_interrupted_search_resumes_in_its_own_run(rl, workspace, monkeypatch, method):
    def interrupt(*_):
        raise KeyboardInterrupt

    command = "grid", "search", "no-three-in-line", "40,41", "--method", method, "--budget", "1s"
    with monkeypatch.context() as patch:
        patch.setattr("state.recorder.Recorder.progress", interrupt)
        rl(*command, code=130)
    (stopped,) = list_runs(workspace)
    games = grid_results.games_of_run(stopped)
    first, second = rl(*command, "--resume", stopped.id, "--json")
    assert (first["run"], second["n"]) == (stopped.id, 41)
    assert first["size"] >= stopped.summary["size"]
    assert [run.state for run in list_runs(workspace)] == ["done", "done"]
    assert bool(games) == (method == "mcts")
    for before, after in zip(games, grid_results.games_of_run(stopped), strict=True):
        assert after[: len(before)] == before


def test_ablate_draws_seven_variants_and_resumes_without_replaying(rl, workspace):
    result = rl("grid", "ablate", "no-three-in-line", 6, "--seeds", 2, "--json")
    assert [row["games"] for row in result["variants"]] == [2] * 7
    assert "+ canonical" in svg_text(result["picture"])
    assert rl("grid", "ablate", "no-three-in-line", 6, "--resume", result["run"], "--json") == result


def test_ablate_plays_only_the_variants_asked_for(rl, workspace):
    rows = rl("grid", "ablate", "min-complete", 6, "--seeds", 1, "--variants", "reuse,baseline", "--json")["variants"]
    assert [row["variant"] for row in rows] == ["baseline", "reuse"]
    assert "choose from baseline" in rl("grid", "ablate", "--variants", "fast", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("no-five 10", "choose from min-complete"),
        ("no-isosceles 1", "from 2 to 300"),
        ("no-four-on-circle 100-151", "from 2 to 150"),
        ("no-isosceles ten", "not a size"),
        ("no-isosceles 9-7", "not a size"),
        ("no-isosceles 10 --symmetry C4", "cannot have the symmetry C4"),
        ("no-four-on-circle 10 --symmetry mirrors", "lie on one circle"),
        ("no-isosceles 10 --no-reuse", "reuse is a setting of the method mcts"),
        ("no-isosceles 10 --from points.json", "the start is for no-three-in-line"),
        ("no-three-in-line 2 --from points.json", "at n=2 or below"),
        ("no-isosceles 10 --from absent.json", "no such file"),
        ("no-isosceles 10 --out .", "--out is a file"),
    ],
)
def test_a_bad_request_is_explained_and_leaves_no_run(rl, workspace, arguments, message):
    saved(workspace.root)
    assert message in rl("grid", "search", *arguments.split(), code=2).stderr
    assert not list_runs(workspace)


def test_verify_accepts_and_rejects_the_public_sets(rl, shared_data):
    for verdict, code in [("accept", 0), ("reject", 1)]:
        files = list((shared_data / "grid" / verdict).glob("*.json"))
        assert files
        for file in files:
            assert rl("grid", "verify", file, "--json", code=code)["size"] == int(file.stem.split("_")[2])


@pytest.mark.parametrize(
    ("changes", "offending"),
    [
        ({"points": [[0, 0], [0, 1], [1, 1], [2, 2]]}, [[0, 0], [1, 1], [2, 2]]),
        ({"points": [[0, 0], [1, 3]]}, [[1, 3]]),
        ({"points": [[1, 1], [1, 1]]}, [[1, 1]]),
        ({"problem": "no-isosceles", "points": [[0, 0], [1, 0], [2, 0]]}, [[1, 0], [0, 0], [2, 0]]),
        ({"problem": "min-dominating"}, [[1, 1]]),
        ({"problem": "min-complete", "points": []}, [[0, 0]]),
    ],
)
def test_verify_names_the_offending_points(rl, tmp_path, changes, offending):
    assert rl("grid", "verify", saved(tmp_path, **changes), "--json", code=1)["offending"] == offending


def test_verify_is_exact_where_floats_are_not(rl, tmp_path):
    far = 10**17
    rl("grid", "verify", saved(tmp_path, n=3 * far, points=[[0, 0], [far, far + 1], [2 * far, 2 * far + 1]]))


def test_verify_draws_the_fault(rl, tmp_path):
    rl("grid", "verify", saved(tmp_path, problem="min-complete"), "--svg", tmp_path / "fault.svg", code=1)
    assert "(1, 1) is on no line" in svg_text(tmp_path / "fault.svg")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not JSON"),
        ("[[0, 0]]", "lacks problem, n, points"),
        (json.dumps(TRIANGLE | {"problem": ["x"]}), "there is no problem"),
        (json.dumps(TRIANGLE | {"n": True}), "n is True"),
        (json.dumps(TRIANGLE | {"points": 3}), "list of pairs"),
        (json.dumps(TRIANGLE | {"points": [[0, 0], [0.5, 1]]}), "point 2 is [0.5, 1]"),
        (json.dumps(TRIANGLE | {"points": [[0, 0, 0]]}), "point 1"),
        (json.dumps(TRIANGLE | {"problem": "min-complete", "n": 10**9}), "checked up to"),
    ],
)
def test_verify_explains_a_malformed_file(rl, tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    assert message in rl("grid", "verify", tmp_path / "bad.json", code=2).stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_verify_reads_files_as_windows_and_numpy_save_them(rl, tmp_path, encoding):
    (tmp_path / "saved.json").write_text(json.dumps(TRIANGLE | {"points": [[0.0, 1.0], [2.0, 2.0]]}), encoding=encoding)
    assert rl("grid", "verify", tmp_path / "saved.json", "--json")["size"] == 2


def test_verify_runs_no_compiled_code(tmp_path):
    code = "import sys; from commands.main import app; app(standalone_mode=False); assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-c", code, "grid", "verify", saved(tmp_path)], check=True)
