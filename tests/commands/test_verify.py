import pytest

from state.puzzles import add_puzzle
from tests.toy_competition import SHORTEST, write_competition, write_paths

ROWS = list(SHORTEST.items())


@pytest.fixture
def file(workspace, tmp_path):
    add_puzzle(workspace, "toy", write_competition(tmp_path / "toy"))
    return tmp_path / "s.csv"


def test_a_complete_file_passes(rl, file):
    result = rl("verify", "toy", write_paths(file, ROWS[::-1]), "--json")
    assert (result["rows"], result["valid"], result["total"]) == (4, 4, 4)


@pytest.mark.parametrize("flags", [[], ["--partial"]])
@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "the file has no rows"),
        ([*ROWS, (1, "X")], "s.csv, line 6 (id 1): the id is on line 3 too"),
        ([*ROWS, (9, "X")], "s.csv, line 6 (id 9): the test set has no such id"),
        ([*ROWS, ("Total", 4)], "s.csv, line 6: the id 'Total' is not a whole number"),
        (SHORTEST | {2: "l"}, "s.csv, line 4 (id 2): unknown move 'l'"),
        (SHORTEST | {2: "L."}, "unknown move ''"),
        (SHORTEST | {2: "R"}, "line 4 (id 2): the path leaves 4 of 4 stickers wrong"),
        (SHORTEST | {1: ""}, "the empty path leaves 2 of 4 stickers wrong"),
        (SHORTEST | {1: "#NAME?"}, "a spreadsheet took the path for a formula"),
    ],
)
def test_what_kaggle_would_not_accept_is_refused(rl, file, rows, cause, flags):
    assert cause in rl("verify", "toy", write_paths(file, rows), *flags, code=1).stderr


def test_missing_ids_need_partial(rl, file):
    write_paths(file, ROWS[:2])
    assert "no row for 2 of the test set's ids: 2, 3" in rl("verify", "toy", file, code=1).stderr
    assert "2 of 4 states" in rl("verify", "toy", file, "--partial").stdout


def test_a_file_cut_short_is_called_so(rl, file):
    file.write_text(write_paths(file, ROWS).read_text()[:-3])
    assert "may have been cut short" in rl("verify", "toy", file, code=1).stderr
