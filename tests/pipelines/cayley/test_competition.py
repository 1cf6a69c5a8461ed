import re
import zipfile

import numpy as np
import pytest

from pipelines import tables
from pipelines.cayley.builtin import cube3, scrambled
from pipelines.cayley.competition import Competition, read_competition, select_ids
from pipelines.errors import InputError
from tests.toy_competition import GENERATORS, write_competition


@pytest.mark.parametrize(
    ("goal", "state"),
    [
        ([0, 0, 1, 2], "1,0,2,0"),
        ([0, 0, 1, 2], "[1, 0, 2, 0]"),
        ([0, 0, 1, 2], "[1 0\n 2 0]"),
        ([0, 0, 1, 2], "1.0,0.0,2.0,0.0"),
        ([-5, -5, 9, 10], "9;-5;10;-5"),
        (["sky blue", "sky blue", "red", "grün"], "['red', 'sky blue', 'grün', 'sky blue']"),
        ("B;B;A;C", "ABCB"),
    ],
)
def test_any_colours_become_numbers_from_zero(tmp_path, goal, state):
    competition = read_competition(write_competition(tmp_path, goal, states={"7.0": state}))
    assert competition.puzzle.goal.tolist() == [0, 0, 1, 2]
    assert competition.states[7].tolist() == [1, 0, 2, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"generators": {"X": [0, 0, 2, 3]}}, "puzzle_info.json: generator 'X' is not a permutation"),
        ({"generators": {"X": [0, "1", 2, 3]}}, "puzzle_info.json: generator 'X' is not a list of sticker numbers"),
        ({"generators": {"a.b": [1, 0, 2, 3]}}, "puzzle_info.json: a submission cannot spell the move 'a.b'"),
        ({"generators": [[1, 0, 2, 3]]}, "puzzle_info.json: `generators` must give each move a name"),
        ({"goal": None}, "puzzle_info.json: `central_state` must be a list"),
        ({"goal": [float("nan"), 1, 2, 3]}, "puzzle_info.json: `central_state` must be a list"),
        ({"generators": {str(name): [] for name in range(4097)}}, "4,097 moves are more than the limit"),
        ({"goal": [0] * 10_001}, "10,001 stickers are more than the limit"),
        ({"states": {}}, "test.csv: no states"),
        ({"states": {5: "0,1,2"}}, "test.csv, line 2 (id 5): wrong length: the state has 3 stickers"),
        ({"states": {5: "0,1,2,2"}}, "line 2 (id 5): wrong colour counts: 2 of colour 2 instead of 1, 0 of colour 3"),
        ({"states": {5: "0,1,2,9"}}, "line 2 (id 5): the colour '9' is not in the goal"),
        ({"states": {5: "0,1,2,3", "5.0": "0,1,2,3"}}, "test.csv, line 3: id 5 appears twice"),
        ({"states": {"five": "0,1,2,3"}}, "test.csv, line 2: the id 'five' is not a whole number"),
    ],
)
def test_bad_input_is_named(tmp_path, change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read_competition(write_competition(tmp_path, **change))


def test_two_moves_of_one_name_are_refused(tmp_path):
    info = write_competition(tmp_path) / "puzzle_info.json"
    info.write_text(info.read_text().replace('"R"', '"L"'))
    with pytest.raises(InputError, match="'L' appears twice"):
        read_competition(tmp_path)


def zipped(folder, *prefixes):
    with zipfile.ZipFile(folder.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED) as archive:
        for prefix in prefixes:
            for file in folder.iterdir():
                archive.writestr(prefix + file.name.title(), file.read_text().encode("utf-8-sig"))
    return folder.with_suffix(".zip")


@pytest.mark.parametrize("prefix", ["", "inner/", "a\\b\\", "../"])
def test_a_zip_reads_like_its_folder_and_writes_nothing(tmp_path, prefix):
    folder = write_competition(tmp_path / "toy")
    archive = zipped(folder, prefix)
    before = set(tmp_path.rglob("*"))
    assert read_competition(archive).digest == read_competition(folder).digest == read_competition(tmp_path).digest
    assert set(tmp_path.rglob("*")) == before


def test_bad_archives(tmp_path, monkeypatch):
    folder = write_competition(tmp_path / "toy")
    with pytest.raises(InputError, match=r"several puzzles \(a, b\)"):
        read_competition(zipped(folder, "a/", "b/"))
    with pytest.raises(InputError, match="expected a folder or a zip"):
        read_competition(folder / "test.csv")
    monkeypatch.setattr(tables, "MAX_BYTES", 50)
    with pytest.raises(InputError, match="larger than the limit"):
        read_competition(zipped(folder, ""))


def test_the_digest_follows_move_names_and_states(tmp_path):
    renamed = {name.lower(): move for name, move in GENERATORS.items()}
    changes = [{}, {"generators": renamed}, {"states": {0: "0,1,2,3"}}, {"states": {0: "1,0,2,3"}}]
    assert len({read_competition(write_competition(tmp_path, **change)).digest for change in changes}) == 4


def test_select_ids(tmp_path):
    competition = Competition(cube3(), dict.fromkeys([9, 0, 1, 2, 5]))
    (tmp_path / "ids.txt").write_bytes("initial_state_id\r\n5.0\r\n0, 1\r\n".encode("utf-8-sig"))
    assert select_ids(None, competition) == [9, 0, 1, 2, 5]
    assert select_ids("9, 1 - 6,2", competition) == [9, 1, 2, 5]
    assert select_ids(f"@{tmp_path}/ids.txt", competition) == [5, 0, 1]
    for spec, cause in [("3", "no id 3"), ("0-99999999999", "no id 9999"), ("5-1", "rising"), ("", "no ids")]:
        with pytest.raises(InputError, match=cause):
            select_ids(spec, competition)


@pytest.mark.parametrize(
    "text",
    [
        "# The 2 hardest\n5\n9  # 1 more\n",
        "[5, 9]",
        ",initial_state_id\n0,5\n1,9\n",
        "Worst 2 of 1\n\nlength;Initial State ID\n2;5,0\n1;9,0\n",
        "id\tlength\n5\t1\n9\t2\n",
    ],
)
def test_a_file_of_ids_gives_its_ids_and_no_other_numbers(tmp_path, text):
    (tmp_path / "ids.csv").write_text(text, encoding="utf-16")
    assert select_ids(f"@{tmp_path}/ids.csv", Competition(cube3(), dict.fromkeys(range(10)))) == [5, 9]


def test_an_unnamed_series_from_pandas_is_refused(tmp_path):
    (tmp_path / "ids.csv").write_text(",0\n0,5\n1,9\n")
    with pytest.raises(InputError, match="call the column of ids initial_state_id"):
        select_ids(f"@{tmp_path}/ids.csv", Competition(cube3(), dict.fromkeys(range(10))))


def test_the_builtin_cube_has_the_published_layers():
    cube = cube3()
    layer = seen = {tuple(cube.goal)}
    sizes = []
    for _ in range(3):
        layer = {tuple(child) for state in layer for child in np.array(state)[cube.moves]} - seen
        seen = seen | layer
        sizes.append(len(layer))
    assert sizes == [12, 114, 1068]


def test_the_builtin_cube_is_the_public_one(shared_data):
    public = read_competition(shared_data / "cube3").puzzle
    assert (cube3().fingerprint, cube3().names) == (public.fingerprint, public.names)


def test_scrambles_are_seeded_reachable_and_of_both_parities():
    cube = cube3()
    labelled = type(cube)(np.arange(54), cube.moves, cube.names)
    first, again, other = (scrambled(labelled, 20, np.random.default_rng(seed)) for seed in (0, 0, 1))
    assert first.digest == again.digest != other.digest
    first.refuse_unreachable()
    # A quarter turn is five 4-cycles, so the sign of the sticker permutation is the parity of every solution.
    assert {round(np.linalg.det(np.eye(54)[state])) for state in first.states.values()} == {-1, 1}
