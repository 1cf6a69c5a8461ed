import html
import re
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchmarks.workspace import faults
from pipelines.errors import InputError
from state import markdown, shared_files

BEGIN, END = b"<!-- rl:begin -->\n", b"<!-- rl:end -->\n"
awkward = st.text(st.sampled_from("ab_*`\\|<>&;#[]()!~$-\n é"), max_size=12)


def regenerate(workspace, content, lines=("new",)):
    path = workspace.root / "NOTES.md"
    path.write_bytes(content)
    shared_files.write_generated(workspace, path.name, lines)
    return path.read_bytes()


@given(awkward)
@example("<script>alert(1)</script> | [x](javascript:y) &amp; <!-- rl:end -->")
def test_text_stays_text_in_a_table(value):
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    rendered = page.render("\n".join(markdown.table(["a", "b"], [[markdown.text(value), "end"]])))
    cell, last = re.findall("<td>(.*?)</td>", rendered)
    assert ("<" in cell, html.unescape(cell), last) == (False, markdown.one_line(value), "end")
    assert markdown.unescape(markdown.text(value)) == markdown.one_line(value)


@given(awkward.filter(str.strip))
@example("a\\\\|b")
def test_code_stays_in_its_cell(value):
    rendered = MarkdownIt().enable("table").render("\n".join(markdown.table(["a", "b"], [[markdown.code(value), "z"]])))
    assert re.search("<td><code>[^<]*</code></td>\n<td>z</td>", rendered)


@pytest.mark.parametrize("above", [b"", b"\xef\xbb\xbf", b"caf\xe9 in Latin-1\n", "# Заметки\n".encode()])
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_every_byte_outside_the_markers_is_kept(workspace, above, newline):
    above, below = above.replace(b"\n", newline), b"mine" + newline + b"no final newline"
    after = regenerate(workspace, above + (BEGIN + END).replace(b"\n", newline) + below)
    assert after.startswith(above + b"<!-- rl:begin") and after.endswith(END.replace(b"\n", newline) + below)
    assert after.count(b"\n") == after.count(newline) and b"new" in after
    assert regenerate(workspace, after) == after


@pytest.mark.parametrize(
    "content",
    [b"mine\n", BEGIN, END, END + BEGIN, BEGIN + END + BEGIN + END, b"<!-- rl:begin format 2 sum 0 -->\n" + END],
)
def test_a_file_with_broken_markers_is_left_alone(workspace, content):
    with pytest.raises(InputError, match=r"NOTES\.md is left alone"):
        regenerate(workspace, content)
    assert (workspace.root / "NOTES.md").read_bytes() == content


def test_a_line_typed_between_the_markers_is_moved_out(workspace):
    generated = regenerate(workspace, BEGIN + END, ["one", "two"])
    with pytest.warns(UserWarning, match="between its markers"):
        after = regenerate(workspace, generated.replace(b"two", b"my thought\ntwo"), ["one", "two", "three"])
    assert after.partition(END)[2].splitlines()[-2:] == [b"", b"my thought"]


def test_a_formatter_is_not_mistaken_for_a_writer(workspace):
    generated = regenerate(workspace, BEGIN + END, markdown.table(["a"], [["old"]]))
    assert b"old" not in regenerate(workspace, generated.replace(b"| old |", b"|  old    |"))


@pytest.mark.parametrize("moment", ["chmod", "replace"])
@pytest.mark.parametrize("saved", [BEGIN + END + b"late\n", b"late\n" + BEGIN + END])
def test_a_save_during_the_rewrite_is_kept(workspace, monkeypatch, moment, saved):
    step = getattr(Path, moment)

    def after_a_save(*arguments):
        monkeypatch.setattr(Path, moment, step)
        (workspace.root / "NOTES.md").write_bytes(saved)
        return step(*arguments)

    monkeypatch.setattr(Path, moment, after_a_save)
    after = regenerate(workspace, BEGIN + END)
    assert after.count(b"late\n") == 1 and b"new" in after


def test_a_writer_that_opened_the_file_before_the_rewrite_loses_nothing(workspace):
    path = workspace.root / "NOTES.md"
    regenerate(workspace, BEGIN + END)
    with path.open("ab") as slow:
        shared_files.write_generated(workspace, path.name, ["second"])
        slow.write(b"appended\n")
    with path.open("r+b") as slow:
        shared_files.write_generated(workspace, path.name, ["third"])
        slow.write(b"saved whole\n")
    with pytest.warns(UserWarning, match="that version is NOTES.conflict"):
        shared_files.write_generated(workspace, path.name, ["fourth"])
    assert path.read_bytes().count(b"appended") == 1
    assert next(workspace.root.glob("NOTES.conflict-*.md")).read_bytes().startswith(b"saved whole")


def test_kills_and_rival_writers_lose_nothing(tmp_path):
    promised, lost = faults(tmp_path, kills=10, writers=4)
    assert lost == []
    assert promised["path"] > 0 and promised["typed"] > 0
