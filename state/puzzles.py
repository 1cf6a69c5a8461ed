"""The workspace's puzzles, each stored as a clean copy in Kaggle's layout."""

import json
import re
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from pipelines.cayley.builtin import cube3, scrambled
from pipelines.cayley.competition import Competition, parse_competition
from pipelines.cayley.layout import INFO_FILE, SAMPLE_FILE, TEST_FILE, CompetitionFiles
from pipelines.cayley.submission import check_submission, format_submission
from pipelines.errors import InputError
from pipelines.files import write_text
from pipelines.tables import TextFile
from state.documents import FORMAT
from state.workspace import Workspace


def puzzle_names(workspace: Workspace) -> list[str]:
    return sorted(info.parent.name for info in workspace.puzzles.glob(f"[!.]*/{INFO_FILE}"))


def puzzle_folder(workspace: Workspace, name: str) -> Path:
    """The folder of a puzzle that exists."""
    names = puzzle_names(workspace)
    if name not in names:
        advice = f"choose from {', '.join(names)}" if names else "add one with `rl puzzle add`"
        raise InputError(f"there is no puzzle {name!r}; {advice}")
    return workspace.puzzles / name


def load_puzzle(workspace: Workspace, name: str) -> Competition:
    """Checked as at `add_puzzle`, since the stored files may have been edited."""
    folder = puzzle_folder(workspace, name)
    files = CompetitionFiles(TextFile.read(folder / INFO_FILE), TextFile.read(folder / TEST_FILE), None)
    # Kaggle's own files, copied in by hand, have no version.
    if (version := _stored_value(files.info, "format")) not in (None, FORMAT):
        raise InputError(f"{files.info.name}: this rl reads format {FORMAT}, not {version!r}; upgrade rl")
    competition = parse_competition(files)
    _refuse_unreachable(workspace, competition)
    return competition


def kaggle_slug(workspace: Workspace, name: str) -> str | None:
    """The Kaggle competition that the puzzle came from, if one was named."""
    slug = _stored_value(TextFile.read(puzzle_folder(workspace, name) / INFO_FILE), "kaggle_slug")
    return str(slug) if slug else None


def add_puzzle(
    workspace: Workspace, name: str, source: Path, kaggle_slug: str | None = None, *, replace: bool = False
) -> Competition:
    """Checks and stores the competition in a folder or a zip. Adding the same one again is harmless."""
    check_name(name)
    files = CompetitionFiles.read(source)
    competition = parse_competition(files)
    _refuse_unreachable(workspace, competition)
    sample = _valid_sample(competition, files.sample) if files.sample else {}
    _store(workspace, name, competition, sample, kaggle_slug, replace)
    return competition


def add_builtin(workspace: Workspace, name: str, count: int, seed: int, *, replace: bool = False) -> Competition:
    """The 3×3×3 with `count` deep scrambles."""
    check_name(name)
    competition = scrambled(cube3(), count, np.random.default_rng(seed))
    _store(workspace, name, competition, {}, None, replace)
    _reachable_mark(workspace, competition, create=True)
    return competition


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w([\w.-]{0,62}\w)?", name):
        raise InputError(f"{name!r} cannot name a puzzle; use up to 64 letters and digits, with . - _ between them")


def _stored_value(info: TextFile, key: str) -> object:
    """A damaged file gives None here, and its diagnosis when it is parsed as a puzzle."""
    with suppress(InputError, AttributeError):
        return info.json().get(key)
    return None


def _reachable_mark(workspace: Workspace, competition: Competition, *, create: bool = False) -> Path:
    mark = workspace.cache / "reachable" / competition.digest
    if create:
        with suppress(OSError):  # a read-only workspace is checked every time
            write_text(mark, "")
    return mark


def _refuse_unreachable(workspace: Workspace, competition: Competition) -> None:
    """The group theory takes longer than all the rest of loading, so it is done once for each content."""
    if not _reachable_mark(workspace, competition).exists():
        competition.refuse_unreachable()
        _reachable_mark(workspace, competition, create=True)


def _valid_sample(competition: Competition, file: TextFile) -> dict[int, str]:
    """A sample may be a placeholder, which is no reason to refuse the puzzle."""
    try:
        verdict = check_submission(competition, file)
    except InputError as error:
        warnings.warn(f"leaving out the sample: {error}", stacklevel=1)
        return {}
    if verdict.faults:
        count = f"{len(verdict.faults):,} of the sample's {verdict.rows:,} rows"
        warnings.warn(f"leaving out {count}, such as {verdict.faults[0]}", stacklevel=1)
    return verdict.paths


def _store(
    workspace: Workspace, name: str, competition: Competition, sample: dict[int, str], slug: str | None, replace: bool
) -> None:
    folder = workspace.puzzles / name
    if (folder / INFO_FILE).exists():
        if replace:
            (folder / SAMPLE_FILE).unlink(missing_ok=True)
        elif load_puzzle(workspace, name).digest != competition.digest:
            raise InputError(f"another puzzle is called {name!r}; choose a new name, or use --replace")
        slug = slug or kaggle_slug(workspace, name)
    write_text(folder / TEST_FILE, competition.test_csv())
    if sample:
        write_text(folder / SAMPLE_FILE, format_submission(sample))
    # Last, because this file is what makes the folder a puzzle.
    info = {"format": FORMAT, **({"kaggle_slug": slug} if slug else {}), **competition.puzzle_info()}
    write_text(folder / INFO_FILE, json.dumps(info) + "\n")
