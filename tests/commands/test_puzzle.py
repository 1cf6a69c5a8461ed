import json
import shutil
import subprocess
import sys

import pytest

from pipelines.cayley.builtin import cube3
from state.puzzles import kaggle_slug, load_puzzle
from tests.toy_competition import SHORTEST, write_competition, write_paths


def test_add_info_and_list_of_the_builtin_cube(workspace, rl):
    facts = {"stickers": 54, "moves": 12, "states": 5, "symmetries": 48, "order": 43_252_003_274_489_856_000}
    assert facts.items() <= rl("puzzle", "add", "cube", "--builtin", "--states", 5, "--json").items()
    info = rl("puzzle", "info", "cube", "--json")
    assert facts.items() <= info.items()
    assert info["layers"][:6] == [1, 12, 114, 1068, 10011, 93840]
    assert "12 of size 2, 8 of size 3" in rl("puzzle", "info", "cube").stdout
    assert rl("puzzle", "list").stdout == "cube: 54 stickers, 12 moves, 5 states; none solved\n"


def test_a_name_is_taken_only_by_a_different_puzzle(workspace, rl):
    add = ("puzzle", "add", "cube", "--builtin", "--states", 2)
    rl(*add)
    first = load_puzzle(workspace, "cube").digest
    rl(*add)
    assert "--replace" in rl(*add, "--seed", 1, code=2).stderr
    assert load_puzzle(workspace, "cube").digest == first
    rl(*add, "--seed", 1, "--replace")
    assert load_puzzle(workspace, "cube").digest != first


def test_the_stored_copy_is_clean(workspace, rl, tmp_path):
    source = write_competition(tmp_path / "toy", ["red", "red", "blue", "blue"])
    (source / "test.csv").write_text("Title\r\n;Initial State;initial_state_id\r\n0;[blue, red, red, blue];4.0\r\n")
    (source / "sample_submission.csv").write_text("path\tinitial_state_id\nL\t4\nL\t5\n")
    assert "leaving out 1 of the sample's 2 rows" in rl("puzzle", "add", "toy", "--from", source).stderr
    stored = workspace.puzzles / "toy"
    assert (stored / "test.csv").read_bytes() == b'initial_state_id,initial_state\n4,"1,0,0,1"\n'
    assert (stored / "sample_submission.csv").read_bytes() == b"initial_state_id,path\n4,L\n"
    assert json.loads((stored / "puzzle_info.json").read_text())["central_state"] == [0, 0, 1, 1]


def test_a_twisted_corner_is_refused_when_added_and_when_edited_in(workspace, rl, tmp_path):
    cube = cube3()
    twisted = cube.goal.copy()
    twisted[[0, 26, 47]] = twisted[[26, 47, 0]]
    generators = dict(zip(cube.names, cube.moves.tolist(), strict=True))
    source = write_competition(tmp_path / "bad", cube.goal.tolist(), generators, {7: twisted.tolist()})
    refused = rl("puzzle", "add", "bad", "--from", source, code=2).stderr
    assert rl("puzzle", "list", "--json") == []
    rl("puzzle", "add", "cube", "--builtin", "--states", 2)
    shutil.copy(source / "test.csv", workspace.puzzles / "cube")
    for message in refused, rl("merge", "cube", code=2).stderr:
        assert "test.csv, line 2 (id 7): not reachable" in message
        assert "twisted" in message
        assert message.count("\n") == 1


def test_a_download_keeps_its_slug(workspace, rl, tmp_path, monkeypatch):
    source = write_competition(tmp_path / "toy")
    monkeypatch.setattr(
        "jobs.kaggle_competition.download_competition",
        lambda slug, folder: type(folder)(shutil.make_archive(folder / slug, "zip", source)),
    )
    assert rl("puzzle", "add", "toy", "--kaggle", "toy-cup", "--json")["states"] == 4
    rl("puzzle", "add", "toy", "--from", source)
    assert kaggle_slug(workspace, "toy") == "toy-cup"
    rl("puzzle", "add", "toy", "--from", source, "--kaggle", "other-cup")
    assert kaggle_slug(workspace, "toy") == "other-cup"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "a"], "say where the puzzle comes from"),
        (["add", "a", "--builtin", "--from", "."], "say where the puzzle comes from"),
        (["add", "a", "--from", ".", "--seed", "1"], "go with --builtin"),
        (["add", "a", "--from", "absent"], "no such folder or zip"),
        (["add", "a", "--from", "."], "no puzzle_info.json"),
        (["add", "../a", "--builtin"], "cannot name a puzzle"),
        (["info", "a"], "there is no puzzle 'a'"),
    ],
)
def test_bad_usage(workspace, rl, arguments, cause):
    assert cause in rl("puzzle", *arguments, code=2).stderr


def test_a_later_format_is_not_misread(workspace, rl, tmp_path):
    rl("puzzle", "add", "toy", "--from", write_competition(tmp_path / "toy"))
    (workspace.puzzles / "toy" / "puzzle_info.json").write_text('{"format": 2}')
    assert "upgrade rl" in rl("puzzle", "info", "toy", code=2).stderr


def test_verify_and_merge_import_neither_numba_nor_torch(workspace, tmp_path):
    write_competition(workspace.puzzles / "toy", sample=SHORTEST)
    write_paths(workspace.root / "s.csv", SHORTEST)
    program = (
        "import sys; from commands.main import app\n"
        "for command in 'verify', 'merge': assert not app([command, 'toy', 's.csv'], standalone_mode=False)\n"
        "assert not {'numba', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
