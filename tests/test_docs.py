"""Every example in the docs runs, from the Markdown itself, and every link and option that they name exists."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from commands.main import COMMANDS, load_command
from pipelines.cayley import recipes
from pipelines.cayley.competition import read_competition
from pipelines.cayley.settings import RECIPES
from pipelines.cycles.verifier import find_fault
from state.ideas import read_ideas
from state.scaffold import create_workspace
from state.shared_files import CATALOG
from state.views import VIEWS, refresh_views
from state.workspace import Workspace
from tests.doc_examples import SHELLS, SLUG, Block, Newcomer, blocks, commands, inline_code, shrink_runs
from tests.jobs.conftest import kaggle, scratch  # noqa: F401

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture
def newcomer(rl, workspace, kaggle, monkeypatch):  # noqa: F811
    create_workspace(workspace.root)
    made = Newcomer(rl, Path.home())
    kaggle.archive, kaggle.polls_before_score = made.archive.read_bytes(), 0
    monkeypatch.setattr("tests.jobs.fakes.kaggle.COMPETITION", SLUG)
    monkeypatch.setattr("commands.puzzle.add_builtin", lambda _, name, *__, **___: made.need_puzzle(name))
    shrink_runs(monkeypatch)
    return made


def python_example(name, index):
    return [block.text for block in blocks(ROOT / "docs" / name) if block.language == "python"][index]


@every_page
def test_the_examples_run(page, newcomer, workspace, rl):
    for block in blocks(page):
        if block.language in SHELLS:
            for words in commands(block):
                newcomer.follow(words, run=not block.is_figure)
        elif file := re.match(r"# (\w+\.py)\n", block.text):
            (newcomer.downloads / file[1]).write_text(block.text, encoding="utf-8")
        elif block.language == "python":
            toy = read_competition(newcomer.toy)
            exec(re.sub(r"budget=\d+", "budget=0.1", block.text), {"puzzle": toy.puzzle, "state": toy.states[3]})
        elif block.language == "yaml":
            Path(re.match(r"# (\w+\.yaml)\n", block.text)[1]).write_text(block.text, encoding="utf-8")
            rl("jobs", "targets")  # which checks all of workspace.yaml
        else:
            assert block.language == "markdown", f"nothing checks this block:\n{block.text}"
            Path(CATALOG).write_text(block.text, encoding="utf-8")
            (idea,) = read_ideas(workspace).values()
            newcomer.follow(*commands(Block("sh", idea.fields["try"], is_figure=False)))


@pytest.mark.parametrize("line", ["rl solve ihes --widht 4", "rl solve ihes --ids @absent.txt", "make all"])
def test_a_wrong_example_fails(newcomer, line):
    with pytest.raises((AssertionError, ValueError)):
        newcomer.follow(*commands(Block("console", f"$ {line}\noutput", is_figure=False)))


@every_page
def test_commands_in_the_prose_exist_with_their_options(page):
    for span in inline_code(page):
        words = span.split()
        if words[:2] == ["python", "-m"]:
            module = ROOT.joinpath(*words[2].split("."))
            assert module.is_dir() or module.with_suffix(".py").exists(), span
        if words[:1] != ["rl"] or not re.fullmatch(r"[a-z]+", "".join(words[1:2])):
            continue
        assert words[1] in COMMANDS, span
        command = load_command(words[1])
        if hasattr(command, "commands") and words[2:]:
            command = command.commands[words[2]]
        known = {"--help", *(flag for each in command.params for flag in [*each.opts, *each.secondary_opts])}
        assert set(re.findall(r"--[\w-]+", span.partition(" -- ")[0])) <= known, span


@every_page
def test_links_lead_to_files_and_headings(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_the_example_recipe_trains(newcomer, tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(python_example("training.md", 0), encoding="utf-8")
    monkeypatch.setattr(recipes, "__path__", [*recipes.__path__, str(tmp_path)])
    monkeypatch.setattr("pipelines.cayley.settings.RECIPES", [*RECIPES, "mine"])
    newcomer.follow(["rl", "train", "toy", "--recipe", "mine"])
    assert sys.modules.pop(f"{recipes.__name__}.mine")


@pytest.mark.parametrize("m", [3, 7])
def test_the_printed_rule_is_a_decomposition(m):
    exec(python_example("cycles.md", -1), names := {})
    cycles = ["", "", ""]
    for number in range(3):
        vertex = [0, 0, 0]
        for _ in range(m**3):
            cycles[number] += (axis := names["odd"](*vertex, m)[number])
            vertex[int(axis)] = (vertex[int(axis)] + 1) % m
    assert find_fault(m, cycles) is None


def test_the_repositorys_own_record_regenerates_unchanged(tmp_path):
    shutil.copytree(ROOT / "runs", tmp_path / "runs")
    for name in ("workspace.yaml", *VIEWS):
        shutil.copy(ROOT / name, tmp_path)
    refresh_views(Workspace.open(tmp_path))
    for name in VIEWS:
        assert (tmp_path / name).read_text(encoding="utf-8") == (ROOT / name).read_text(encoding="utf-8")
