import random
import shutil

import pytest

from pipelines.tables import TextFile
from state import records
from state.best_paths import best_paths, score_history
from state.puzzles import add_puzzle
from state.recorder import Recorder
from state.runs import Run
from state.solutions import HEADER, Solution, SolutionWriter, read_solutions, without_beaten
from tests.toy_competition import SHORTEST, STATES, padded, record_run, write_competition


@pytest.fixture(autouse=True)
def toy(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr("state.provenance.code_version", lambda: "0")  # it starts git for every run
    return add_puzzle(workspace, "toy", write_competition(tmp_path / "toy"))


def held(workspace, origin=None):
    return {state_id: solution.path for state_id, solution in best_paths(workspace, "toy", origin).items()}


def append(folder, text):
    with (folder / "solutions.csv").open("a") as stream:
        stream.write(text)


def test_a_run_keeps_failures_and_sums_seconds_but_never_an_invalid_path(workspace, toy):
    with Recorder.create(workspace, "solve", "toy") as recorder:
        writer = SolutionWriter(recorder, toy)
        for state_id, moves in [(0, []), (1, None), (2, None), (2, [0]), (2, [1, 1, 1]), (2, None)]:
            writer.add(state_id, moves, 0.5)
        with pytest.raises(AssertionError, match="id 3: the path leaves 4 of 4 stickers wrong"):
            writer.add(3, [0], 0.5)
    assert read_solutions(Run.read(recorder.folder)) == {
        0: Solution(0, "", 0, 0.5, "own", recorder.id),
        1: Solution(1, None, None, 0.5, "own", recorder.id),
        2: Solution(2, "L", 1, 2.0, "own", recorder.id),
    }
    assert held(workspace) == {0: "", 2: "L"}


def test_a_torn_last_line_is_dropped(workspace):
    folder = record_run(workspace, {1: "X"})
    append(folder, "2,L,1,0.5,o")
    assert list(read_solutions(Run.read(folder))) == list(held(workspace)) == [1]


def test_only_replayed_paths_count_and_a_stated_length_is_not_believed(workspace):
    append(record_run(workspace, {3: "L.L"}), "3,L,1,0,own\n2,R.R.R,0,0,own\n2,l,1,0,own\n9,L,1,0,own\n")
    for _ in range(2):
        with pytest.warns(UserWarning, match="that fail on toy, such as id 3"):
            assert {key: each.length for key, each in best_paths(workspace, "toy").items()} == {2: 3, 3: 2}


def test_paths_for_an_earlier_puzzle_of_the_same_name_do_not_count(workspace, tmp_path):
    record_run(workspace, SHORTEST)
    assert held(workspace) == SHORTEST
    add_puzzle(workspace, "toy", write_competition(tmp_path / "new", states=STATES | {1: "1,2,3,0"}), replace=True)
    with pytest.warns(UserWarning, match="id 1"):
        assert list(held(workspace)) == [0, 2, 3]


@pytest.mark.parametrize("file", ["run.yaml", "solutions.csv"])
def test_a_damaged_run_is_named_and_skipped(workspace, file):
    record_run(workspace, {1: "X"})
    folder = record_run(workspace, {2: "L"})
    (folder / file).write_text("{{{\n")
    with pytest.warns(UserWarning, match=folder.name):
        assert held(workspace) == {1: "X"}


def test_own_paths_are_kept_apart_and_win_ties(workspace):
    record_run(workspace, {2: "L", 3: "R.R"}, "community")
    record_run(workspace, {2: "R.R.R", 3: "L.L"})
    assert held(workspace) == {2: "L", 3: "L.L"}
    assert held(workspace, "own") == {2: "R.R.R", 3: "L.L"}


def test_the_sample_is_held_simplified_and_opens_the_history(workspace, tmp_path):
    sample = {0: "L.R", 1: "X.X.X", 2: "R.R.R", 3: "L.X.X.L"}
    add_puzzle(workspace, "toy", write_competition(tmp_path / "toy", sample=sample))
    assert held(workspace, "own") == SHORTEST
    run = record_run(workspace, {1: "X.X.X"})
    (step,) = score_history(workspace, "toy")
    assert (step.run, step.before, step.after) == (run.name, (4, 4), (4, 4))


def test_history(workspace):
    record_run(workspace, {1: "X.X.X", 2: "R.R.R"}, created="1")
    record_run(workspace, {1: "X"}, created="3")
    record_run(workspace, {1: "X", 3: "L.L"}, "community", created="2")
    assert [(s.before, s.after, s.own_before, s.own_after) for s in score_history(workspace, "toy")] == [
        ((0, 0), (2, 6), (0, 0), (2, 6)),
        ((2, 6), (3, 6), (2, 6), (2, 6)),
        ((3, 6), (3, 6), (2, 6), (2, 4)),
    ]


def test_only_changed_runs_are_read_again(workspace, monkeypatch):
    record_run(workspace, {1: "X"})
    growing = record_run(workspace, {2: "R.R.R"})
    held(workspace)
    read, read_lines = [], records.read_lines
    monkeypatch.setattr(records, "read_lines", lambda *arguments: read.append(arguments[1]) or read_lines(*arguments))
    assert held(workspace) == {1: "X", 2: "R.R.R"}
    append(growing, "2,L,1,0,own\n")
    assert held(workspace) == {1: "X", 2: "L"}
    assert read == [growing.name]


@pytest.mark.parametrize("seed", range(4))
def test_the_cache_never_changes_an_answer(workspace, seed):
    rng, folders, lines = random.Random(seed), [], {}
    cache = workspace.cache / "records" / "toy.json"
    for _ in range(40):
        action = rng.choice(["add", "add", "append", "rewrite", "delete"]) if folders else "add"
        state_id, pairs, origin = rng.randrange(2), rng.randrange(9), rng.choice(["own", "community"])
        if action == "add":
            folders.append(folder := record_run(workspace, {3: None}, created=f"{rng.random():.3f}"))
        else:
            folder = rng.choice(folders)
        if action in ("add", "rewrite"):
            lines[folder] = []
            (folder / "solutions.csv").write_text("initial_state_id,path,length,seconds,origin\n")
        append(folder, f"{state_id},{padded(state_id, pairs)},0,0,{origin}\n")
        lines[folder].append((state_id, pairs))
        if action == "delete":
            shutil.rmtree(folder)
            folders.remove(folder)
        every_line = sorted((line for folder in folders for line in lines[folder]), reverse=True)
        assert held(workspace) == {state_id: padded(state_id, pairs) for state_id, pairs in every_line}
        answers, kept = (score_history(workspace, "toy"), held(workspace, "own")), cache.read_bytes()
        cache.write_text("damaged")
        assert (score_history(workspace, "toy"), held(workspace, "own")) == answers
        cache.write_bytes(kept)


def test_only_lines_that_are_plainly_beaten_go_unread():
    beaten = ["1,X.X.X,1,0,own", "2,L.L,2,0,community"]
    others = ["2,L,9,0,own", "3,L.L,2,0,own", "1, ,0,0,own", "1,X.X.X,3,0,own,", "1.0,X,1,0,own"]
    file, lengths = TextFile("", "\n".join([HEADER, *beaten, *others, ""])), {"1": 1, "2": 2}
    assert without_beaten(file, lengths).text.splitlines() == [HEADER, "", "", *others]
    reordered = TextFile("", "length,path,initial_state_id,seconds,origin\n1,X,2,0,own\n")
    assert without_beaten(reordered, lengths) == reordered
