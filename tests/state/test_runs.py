import shutil

import pytest

from benchmarks.workspace import add_history
from pipelines.errors import InputError
from state.runs import INDEX_FILE, RECORD_FILE, STATUS_FILE, Run, find_run, list_runs, run_folders
from state.scaffold import create_workspace


@pytest.fixture
def indexed(workspace):
    add_history(create_workspace(workspace.root), 25, [])
    list_runs(workspace)
    return workspace


def test_the_index_spares_reading_and_changes_nothing(indexed, monkeypatch):
    expected = [Run.read(folder) for folder in run_folders(indexed)]
    monkeypatch.setattr(Run, "read", None)
    assert list_runs(indexed) == expected


def test_the_index_follows_edits_and_deletions(indexed):
    edited, deleted = run_folders(indexed)[:2]
    (edited / STATUS_FILE).write_text((edited / STATUS_FILE).read_text().replace("29000", "28000"))
    shutil.rmtree(deleted)
    runs = {run.id: run for run in list_runs(indexed)}
    assert runs[edited.name].score == 28000 and deleted.name not in runs


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1, "runs": 3}', '{"format": 2, "runs": {}}'])
def test_a_damaged_index_is_rebuilt(indexed, content):
    expected = list_runs(indexed)
    (indexed.cache / INDEX_FILE).write_text(content)
    assert list_runs(indexed) == expected


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (RECORD_FILE, None),
        (RECORD_FILE, "kind: [unclosed"),
        (RECORD_FILE, "format: 1\nkind: solve"),
        (RECORD_FILE, "format: 9"),
        (STATUS_FILE, ""),
        (STATUS_FILE, '{"format": 1, "state": "done", "summary": 3}'),
    ],
)
def test_a_damaged_run_is_named_and_skipped(indexed, rl, file, content):
    folder = run_folders(indexed)[3]
    (folder / file).unlink() if content is None else (folder / file).write_text(content)
    for command in ("runs", "handoff"):
        result = rl(command)
        assert f"skipping damaged run {folder.name}" in result.stderr and folder.name not in result.stdout


def test_a_run_is_found_by_its_ending_or_its_folder(indexed):
    folder = run_folders(indexed)[3]
    assert find_run(indexed, "solve-000003").id == find_run(indexed, f"runs/{folder.name}/").id == folder.name
    with pytest.raises(InputError, match="2 runs end in"):
        find_run(indexed, "000009")


def test_rl_runs_filters_and_shows(indexed, rl):
    assert len(rl("runs", "--json")) == 25
    assert len(rl("runs", "--kind", "compare", "--json")) == 2
    assert len(rl("runs", "--idea", "Wider beam", "--state", "done", "--problem", "cube", "--json")) == 4
    assert rl("runs", "--state", "failed", "--json") == rl("runs", "--problem", "other", "--json") == []
    assert "command: rl solve cube --width 3\n" in rl("runs", "000003").stdout
