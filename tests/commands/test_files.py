"""Every reader, on files as people save them: the clean result, or a message that names the cause."""

import json
import os
import zipfile
from pathlib import Path

import pytest

from jobs.settings import JobSettings
from pipelines import tables
from state.puzzles import add_puzzle
from state.runs import list_runs
from state.scaffold import create_workspace
from state.workspace import Workspace
from tests.research_record import install_toy
from tests.toy_competition import SHORTEST, STATES, write_competition, write_paths

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]
POINTS = {"problem": "no-three-in-line", "n": 4, "points": [[0, 1], [0, 2], [1, 0]]}
IDEA = "# Ideas\n<!-- rl:begin -->\n<!-- rl:end -->\n### first\n- Family: a\n"


@pytest.fixture(autouse=True)
def toy(workspace, tmp_path, monkeypatch):
    install_toy(monkeypatch)
    add_puzzle(workspace, "toy", write_competition(tmp_path / "toy"))


def save(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.replace("\n", "\r\n").encode(encoding))
    return name


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_settings_and_json_saved_on_windows(workspace, rl, tmp_path, encoding):
    save("workspace.yaml", 'format: "1"  # café\nlimits:\n  cost: 010\n  stall:\n', encoding)
    limits = JobSettings.of(Workspace.open()).limits
    assert (limits.cost, limits.stall) == (10, 1200)

    rl("toy", "p", "--config", save("c.yaml", "---\nEffort: 010  # café\nboost: Yes\nending:\n", encoding))
    assert list_runs(workspace)[0].record["settings"].items() >= {"effort": 10, "boost": True}.items()

    assert rl("grid", "verify", save("p.json", json.dumps(POINTS, indent=1), encoding), "--json")["size"] == 3
    assert "valid" in rl("cycles", "verify", save("c.json", '{"m": 2,\n"cycles": ["01020102"]}', encoding)).stdout
    info = tmp_path / "toy" / "puzzle_info.json"
    save(info, json.dumps(json.loads(info.read_text()), indent=1), encoding)
    assert "4 stickers" in rl("puzzle", "add", "toy", "--from", info.parent).stdout


