"""Follows the docs as a newcomer would, with toy puzzles under the real names and tiny budgets."""

import dataclasses
import importlib.util
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

from commands.parsing import parse
from commands.running import Request
from pipelines.cayley import settings as cayley
from pipelines.cayley.polish.settings import PolishSettings
from pipelines.cycles import settings as cycles
from pipelines.grid import settings as grid
from state.puzzles import add_puzzle, load_puzzle, puzzle_names
from state.runs import list_runs
from state.workspace import Workspace
from tests.toy_competition import SHORTEST, STATES, padded, write_competition, write_paths

SHELLS = ("", "sh", "bash", "console")
OTHER_PROGRAMS = ("python3 -m venv", ". .venv/bin/activate", "pip install", "pytest", "gcloud")
SLUG = "cayleypy-ihes-cube"
IDS = [0, 1, 2, 3, 4, 900, 919, 1002]
"""Enough for the ranges that the docs name."""
TINY = {
    cayley.TrainSettings: {"steps": 2, "budget": 1.0, "batch": 64},
    cayley.SolveSettings: {"width": 256, "devices": None, "ball": 120_000},
    cayley.CampaignSettings: {"budget": 0.2},
    PolishSettings: {"budget": 0.1},
    grid.SearchSettings: {"budget": 0.1},
    grid.AblationSettings: {"budget": 1.0, "iterations": 1},
    cycles.TrainSettings: {"episodes": 2},
    cycles.StudySettings: {"sizes": (3,), "seeds": 1, "trial_budget": 0.05},
}
RUN_NAME = re.compile(r"RUN|[a-z]+-[0-9a-f]{6}")


class Block(NamedTuple):
    language: str
    text: str
    is_figure: bool
    """The commands behind figures take minutes, or a GPU."""


def blocks(page):
    found, section = [], ""
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    for place, token in enumerate(tokens):
        if token.type == "heading_open" and token.tag == "h2":
            section = tokens[place + 1].content
        elif token.type in ("fence", "code_block"):
            found.append(Block(token.info, token.content, section == "Figures" or page.stem == "benchmarks"))
    return found


def inline_code(page):
    tokens = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [child.content for token in tokens for child in token.children or [] if child.type == "code_inline"]


def commands(block):
    """The words of each command. Where lines have a prompt, or the block has no language, the rest is output."""
    lines = block.text.replace("\\\n", " ").splitlines()
    if any(line.startswith("$ ") for line in lines):
        lines = [line[2:] for line in lines if line.startswith("$ ")]
    elif not block.language:
        lines = [line for line in lines if line.startswith(("rl ", "python "))]
    steps = [re.sub(r"^(\w+=\S+ )*(\.venv/bin/)?", "", step) for line in lines for step in line.split(" && ")]
    return [words for step in steps if (words := shlex.split(step, comments=True))]


def shrink_runs(monkeypatch):
    """A command is parsed and checked as typed, and then does little work."""
    initialise = Request.__init__

    def with_tiny_settings(request, workspace, settings, *rest, **named):
        tiny = TINY.get(type(settings), {})
        initialise(request, workspace, dataclasses.replace(settings, **tiny), *rest, **named)

    monkeypatch.setattr(Request, "__init__", with_tiny_settings)
    monkeypatch.setattr("commands.demo.CUBES", 1)


class Newcomer:
    def __init__(self, rl, home):
        self.rl, self.downloads = rl, home / "Downloads"
        states, paths = ({id: table[id % 4] for id in IDS} for table in (STATES, SHORTEST))
        self.toy = write_competition(home / "toy", states=states, sample={id: padded(id % 4, 1) for id in IDS})
        write_paths(self.downloads / "public.csv", paths)
        self.archive = Path(shutil.make_archive(self.downloads / SLUG, "zip", self.toy))
        (self.downloads / "hard.txt").write_text("900\n919\n")
        rows = [[number >> place & 1 for place in range(6)] for number in range(64)]
        lines = [",".join(map(str, [*row, sum(row[:3]) % 2])) + "\n" for row in rows]
        (self.downloads / "samples.csv").write_text("".join(lines))

    def follow(self, words, *, run=True):
        program, line = words[0], shlex.join(words)
        if program == "rl":
            self._rl(words[1:]) if run else parse(words[1:])
        elif program == "cd":
            os.chdir(Path(words[1]).expanduser())
        elif program == "torchrun":
            module = words.index("-m") + 1
            assert importlib.util.find_spec(words[module]), line
            parse(words[module + 1 :])
        elif words[:2] == ["python", "-m"]:
            assert importlib.util.find_spec(words[2]), line
        else:
            assert line.startswith(OTHER_PROGRAMS), f"nothing checks {line}"

    def need_puzzle(self, name):
        if name not in puzzle_names(workspace := Workspace.open()):
            add_puzzle(workspace, name, self.toy, SLUG)
        return load_puzzle(workspace, name)

    def _rl(self, words):
        shutil.copytree(self.downloads, ".", dirs_exist_ok=True)
        words = [str(Path(word).expanduser()) if word.startswith("~") else word for word in words]
        inner = words[words.index("--") + 1 :] if "--" in words else []
        steps = [step.split("\0") for step in "\0".join(inner).split("\0&&\0") if step]
        for parsed in map(parse, [words, *steps]):
            if puzzle := parsed.context.params.get("puzzle"):
                self.need_puzzle(puzzle)
        kind, words = parse(words).kind, self._with_runs(words)
        if kind == "jobs launch":
            self.rl("jobs", "launch", "--dry-run", *words[2:])
        elif kind == "ablate":
            self.rl(*words[: words.index("--")], "--seeds", 1, "--", *inner)
        elif kind == "doctor":
            assert "missing" in self.rl(*words, code=1).stdout
        elif kind == "jobs watch":
            assert "has no jobs" in self.rl(*words, code=2).stderr
        elif kind == "cycles train":
            self.rl(*words, code=(0, 1))  # two episodes seldom find a cycle
        else:
            self.rl(*words)

    def _with_runs(self, words):
        """The runs that an example names stand for the latest ones."""
        ids = [run.id for run in list_runs(Workspace.open()) if run.kind != "compare"]
        return [ids.pop() if RUN_NAME.fullmatch(word) else word for word in reversed(words)][::-1]
