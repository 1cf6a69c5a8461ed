"""The one reader of users' text files and tables, as a program, a spreadsheet or pandas saved them."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import webencodings

from pipelines.errors import InputError

MAX_BYTES = 128 * 2**20
MAX_ROWS = 1_000_000
MAX_TITLE_ROWS = 30
MAX_DIGITS = 40
DELIMITERS = ";\t|,"
"""The comma loses a tie, because `1,0;0,0` holds two numbers with decimal commas."""
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)
INDEX_HEADING = re.compile(r"|unnamed:? ?\d+|index", re.IGNORECASE)

csv.field_size_limit(MAX_BYTES)


@dataclass(frozen=True)
class TextFile:
    """A file's text, and the name by which messages call it."""

    name: str
    text: str

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        if not path.exists() or path.is_dir():
            raise InputError(f"{path}: {'this is a folder, not a file' if path.is_dir() else 'no such file'}")
        with path.open("rb") as stream:
            return cls.from_stream(str(path), stream)

    @classmethod
    def from_stream(cls, name: str, stream: IO[bytes]) -> "TextFile":
        content = stream.read(MAX_BYTES + 1)
        check_size(name, len(content))
        text, _ = webencodings.decode(content, "utf-8")
        if "\0" in text[:1000]:
            raise InputError(f"{name}: not a text file; unpack it, or save it as plain text in UTF-8")
        return cls(name, text)

    def json(self) -> Any:
        try:
            return json.loads(self.text, object_pairs_hook=_without_repeated_keys)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        except json.JSONDecodeError as error:
            found = self.text[error.pos : error.pos + 30].partition("\n")[0]
            cause = f"{error.msg.removesuffix(' at')} at {found!r}" if found else "the file is empty or cut short"
            raise InputError(f"{self.name}, line {error.lineno}: not JSON: {cause}") from error
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.name}: not JSON: {error}") from error


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: larger than the limit of {MAX_BYTES >> 20} MB")


class Row(NamedTuple):
    line: int
    """Counted from 1, as an editor does."""
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """Every row has as many cells as the header, where there is one, and as every other row."""

    header: list[str] | None
    rows: list[Row]


def read_columns(file: TextFile, columns: Sequence[str]) -> list[Row]:
    """The named columns, in that order. Other columns, blank rows and whatever is above the header are left out."""
    found = _find_header(file, columns)
    if not found:
        first_line = file.text.lstrip()[:60].partition("\n")[0].strip()
        instead = f"it begins {first_line!r}" if first_line else "the file is empty"
        raise InputError(f"{file.name}: no header with the columns {' and '.join(columns)}; {instead}")
    header, rows = found
    headings = [_heading(cell) for cell in header.cells]
    for column in columns:
        if headings.count(_heading(column)) > 1:
            raise InputError(f"{file.name}, line {header.line}: two columns are called {column}")
    places = [headings.index(_heading(column)) for column in columns]
    # Files joined end to end repeat their header.
    fitted = [_fit(file, row, len(headings)) for row in rows if row.cells != header.cells]
    if places == list(range(len(headings))):
        return fitted
    return [Row(line, [cells[place] for place in places]) for line, cells in fitted]


def has_columns(file: TextFile, columns: Sequence[str]) -> bool:
    return _find_header(file, columns) is not None


def read_table(file: TextFile) -> Table:
    """A table of numbers whose columns are not known in advance, with or without a header.

    A title, blank rows, empty columns at either side and the index columns that pandas writes are left out.
    """
    delimiter = max(DELIMITERS + " ", key=lambda delimiter: _numbers_per_row(file, delimiter))
    rows = list(_rows(file, delimiter))
    filled = [sum(map(bool, row.cells)) for row in rows[: 2 * MAX_TITLE_ROWS + 1]]
    start = next((place for place, row in enumerate(rows[: len(filled)]) if _is_data(row, max(filled))), None)
    if start is None:
        raise InputError(f"{file.name}: no rows of numbers")
    has_header = start > 0 and filled[start - 1] >= max(2, filled[start] - 1)
    rows = rows[start - has_header :]
    width = max(place for place, cell in enumerate(rows[0].cells) if cell) + 1
    rows = [_fit(file, row, width) for row in rows]
    first = 0
    while first < width - 1 and (
        INDEX_HEADING.fullmatch(rows[0].cells[first]) if has_header else not any(row.cells[first] for row in rows)
    ):
        first += 1
    rows = [Row(line, cells[first:]) for line, cells in rows] if first else rows
    return Table(rows[0].cells, rows[1:]) if has_header else Table(None, rows)