def test_settings_copied_from_a_web_page(workspace, rl):
    rl("toy", "p", "--config", save("c.yaml", "effort:\N{NO-BREAK SPACE}12"))
    assert list_runs(workspace)[0].record["settings"]["effort"] == 12


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("effort: 1\nboost: true\neffort: 2", "c.yaml, line 3: 'effort: 2': this name appears twice"),
        ("effort: 1\nEffort: 2", "c.yaml: 'Effort' appears twice"),
        ("effort: 1:30", "c.yaml: effort: '1:30' is not a count"),
        ("ending: badly", "c.yaml: ending: "),
        ("effort:\n  low: 1", "'effort' takes one value or a list"),
        ("effort:\n\t- 1", "indent with spaces"),
        ("effort: @hard.txt", "quote a value that begins with @"),
        ("effort: [1,", "c.yaml, line 1"),
        ("effort:1", "a space after the colon"),
        ("effort: 2^99", "it must be at most"),
        ("PK\3\4\0\0", "not a text file"),
    ],
)
def test_a_bad_settings_file_is_named(workspace, rl, text, cause):
    assert cause in rl("toy", "p", "--config", save("c.yaml", text), code=2).stderr
    assert not list_runs(workspace)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limits: {cost: 1}\nlimits: {stall: 1m}", "line 3: 'limits: {stall: 1m}': this name appears twice"),
        ("limits: {local_time: 4:00}", "limits.local_time: '4:00' is not a duration"),
        ("limits: 20", "limits: expected lines"),
        ("targets: [a]", "targets: "),
    ],
)
def test_a_limit_is_never_misread(rl, text, cause):
    save("workspace.yaml", f"format: 1\n{text}\n")
    assert cause in rl("jobs", "targets", code=2).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "the file is empty or cut short"),
        (json.dumps(POINTS)[:-4], "the file is empty or cut short"),
        ("x,y\n0,1\n", "line 1: not JSON: Expecting value at 'x,y"),
        (json.dumps(POINTS)[:-1] + ', "points": []}', "'points' appears twice"),
        (json.dumps(POINTS | {"n": 10**400}), "can be checked up to"),
        (json.dumps(POINTS | {"problem": "min-complete", "n": 2001}), "can be checked up to 2000"),
        (json.dumps(POINTS | {"points": [[0, 0]] * 10_001}), "10,001 points are more than the limit"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_point_set_is_named(rl, text, cause):
    assert cause in rl("grid", "verify", save("p.json", text), code=2).stderr


@pytest.mark.parametrize("header", ["a,b,c,y", "Label,a,b,c", "a,target,b,c"])
def test_a_label_is_known_by_its_name(rl, header):
    rows = [{"a": n & 1, "b": n >> 1 & 1, "c": n >> 2} for n in range(8)]
    lines = [",".join(str(row.get(name, row["a"] ^ row["c"])) for name in header.split(",")) for row in rows]
    result = rl("parity", "solve", "--data", save("d.csv", "\n".join([header, *lines])), "--k", 2, "--json")
    assert (result["secret"], result["names"]) == ([0, 2], ["a", "c"])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (IDEA.encode("utf-16"), "save it as UTF-8"),
        (IDEA.replace("\n", "\r").encode(), "CR alone"),
        (f"{IDEA}```\n".encode(), "line 6: no ``` closes this block"),
    ],
)
def test_a_catalogue_that_cannot_be_read_is_left_alone(rl, content, cause):
    Path("IDEAS_CATALOG.md").write_bytes(content)
    assert cause in rl("idea", "add", "x", "--family", "f", "--hypothesis", "h", code=2).stderr
    rl("toy", "p")
    assert Path("IDEAS_CATALOG.md").read_bytes() == content


def test_a_note_is_not_appended_in_another_encoding(rl):
    content = Path(save("HANDOFF.md", IDEA, "utf-16")).read_bytes()
    assert "save it as UTF-8" in rl("handoff", "--note", "mine", code=2).stderr
    assert Path("HANDOFF.md").read_bytes() == content


def test_ideas_as_people_write_them(rl):
    hidden = "<!--\n### shelved\n- Family: c\n-->\n````\n```\n### quoted\n- Family: d\n````\n"
    save("IDEAS_CATALOG.md", f"{IDEA}\n**no heading**\n- Family: b\n{hidden}### Cafe\u0301\nFamily: e\nStatus: `Open`")
    assert "line 8: first has a second Family" in rl("idea", "list").stderr
    ranked = rl("idea", "next", "--json")
    assert {idea["idea"]: idea["family"] for idea in ranked} == {"first": "a", "caf\xe9": "e"}
    for typo in [("--status", "adpoted"), ("--study", "gird"), ("--family", "?", "--note", "n")]:
        rl("idea", "set", "first", *typo, code=2)
    assert rl("idea", "set", "first", "--status", "Adopted", "--json")["status"] == "adopted"


@pytest.mark.parametrize("command", ["solve toy", "merge toy", "cycles decompose 3", "grid search no-isosceles 4"])
def test_a_bad_output_is_refused_before_any_work(workspace, rl, command):
    create_workspace(workspace.root)
    notes = Path("HANDOFF.md").read_bytes()
    causes = dict.fromkeys(["HANDOFF.md", "workspace.yaml", "puzzles/toy/test.csv"], "name a file outside")
    causes |= {"CLAUDE.md/below/x.csv": "cannot be written", ".claude": ".claude"}
    if hasattr(os, "mkfifo"):
        os.mkfifo("pipe")
        causes["pipe"] = "is a device or a pipe"
    for out, cause in causes.items():
        assert cause in rl(*command.split(), "--out", out, code=2).stderr
    assert not list_runs(workspace) and Path("HANDOFF.md").read_bytes() == notes


