"""Writing files so that a crash leaves the old content or the new, never a part."""

import errno
import os
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from pipelines.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `path` once the block has finished."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except FileExistsError as error:
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), error.filename) from error
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if str(error.filename) == str(scratch):  # a name that the user has never seen
            error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def check_writable(path: Path) -> None:
    """Fails now if `path` could not be written after hours of work. It may be a folder, and may be missing."""
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is a device or a pipe; name a file")
    folders = [path] if path.is_dir() else path.absolute().parents
    nearest = next(folder for folder in folders if os.path.lexists(folder))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"{path} cannot be written: {nearest}: {error.strerror}") from error


def cache_folder() -> Path:
    """Where tables that depend only on a puzzle are kept, for all workspaces. Safe to delete."""
    return Path(os.environ.get("RL_CACHE") or platformdirs.user_cache_dir("research-loop"))
