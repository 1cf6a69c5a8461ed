import shutil

import pytest

from state.best_paths import best_paths
from state.puzzles import add_puzzle
from state.runs import list_runs
from state.workspace import Workspace
from tests.toy_competition import SHORTEST, padded, record_run, write_competition, write_paths

LONG = {state_id: padded(state_id, 1) for state_id in SHORTEST}


@pytest.fixture(autouse=True)
def source(workspace, tmp_path):
    add_puzzle(workspace, "toy", write_competition(tmp_path / "toy"))
    return tmp_path / "toy"


@pytest.fixture
def other(tmp_path, source):
    """Someone else's workspace, where the puzzle has another name."""
    other = Workspace(tmp_path / "other", {})
    add_puzzle(other, "theirs", source)
    return other


def origins(workspace):
    return {state_id: solution.origin for state_id, solution in best_paths(workspace, "toy").items()}


def totals(result):
    return result["before"], result["after"], result["solved"], result["of"]


def test_the_shortest_valid_path_wins_and_gains_count_against_all_that_is_held(workspace, rl, tmp_path):
    record_run(workspace, LONG)
    record_run(workspace, {1: "X"})
    first = write_paths(tmp_path / "a.csv", [(1, "X"), (2, "R.R.R"), (2, "L"), (3, "L"), (8, "L")])
    second = write_paths(tmp_path / "b.csv", {0: "", 3: "R.R"})
    result = rl("merge", "toy", first, second, "--out", "out.csv", "--json")
    assert totals(result) == (10, 4, 4, 4)
    assert [(file["valid"], file["refused"]) for file in result["files"]] == [(2, 3), (2, 0)]
    assert (workspace.root / "out.csv").read_bytes() == b"initial_state_id,path\n0,\n1,X\n2,L\n3,R.R\n"
    run = list_runs(workspace)[-1]
    assert (run.id, run.kind, run.state, run.summary["score"]) == (result["run"], "merge", "done", 4)


@pytest.mark.parametrize("what", ["in/s.csv", "."])
def test_merging_twice_changes_nothing(workspace, rl, what):
    record_run(workspace, {0: "", 1: "X"})
    write_paths(workspace.root / "in" / "s.csv", LONG)
    assert totals(rl("merge", "toy", what, "--out", "out.csv", "--json")) == (1, 8, 4, 4)
    before = {path: path.read_bytes() for path in [*workspace.runs.glob("*/*"), workspace.root / "out.csv"]}
    assert totals(rl("merge", "toy", what, "--out", "out.csv", "--json")) == (8, 8, 4, 4)
    assert {path: path.read_bytes() for path in [*workspace.runs.glob("*/*"), workspace.root / "out.csv"]} == before


def test_a_named_file_with_no_gain_still_becomes_a_run_to_compare(workspace, rl, tmp_path):
    record_run(workspace, SHORTEST)
    result = rl("merge", "toy", write_paths(tmp_path / "s.csv", LONG), "--json")
    assert (totals(result), list_runs(workspace)[-1].summary["score"]) == ((4, 4, 4, 4), 12)


def test_a_folder_is_searched_by_header_and_replay(workspace, rl, tmp_path):
    folder = tmp_path / "downloads"
    write_paths(folder / "megaminx" / "deep" / "notes.TXT", {1: "X"})
    write_paths(folder / "toy.csv", {2: "U.-F"})
    (folder / "losses.csv").write_text("step,loss\n1,2\n")
    (folder / "binary.csv").write_bytes(bytes(range(256)))
    (folder / "torn.csv").write_text("initial_state_id,path\n2,L\n3,L.")
    result = rl("merge", "toy", folder, "--json")
    assert totals(result) == (0, 2, 2, 4)
    assert [file["valid"] for file in result["files"]] == [1, 0, 1]


def test_paths_filed_under_the_wrong_puzzle_are_found(workspace, rl, source):
    add_puzzle(workspace, "twin", source)
    record_run(workspace, SHORTEST, name="twin")
    assert totals(rl("merge", "toy", "--json")) == (0, 0, 0, 4)
    assert totals(rl("merge", "toy", "runs", "--json")) == (0, 4, 4, 4)


def test_another_workspace_keeps_its_origins_even_through_its_submission(workspace, rl, other):
    record_run(other, {1: "X", 3: None}, name="theirs")
    record_run(other, {2: "L"}, "community", name="theirs")
    write_paths(other.root / "a.csv", {1: "X", 2: "L"})
    assert "from a run that is done" in rl("merge", "toy", other.root).stderr
    assert origins(workspace) == {1: "own", 2: "community"}


def test_origin_community_covers_another_persons_runs(workspace, rl, other):
    record_run(other, {1: "X"}, name="theirs")
    rl("merge", "toy", other.root, "--origin", "community")
    assert origins(workspace) == {1: "community"}


def test_a_written_file_does_not_bring_community_paths_back_as_own(workspace, rl, tmp_path):
    record_run(workspace, LONG)
    rl("merge", "toy", write_paths(tmp_path / "s.csv", {2: "L"}), "--origin", "community", "--out", "out.csv")
    assert "1 paths are already known as community paths" in rl("merge", "toy", "out.csv").stderr
    assert origins(workspace) == {0: "own", 1: "own", 2: "community", 3: "own"}
    assert rl("merge", "toy", "--own-only", "--out", "own.csv", "--json")["after"] == 12
    assert rl("verify", "toy", "own.csv", "--json")["total"] == 12


def test_a_run_folder_copied_in_counts_at_once(workspace, rl, tmp_path, source):
    other = Workspace(tmp_path / "other", {})
    add_puzzle(other, "toy", source)
    record_run(other, SHORTEST)
    record_run(workspace, LONG)
    assert rl("merge", "toy", "--json")["after"] == 12
    shutil.copytree(other.runs, workspace.runs, dirs_exist_ok=True)
    assert rl("merge", "toy", "--json")["after"] == 4


def test_an_incomplete_submission_is_written_with_exit_code_one(workspace, rl):
    record_run(workspace, {1: "X"})
    assert "no row for 3 of the test set's ids" in rl("merge", "toy", "--out", "out.csv", code=1).stderr
    rl("verify", "toy", "out.csv", "--partial")


def test_bad_input_imports_nothing(workspace, rl, tmp_path):
    good, foreign = write_paths(tmp_path / "a.csv", SHORTEST), write_paths(tmp_path / "b.csv", {1: "U"})
    assert "is it for another puzzle?" in rl("merge", "toy", good, foreign, code=2).stderr
    assert "no such file" in rl("merge", "toy", good, "absent.csv", code=2).stderr
    assert "outside" in rl("merge", "toy", good, "--out", "puzzles/toy/test.csv", code=2).stderr
    assert list_runs(workspace) == []
