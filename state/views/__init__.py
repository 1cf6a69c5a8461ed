"""The research record as people read it. Each view is a function of the stored files alone, never of the clock."""

import warnings

from pipelines.errors import InputError
from pipelines.files import write_text
from state import shared_files
from state.shared_files import CATALOG, EXPERIMENTS, HANDOFF, TEMPLATES
from state.views import catalog, experiments, handoff
from state.views.research import Research
from state.workspace import Workspace

VIEWS = {HANDOFF: handoff.render, EXPERIMENTS: experiments.render, CATALOG: catalog.render}


def refresh_views(workspace: Workspace) -> Research:
    """Brings the three Markdown files up to date, and returns what it read.

    It warns and never raises: the work that it follows is already stored, and must not fail for the sake of a view.
    """
    research = Research(workspace)
    try:
        # Read under the lock too, or a slow writer could put back what a quicker one had just replaced.
        with shared_files.writing_lock(workspace):
            for name in VIEWS:
                _refresh(research, name)
    except OSError as error:
        warnings.warn(f"the Markdown files are not up to date: {error}", stacklevel=1)
    return research


def _refresh(research: Research, name: str) -> None:
    path = research.workspace.root / name
    if not path.exists():
        if name == CATALOG:
            return
        write_text(path, shared_files.read(TEMPLATES / name))
    try:
        shared_files.write_generated(research.workspace, name, VIEWS[name](research))
    except InputError as error:
        warnings.warn(str(error), stacklevel=1)
    except Exception as error:
        warnings.warn(f"{name} is not up to date: {error!r}", stacklevel=1)