def whole_number(cell: str) -> int | None:
    """The value of `7`, `7.0`, `7,0` or `7.0e+00`; None for anything else, and for `7.000`, which could be 7000."""
    if cell.isdecimal() and len(cell) <= MAX_DIGITS:
        return int(cell)
    if not NUMBER.fullmatch(cell):
        return None
    value = float(cell.replace("−", "-").replace(",", "."))
    return int(value) if value.is_integer() and abs(value) < 2**53 and not cell.endswith((".000", ",000")) else None


def format_rows(rows: Iterable[Sequence[object]]) -> str:
    """Clean CSV text. None becomes an empty cell."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON readers keep the last of two values with one name, silently."""
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"{key!r} appears twice")
    return dict(pairs)


def _rows(file: TextFile, delimiter: str) -> Iterator[Row]:
    if (file.text.count("\n") or file.text.count("\r")) > MAX_ROWS + 1:
        raise InputError(f"{file.name}: longer than the limit of {MAX_ROWS:,} rows")
    # StringIO would copy the text at four bytes a character.
    lines = io.TextIOWrapper(io.BytesIO(file.text.encode()), encoding="utf-8")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    unpaired_quote = file.text.count('"') % 2
    for cells in reader:
        if unpaired_quote and (swallowed := sum(cell.rstrip().count("\n") for cell in cells)):
            raise InputError(f"{file.name}, line {reader.line_num - swallowed}: a quote is opened and never closed")
        stripped = list(map(str.strip, cells))
        if any(stripped):
            yield Row(reader.line_num, stripped)


def _find_header(file: TextFile, columns: Sequence[str]) -> tuple[Row, Iterator[Row]] | None:
    """The first row that names all the columns, under any delimiter, and the rows below it."""
    wanted = set(map(_heading, columns))
    for delimiter in DELIMITERS:
        rows = _rows(file, delimiter)
        for row in islice(rows, MAX_TITLE_ROWS + 1):
            # `,id` is no heading `id`, but two cells under another delimiter.
            if wanted <= {_heading(cell) for cell in row.cells if not set(cell) & set(DELIMITERS)}:
                return row, rows
    return None


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _fit(file: TextFile, row: Row, width: int) -> Row:
    """Spreadsheets add and drop empty cells at the end of a row."""
    if len(row.cells) == width:
        return row
    if any(row.cells[width:]):
        cause = f"{len(row.cells)} cells in a table of {width} columns; a value with commas in it needs quotes"
        raise InputError(f"{file.name}, line {row.line}: {cause}")
    return Row(row.line, (row.cells + [""] * width)[:width])


def _count_numbers(row: Row) -> int:
    return sum(bool(NUMBER.fullmatch(cell)) for cell in row.cells)


def _numbers_per_row(file: TextFile, delimiter: str) -> int:
    return max(map(_count_numbers, islice(_rows(file, delimiter), 2 * MAX_TITLE_ROWS + 1)), default=0)


def _is_data(row: Row, width: int) -> bool:
    """Mostly numbers, so that a first row with a typing error is reported instead of passing for a header."""
    numbers = [cell for cell in row.cells if NUMBER.fullmatch(cell)]
    numbered_columns = len(numbers) > 2 and numbers == [str(column) for column in range(len(numbers))]
    return 2 * len(numbers) > width and not numbered_columns
