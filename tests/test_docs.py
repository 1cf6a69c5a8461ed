"""The docs' links lead somewhere, their commands parse, and their Python examples run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from commands.main import load_command
from state.views import VIEWS, refresh_views
from state.workspace import Workspace

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_commands_use_only_options_that_exist():
    text = "\n".join(block for page in PAGES for block in blocks(page, r"\w*"))
    lines = re.findall(r"^(?:\$ )?rl (.*?)(?: -- .*| && .*|\\)?$", text, re.MULTILINE)
    assert len(lines) > 30
    for line in lines:
        name, *words = shlex.split(line, comments=True)
        command = load_command(name)
        if hasattr(command, "commands"):
            command = command.commands[words[0]]
        known = {flag for parameter in command.params for flag in [*parameter.opts, *parameter.secondary_opts]}
        assert name == "ablate" or {word for word in words if word.startswith("--")} <= known, line


def test_the_search_example_solves_a_cube(capsys):
    (example,) = blocks(ROOT / "docs" / "search.md", "python")
    exec(example, {})
    assert 18 <= len(capsys.readouterr().out.split(".")) <= 26


def test_the_repositorys_own_record_regenerates_unchanged(tmp_path):
    shutil.copytree(ROOT / "runs", tmp_path / "runs")
    for name in ("workspace.yaml", *VIEWS):
        shutil.copy(ROOT / name, tmp_path)
    refresh_views(Workspace.open(tmp_path))
    for name in VIEWS:
        assert (tmp_path / name).read_text(encoding="utf-8") == (ROOT / name).read_text(encoding="utf-8")
