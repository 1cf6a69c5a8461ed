import pytest

from pipelines import tables
from pipelines.errors import InputError
from pipelines.tables import TextFile, read_columns, read_table, whole_number

COLUMNS = ("initial_state_id", "path")
CLEAN = "initial_state_id,path\n0,\n7,a.-B\n"


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return TextFile.read(tmp_path / "t.csv")

    return save


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        " Initial State ID , PATH \n0\n 7 , a.-B \n",
        'path,note,initial_state_id\n,"café, two\nlines",0\na.-B,,7\n'.encode("cp1252"),
        ",initial_state_id,path\n0,0.0,\n1,7.0,a.-B\n",
        "My paths, final;;\n;;\n\ninitial_state_id;path;\n0,0;;\n;;\n7,0;a.-B;;;\n\n",
        '"initial_state_id";"path"\n"0";""\n"7";"a.-B"\n',
        "initial_state_id,path\n0,\ninitial_state_id,path\n7,a.-B\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved, content):
    rows = read_columns(saved(content), COLUMNS)
    assert [(whole_number(state_id), path) for _, (state_id, path) in rows] == [(0, ""), (7, "a.-B")]


def test_rows_know_their_line_and_may_be_very_long(saved):
    path = "a." * 100_000 + "a"
    assert read_columns(saved(f"title\r\n\r\ninitial_state_id,path\r\n\r\n1,{path}"), COLUMNS) == [(5, ["1", path])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "the file is empty"),
        ("id,moves\n0,a\n", "no header with the columns initial_state_id and path; it begins 'id,moves'"),
        ("initial_state_id,path,Path\n", "line 1: two columns are called path"),
        ("initial_state_id,path\n0,a,b\n", "line 2: 3 cells in a table of 2 columns"),
        (b"PK\x03\x04\x14\x00\x00\x00", "not a text file"),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_cause(saved, content, cause):
    with pytest.raises(InputError, match=f"t.csv.*{cause}"):
        read_columns(saved(content), COLUMNS)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS"])
def test_limits(saved, monkeypatch, limit):
    monkeypatch.setattr(tables, limit, 50)
    assert len(read_columns(saved(CLEAN), COLUMNS)) == 2
    with pytest.raises(InputError, match="than the limit"):
        read_columns(saved(CLEAN + "1,a\n" * 60), COLUMNS)


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("1,-1,1\n-1,1,1\n", None),
        ("1.000e+00 -1.000e+00  1.000e+00\n-1. 1. 1.", None),
        ("Samples of 2024;;\n\n1,0;-1,0;1,0\n-1,0;1,0;1,0\n", None),
        (",1,-1,1,\n,-1,1,1,\n", None),
        ("a\tb\tlabel\n1\t-1\t1\n\n-1\t1\t1\n", ["a", "b", "label"]),
        ("Title\n,Unnamed: 0,a,b,y\n0,0,1,-1,1\n1,1,-1,1,1\n", ["a", "b", "y"]),
        ("0,1,2\n1,-1,1\n-1,1,1\n", ["0", "1", "2"]),
        (",0,1,2\n0,1.0,-1.0,1.0\n1,-1.0,1.0,1.0\n", ["0", "1", "2"]),
    ],
)
def test_a_table_of_unknown_columns(saved, content, header):
    table = read_table(saved(content))
    assert table.header == header
    assert [[whole_number(cell) for cell in row.cells] for row in table.rows] == [[1, -1, 1], [-1, 1, 1]]


def test_a_mistyped_first_row_is_data_and_not_a_header(saved):
    table = read_table(saved("1,l,0,1\n0,1,0,1\n"))
    assert (table.header, table.rows[0]) == (None, (1, ["1", "l", "0", "1"]))
    with pytest.raises(InputError, match="no rows of numbers"):
        read_table(saved("a,b\n"))


@pytest.mark.parametrize("cell", ["", "7.5", "1.000", "1,000", "seven", "1_0", "9" * 5000])
def test_a_doubtful_number_is_not_guessed(cell):
    assert whole_number(cell) is None


def test_an_unclosed_quote_does_not_swallow_the_rows_below():
    file = TextFile("test.csv", 'id;state;note\n0;0,1;\n1;1,0;"hard\n2;0,1;\n3;1,0;\n')
    with pytest.raises(InputError, match="line 3: a quote is opened and never closed"):
        read_columns(file, ["id", "state"])
