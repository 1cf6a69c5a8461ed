"""Plain columns for the terminal."""

from collections.abc import Iterable, Sequence

from state.markdown import one_line

WIDEST_CELL = 100


def columns(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, *([one_line(cell, WIDEST_CELL) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
