"""Making a workspace."""

import os
from pathlib import Path

from pipelines.errors import InputError
from pipelines.files import replacing
from state.provenance import SOURCE_ROOT
from state.shared_files import CATALOG, EXPERIMENTS, HANDOFF, TEMPLATES
from state.views import refresh_views
from state.workspace import SETTINGS_FILE, Workspace

PACKAGED_AGENT_FILES = TEMPLATES / "agent"
"""A wheel carries the repository's own agent files here. A checkout has them at its root."""


def starter_files() -> dict[str, Path]:
    """Each file of a new workspace, and its source. workspace.yaml is last: with it, the folder is a workspace."""
    agent = PACKAGED_AGENT_FILES if PACKAGED_AGENT_FILES.is_dir() else SOURCE_ROOT
    commands = sorted(path.relative_to(agent).as_posix() for path in agent.glob(".claude/commands/*.md"))
    return {
        **{name: agent / name for name in ["AGENTS.md", "CLAUDE.md", ".claude/settings.json", *commands]},
        **{name: TEMPLATES / name for name in [HANDOFF, EXPERIMENTS, CATALOG]},
        ".gitignore": TEMPLATES / "gitignore",
        SETTINGS_FILE: TEMPLATES / SETTINGS_FILE,
    }


def create_workspace(folder: Path) -> Workspace:
    """Adds to `folder` whichever of a workspace's files it lacks. Nothing that a person wrote is changed."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a folder for the workspace")
    for name, source in starter_files().items():
        if not os.path.lexists(folder / name):
            with replacing(folder / name) as scratch:
                scratch.write_bytes(source.read_bytes())
    workspace = Workspace.open(folder)
    refresh_views(workspace)
    return workspace
