"""What an agent is told must be true of `rl`."""

import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
from fnmatch import fnmatchcase

import pytest
import yaml

from commands.sweep import Sweep
from state.ideas import read_ideas
from state.provenance import SOURCE_ROOT
from state.puzzles import add_puzzle
from state.scaffold import create_workspace
from state.views.handoff import LOOP
from tests.jobs.conftest import kaggle, scratch  # noqa: F401
from tests.jobs.fakes.kaggle import COMPETITION
from tests.research_record import LENGTHS, install_toy, solve_run
from tests.toy_competition import SHORTEST, write_competition, write_paths

SLASH_COMMANDS = {path.stem: path.read_text("utf-8") for path in (SOURCE_ROOT / ".claude/commands").glob("*.md")}
SETTINGS = json.loads((SOURCE_ROOT / ".claude/settings.json").read_text())
FRONT_MATTER = {"description": str, "argument-hint": str, "disable-model-invocation": bool, "context": str}
ONLY_NAMED = {"rl compare", "rl idea add", "rl ablate", "rl jobs launch"}


def permission(line):
    """Claude Code's rule: deny beats ask beats allow, and a final ` *` matches nothing too."""
    for answer in ("deny", "ask", "allow"):
        patterns = [rule[5:-1] for rule in SETTINGS["permissions"][answer] if rule.startswith("Bash(")]
        if any(fnmatchcase(line, pattern) or line == pattern.removesuffix(" *") for pattern in patterns):
            return answer
    return "ask"


def test_front_matter():
    expected = {"submit", "job-status", "launch", "merge", "experiment", "ideas", "second-opinion", "handoff"}
    assert SLASH_COMMANDS.keys() == expected
    for text in SLASH_COMMANDS.values():
        start, header, body = text.split("---\n", 2)
        fields = yaml.safe_load(header)
        assert not start and fields["description"] and "$ARGUMENTS" in body
        assert all(type(value) is FRONT_MATTER[name] for name, value in fields.items())
        # These run before the agent reads anything, and abort the command unless they are allowed.
        assert all(permission(line) == "allow" and "$" not in line for line in re.findall("!`(.*?)`", body))
    assert (SOURCE_ROOT / "CLAUDE.md").read_text().split() == ["@AGENTS.md"]


def test_local_work_is_allowed_and_the_rest_is_asked():
    assert SETTINGS.keys() == {"$schema", "hooks", "permissions"}
    rules = [rule for kind in SETTINGS["permissions"].values() for rule in kind]
    assert all(re.fullmatch(r"Bash\(rl .+\)|(Edit|Read)\(~?/.+\)", rule) for rule in rules)
    for line in ["rl handoff", "rl solve x", "rl idea next", "rl jobs launch --target local -- train x"]:
        assert permission(line) == "allow"
    for line in [
        "rl submit x",
        "rl idea reopen frames --yes",
        "rl jobs resume",
        "rl jobs launch --target gcp-l4",
        "rl jobs launch --shards 2 --target=auto",
        "rl jobs launch --target local --target gcp-h100",
        "rl jobs launch --target local -- submit x",
        "rl jobs launch --target local -- idea reopen frames --yes",
        "rl jobs launch --target local -- jobs launch",
        "rl jobs launch --target local -- bash -c anything",
        "rl jobs launch --target local -- train x '&&' submit x",
    ]:
        assert permission(line) == "ask", line


@pytest.mark.skipif(sys.platform == "win32", reason="the hook is a POSIX shell line")
def test_the_hook_briefs_a_session_even_if_rl_fails(tmp_path):
    workspace = create_workspace(tmp_path / "a folder")
    (entry,) = SETTINGS["hooks"]["SessionStart"]
    assert {"startup", "compact"} <= set(entry["matcher"].split("|"))
    (hook,) = entry["hooks"]
    assert hook["type"] == "command"

    def start_session():
        path = f"{sysconfig.get_path('scripts')}:{os.defpath}"
        environment = os.environ | {"CLAUDE_PROJECT_DIR": str(workspace.root), "PATH": path}
        return subprocess.run(hook["command"], shell=True, env=environment, capture_output=True, check=True).stdout

    assert start_session().startswith(b"# Handoff\n\n## Best scores")
    (workspace.root / "workspace.yaml").write_text("format: 99")
    assert re.search(b"(?s)upgrade rl.*may be out of date.*wider-beam", start_session())


@pytest.mark.usefixtures("kaggle")
def test_every_rl_line_runs(workspace, rl, tmp_path, monkeypatch):
    install_toy(monkeypatch)
    create_workspace(workspace.root)
    add_puzzle(workspace, "toy", write_competition(tmp_path / "toy"), COMPETITION)
    texts = [(SOURCE_ROOT / "AGENTS.md").read_text("utf-8"), *SLASH_COMMANDS.values(), *LOOP]
    lines = {line for text in texts for line in re.findall("`(rl [^`]*)`", text)}
    words = {
        "BASELINE": solve_run(workspace, LENGTHS),
        "RUN": solve_run(workspace, LENGTHS - 1, width=2),
        "FILE": write_paths(tmp_path / "paths.csv", SHORTEST),
        "NAME=VALUE": "effort=20",
        "IDEA": "wider-beam",
        "PUZZLE": "toy",
        "TARGET": "local",
    }
    monkeypatch.setattr("commands.jobs.start_detached", lambda *_: None)  # the watcher would outlive the test
    steps = ["jobs launch", "jobs watch", "--origin own"]
    ordered = sorted(sorted(lines), key=lambda line: [step not in line for step in steps])
    for number, line in enumerate(ordered):
        arguments = [words.get(word, f"new-{number}" if word == "NAME" else word) for word in shlex.split(line)[1:]]
        if arguments[-1] == "COMMAND":
            arguments[-1:] = ["toy", "p"] if arguments[0] == "ablate" else ["runs"]
        arguments = [argument for argument in arguments if argument != "JOB"]  # which leaves the newest
        if line == "rl jobs resume JOB":
            assert "is done" in rl(*arguments, code=1).stderr
        else:
            rl(*arguments, *["--help"] * (line in ONLY_NAMED))
    assert len(lines) > 25


def test_the_catalogues_commands_are_valid(workspace, rl, monkeypatch):
    """Each would take minutes, so it is stopped once every setting has been checked."""
    create_workspace(workspace.root)
    monkeypatch.setattr(Sweep, "run", lambda *_, **__: sys.exit(7))
    lines = [idea.fields["try"] for idea in read_ideas(workspace).values() if "try" in idea.fields]
    for line in lines:
        rl(*shlex.split(line)[1:], code=7)
    assert lines
