import zipfile

import pytest
from hatchling.builders.wheel import WheelBuilder

from state.ideas import read_ideas
from state.provenance import SOURCE_ROOT
from state.scaffold import starter_files
from state.workspace import Workspace


def test_a_new_workspace_is_seeded_and_ready(tmp_path, rl):
    rl("init", tmp_path / "new" / "one")
    workspace = Workspace.open(tmp_path / "new" / "one")
    ideas = read_ideas(workspace).values()
    assert {idea.study for idea in ideas} == {"puzzles", "grid", "cycles", "parity"}
    assert all({"hypothesis", "source", "expected gain", "status"} <= idea.fields.keys() for idea in ideas)
    assert "rl puzzle add" in (workspace.root / "HANDOFF.md").read_text(encoding="utf-8")
    assert rl("handoff", "--workspace", workspace.root).stderr == ""


def test_a_persons_files_are_never_overwritten(tmp_path, rl):
    own = ["CLAUDE.md", "HANDOFF.md", ".gitignore", ".claude/settings.json"]
    (tmp_path / ".claude").mkdir()
    for name in own:
        (tmp_path / name).write_text("mine")
    result = rl("init", tmp_path)
    assert "Add the line @AGENTS.md" in result.stdout and "HANDOFF.md is left alone" in result.stderr
    assert all((tmp_path / name).read_text() == "mine" for name in own)
    assert set(rl("init", tmp_path, "--json")["kept"]) == set(starter_files())
    assert "is a file" in rl("init", tmp_path / "CLAUDE.md", code=2).stderr


@pytest.mark.skipif(not (SOURCE_ROOT / "pyproject.toml").exists(), reason="not run from a checkout")
def test_the_wheel_carries_what_init_needs(tmp_path):
    (wheel,) = WheelBuilder(str(SOURCE_ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        for source in starter_files().values():
            name = source.relative_to(SOURCE_ROOT).as_posix()
            packed = name if name.startswith("state/") else f"state/templates/agent/{name}"
            assert archive.read(packed) == source.read_bytes()
