"""Replacing a file atomically while an editor or a shell, which takes no lock, may be writing to it.

A write that began before the replacement lands in the old file. So the old file is kept for a while under a second
name, which records what it held, and anything that turns up in it is carried over.
"""

import secrets
import time
import warnings
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

KEPT_SECONDS = 10


def rewrite(path: Path, change: Callable[[bytes], bytes], shelf: Path) -> None:
    """Replaces the content by `change(content)`. Callers take turns; `shelf` holds this file's old versions."""
    shelf.mkdir(parents=True, exist_ok=True)
    for old in sorted(shelf.glob("[0-9]*-*-*")):
        if not _carry_over(old, path):
            rival = old.replace(path.with_stem(f"{path.stem}.conflict-{secrets.token_hex(3)}"))
            warnings.warn(f"{path.name} was saved while rl rewrote it; that version is {rival.name}", stacklevel=1)
    scratch = path.with_name(f".{path.name}.new")
    while (after := change(before := path.read_bytes())) != before:
        scratch.write_bytes(after)
        scratch.chmod(path.stat().st_mode)
        old = shelf / f"{time.time_ns()}-{len(before)}-{zlib.crc32(before)}"
        with suppress(OSError):  # some file systems have no hard links
            old.hardlink_to(path)
        if path.read_bytes() != before:
            old.unlink(missing_ok=True)
            continue
        scratch.replace(path)
        if not old.exists() or _carry_over(old, path):
            return
        old.replace(path)  # saved whole in that very moment: start again from the saved version
    scratch.unlink(missing_ok=True)


def _carry_over(old: Path, path: Path) -> bool:
    """Copies what was appended to the old version. False if it was changed in any other way."""
    if old.samefile(path):  # a writer was killed before it replaced the file
        old.unlink()
        return True
    shelved_ns, size, checksum = map(int, old.name.split("-"))
    content = old.read_bytes()
    if zlib.crc32(content[:size]) != checksum:
        return False
    if content[size:]:
        with path.open("ab") as stream:
            stream.write(content[size:])
        old.rename(old.with_name(f"{shelved_ns}-{len(content)}-{zlib.crc32(content)}"))
    elif time.time_ns() - shelved_ns > KEPT_SECONDS * 1e9:
        old.unlink()
    return True
