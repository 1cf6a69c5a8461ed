"""The Markdown files, which `rl` and a person both write. Whatever happens, the person's text is kept."""

import codecs
import re
import warnings
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import BaseFileLock, FileLock

from pipelines.errors import InputError
from state.rewriting import rewrite
from state.workspace import Workspace

HANDOFF, EXPERIMENTS, CATALOG = "HANDOFF.md", "EXPERIMENTS.md", "IDEAS_CATALOG.md"
TEMPLATES = Path(__file__).parent / "templates"
MARKER = re.compile(r"^\ufeff?[ \t]*<!--[ \t]*rl:(begin|end)\b(.*?)-->[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
STAMP = re.compile(r"format (\d+) sum (\w+)")
FORMAT = 1
LOCK_SECONDS = 60


@dataclass(frozen=True)
class Marked:
    """A file cut at its markers."""

    above: str
    generated: str
    below: str
    checksum: str | None

    @classmethod
    def parse(cls, content: str, name: str) -> "Marked":
        markers = list(MARKER.finditer(content))
        if [marker[1] for marker in markers] != ["begin", "end"]:
            lines = [f"rl:{found[1]} on line {content.count(chr(10), 0, found.start()) + 1}" for found in markers]
            raise InputError(
                f"{name} is left alone: it needs one line <!-- rl:begin --> and, below it, one line <!-- rl:end -->, "
                f"but has {', '.join(lines) or 'neither'}"
            )
        begin, end = markers
        stamp = STAMP.search(begin[2])
        if stamp and int(stamp[1]) != FORMAT:
            raise InputError(f"{name} is left alone: this rl writes format {FORMAT}, not {stamp[1]}; upgrade rl")
        above = content[: begin.start()] + "\ufeff" * begin[0].startswith("\ufeff")
        return cls(above, content[begin.end() : end.start()], content[end.end() :], stamp[2] if stamp else None)


@cache
def _lock_at(path: Path) -> BaseFileLock:
    return FileLock(path, timeout=LOCK_SECONDS)


def writing_lock(workspace: Workspace) -> BaseFileLock:
    """Makes `rl` processes take turns at these files. It is re-entrant, and the system frees it if one is killed."""
    return _lock_at(workspace.cache / "markdown.lock")


def read(path: Path) -> str:
    """Bytes that are not UTF-8 survive being read and written back."""
    return _decode(path.read_bytes(), path.name)


def edit(workspace: Workspace, name: str, change: Callable[[str], str]) -> None:
    """Replaces a file's content by `change(content)`."""

    def change_bytes(content: bytes) -> bytes:
        return change(_decode(content, name)).encode("utf-8", "surrogateescape")

    with writing_lock(workspace):
        rewrite((workspace.root / name).resolve(), change_bytes, workspace.cache / "replaced" / name)


def append(workspace: Workspace, name: str, lines: Sequence[str]) -> None:
    edit(workspace, name, lambda content: _extended(content, lines))


def write_generated(workspace: Workspace, name: str, lines: Sequence[str]) -> None:
    """Puts `lines` between the file's markers. What someone typed there is moved out, not lost."""

    def change(content: str) -> str:
        old = Marked.parse(content, name)
        generated = "\n".join(lines).strip("\n")
        block = [f"<!-- rl:begin format {FORMAT} sum {_checksum(generated)} -->", "", generated, "", "<!-- rl:end -->"]
        if old.checksum != _checksum(old.generated):
            known = {"", *map(_words, generated.splitlines())}
            if typed := [line for line in old.generated.splitlines() if _words(line) not in known]:
                warnings.warn(f"{name} was edited between its markers; those lines are now below them", stacklevel=1)
                block += ["", "Moved here from between the markers:", "", *typed]
        return old.above + ("\n".join(block) + "\n").replace("\n", newline_of(content)) + old.below

    edit(workspace, name, change)


def newline_of(content: str) -> str:
    return "\r\n" if "\r\n" in content else "\n"


def _extended(content: str, lines: Sequence[str]) -> str:
    newline = newline_of(content)
    return content + newline * (content[-1:] not in ("", "\n")) + "".join(line + newline for line in lines)


def _decode(content: bytes, name: str) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise InputError(f"{name} is left alone: it is in UTF-16; save it as UTF-8")
    if b"\r" in content and b"\n" not in content:
        raise InputError(f"{name} is left alone: its lines end in CR alone; save it with LF or CRLF")
    return content.decode("utf-8", "surrogateescape")


def _words(markdown: str) -> str:
    """What a formatter or another line ending leaves unchanged."""
    return re.sub(r"[\W_]+", "", markdown)


def _checksum(generated: str) -> str:
    return f"{zlib.crc32(_words(generated).encode()):08x}"