def test_a_submission_is_not_replaced_by_an_empty_one(rl):
    before = write_paths(Path("mine.csv"), SHORTEST).read_text()
    assert "was not written" in rl("merge", "toy", "--out", "mine.csv", code=1).stderr
    assert Path("mine.csv").read_text() == before


def test_a_missing_output_folder_is_made_and_a_file_in_the_way_is_named(rl):
    rl("merge", "toy", write_paths(Path("in.csv"), SHORTEST), "--out", "new/folder/out.csv")
    assert Path("new/folder/out.csv").read_text() == Path("in.csv").read_text()
    assert rl("report", "--out", "in.csv/r.html", code=2).stderr.startswith("error: in.csv: ")


@pytest.mark.parametrize(
    "command",
    [
        "verify toy {}",
        "puzzle add p --from {}",
        "solve toy --ids @{}",
        "solve toy --model {}",
        "toy p --config {}",
        "runs --workspace {}",
        "grid verify {}",
        "grid search no-isosceles 4 --from {}",
        "cycles verify {}",
        "parity solve --k 1 --data {}",
    ],
)
def test_the_wrong_kind_of_file_is_named_in_one_line(rl, command):
    Path("folder.d").mkdir()
    Path("picture.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")
    for name in ["folder.d", "absent.txt", "picture.png", save("prose.txt", "Dear all,\nhere it is.\n")]:
        (line,) = rl(*command.format(name).split(), code=2).stderr.splitlines()
        assert line.startswith("error: ") and name in line and "Errno" not in line


def test_a_zip_that_is_cut_short_or_unpacks_too_large(rl, tmp_path, monkeypatch):
    with zipfile.ZipFile("toy.zip", "w", zipfile.ZIP_BZIP2) as archive:
        archive.write(tmp_path / "toy" / "puzzle_info.json", "puzzle_info.json")
        archive.writestr("test.csv", f'initial_state_id,initial_state\n0,"{STATES[0]}"' + "\n" * 2000)
    Path("cut.zip").write_bytes(Path("toy.zip").read_bytes()[:-30])
    assert "not a zip file" in rl("puzzle", "add", "p", "--from", "cut.zip", code=2).stderr
    monkeypatch.setattr(tables, "MAX_BYTES", 1000)
    opened, open_member = [], zipfile.ZipFile.open
    monkeypatch.setattr(zipfile.ZipFile, "open", lambda self, name: opened.append(name) or open_member(self, name))
    assert "toy.zip/test.csv: larger than the limit" in rl("puzzle", "add", "p", "--from", "toy.zip", code=2).stderr
    assert "test.csv" not in opened


@pytest.mark.parametrize("damage", [{"shards": []}, {"target": {}}, {"created": 5}, {"shards": [{"state": "x"}]}])
def test_a_damaged_job_is_named_and_skipped(workspace, rl, damage):
    shard = {"steps": [], "seconds_left": 1, "queued_since": 0, "state": "done", "attempts": []}
    texts = dict.fromkeys(["created", "command", "code"], "")
    job = {"format": 1, **texts, "target": {"name": "local"}, "bundles": {}, "requirements": [], "estimate": {}}
    (folder := workspace.root / "launches" / "1").mkdir(parents=True)
    save(folder / "job.json", json.dumps(job | {"shards": [shard]}), "utf-8-sig")
    assert rl("handoff", "--json")["unseen_jobs"] == ["1"]
    save(folder / "job.json", json.dumps(job | {"shards": [shard]} | damage))
    assert "skipping damaged job 1" in rl("jobs", "status").stderr


def test_running_out_of_memory_is_one_line(rl, monkeypatch):
    monkeypatch.setattr("commands.verify.load_puzzle", lambda *_: bytearray(2**62))
    assert "not enough memory" in rl("verify", "toy", "x.csv", code=2).stderr
