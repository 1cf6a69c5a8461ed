"""Building Markdown in which other people's text stays text."""

import re
import shlex
from collections.abc import Iterable, Sequence

CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
MARKUP = re.compile(r"[\\`*\[\]<|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
"""An underscore between two letters is harmless, and settings are full of them."""


def one_line(value: object, limit: int | None = None) -> str:
    line = CONTROLS.sub("\ufffd", " ".join(str(value).split()))
    return line if limit is None or len(line) <= limit else line[: limit - 1] + "…"


def text(value: object, limit: int | None = None) -> str:
    """`value` as inline Markdown that shows it literally, in a table too."""
    return MARKUP.sub(r"\\\g<0>", one_line(value, limit))


def unescape(markdown: str) -> str:
    return re.sub(r"\\([\\`*\[\]<|~$&_])", r"\1", markdown)


def code(value: object) -> str:
    line = one_line(value)
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}" if "`" in line else f"`{line}`"


def command(arguments: Sequence[str]) -> str:
    """An `rl` command, quoted so that it can be pasted into a shell."""
    return code(shlex.join(["rl", *arguments]))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    """The lines of a table, if it has rows. Cells come from `text` or `code`; a bar ends one even inside code."""
    body = list(rows)
    lines = [header, ["---"] * len(header), *body] if body else []
    return ["| " + " | ".join(re.sub(r"(?<!\\)\|", r"\\|", cell) for cell in line) + " |" for line in lines]


def section(title: str, *blocks: Sequence[str]) -> list[str]:
    """A heading and its paragraphs, or nothing if they are all empty."""
    body = [line for block in blocks if block for line in [*block, ""]]
    return [title, "", *body] if body else []


def bullets(items: Sequence[str], limit: int, more: str) -> list[str]:
    """At most `limit` items. `more` says where to find the rest."""
    rest = [f"and {len(items) - limit:,} more: {more}"] if len(items) > limit else []
    return [f"- {item}" for item in [*items[:limit], *rest]]
