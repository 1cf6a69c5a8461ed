"""Where samples come from: a seed, or a user's table."""

from dataclasses import dataclass

import numpy as np

from pipelines.errors import InputError
from pipelines.machine import require_memory
from pipelines.parity.evidence import samples_needed
from pipelines.parity.samples import Samples, pack
from pipelines.tables import Table, TextFile, read_table, whole_number

LABEL_NAMES = ("label", "target", "parity")
USUAL_SAMPLES = 500
HELD_OUT = 1000
SPARE_ROWS = 20
"""Elimination wants this many more samples than inputs, and fewer held-out samples than this say little."""


@dataclass(frozen=True)
class Problem:
    training: Samples
    held_out: Samples
    k: int
    noise: float | None
    """None when it is not known."""
    planted: tuple[int, ...] | None = None
    """The secret of a generated problem. No method sees it."""
    names: list[str] | None = None


def generate(n: int, k: int, noise: float = 0.0, size: int | None = None, seed: int = 0) -> Problem:
    _check_k(k, n)
    size = size or max(USUAL_SAMPLES, n + 64, samples_needed(n, k, noise))
    require_memory(n * (size + HELD_OUT) // 8 + 10 * size, f"{size:,} samples of {n:,} inputs")
    secret = sorted(np.random.RandomState(seed).choice(n, k, replace=False).tolist())  # as the original experiment does
    rng = np.random.default_rng(seed)

    def samples(count: int) -> Samples:
        flips = pack(rng.random(count) < noise)
        inputs = rng.integers(2**64, size=(n, len(flips)), dtype=np.uint64)
        inputs &= pack(np.ones(count, bool))
        return Samples(inputs, np.bitwise_xor.reduce(inputs[secret], axis=0) ^ flips, count)

    return Problem(samples(size), samples(HELD_OUT), k, noise, tuple(secret))


def read_problem(file: TextFile, k: int, noise: float | None = None, seed: int = 0) -> Problem:
    """A table of ±1 or 0/1 columns, the label last. Up to a fifth of the rows are held out, if they can be spared."""
    table = _with_label_last(read_table(file))
    bits = _bits(file.name, table)
    size, n = len(bits), bits.shape[1] - 1
    if n < 1:
        raise InputError(f"{file.name}: one column only; the inputs come first and the label last")
    _check_k(k, n)
    if bits[:, -1].min() == bits[:, -1].max():
        raise InputError(f"{file.name}: the label, which is the last column, is the same in every row")
    # If equal inputs always have equal labels, a copy of a row is no new evidence. Otherwise it is a new draw of noise.
    _, distinct = np.unique(np.packbits(bits, axis=1), axis=0, return_index=True)
    if len(np.unique(np.packbits(bits[distinct, :-1], axis=1), axis=0)) == len(distinct):
        bits, size = bits[np.sort(distinct)], len(distinct)
    bits = np.random.default_rng(seed).permutation(bits)
    held = min(size // 5, HELD_OUT, size - n - SPARE_ROWS)
    held = held if held >= SPARE_ROWS else 0
    training, held_out = (Samples.of(part[:, :-1], part[:, -1]) for part in (bits[held:], bits[:held]))
    return Problem(training, held_out, k, noise, names=table.header and table.header[:-1])


def _with_label_last(table: Table) -> Table:
    """A column that is called the label is the label, wherever it stands."""
    places = [place for place, name in enumerate(table.header or []) if name.lower() in LABEL_NAMES]
    if not table.header or len(places) != 1 or places[0] == len(table.header) - 1:
        return table

    def moved(cells: list[str]) -> list[str]:
        return [*cells[: places[0]], *cells[places[0] + 1 :], cells[places[0]]]

    return Table(moved(table.header), [row._replace(cells=moved(row.cells)) for row in table.rows])


def _check_k(k: int, n: int) -> None:
    if not 1 <= k <= n:
        raise InputError(f"k is {k}; it must be from 1 to the number of inputs, {n}")


def _bits(name: str, table: Table) -> np.ndarray:
    """bool [rows, columns]: true for −1 in a ±1 column, and for 1 in a 0/1 column."""
    codes = {cell: whole_number(cell) for cell in set().union(*(row.cells for row in table.rows))}
    codes = {cell: code if code in (-1, 0, 1) else 2 for cell, code in codes.items()}
    values = np.array([np.fromiter(map(codes.get, row.cells), np.int8) for row in table.rows])
    if (values == 2).any():
        row, column = np.argwhere(values == 2)[0]
        line, cells = table.rows[row]
        found = repr(cells[column][:40]) if cells[column] else "an empty cell"
        raise InputError(f"{name}, line {line}, {_column(table, column)}: {found} is not -1, 0 or 1")
    signed, binary = (values == -1).any(axis=0), (values == 0).any(axis=0)
    if (signed & binary).any():
        column = int(np.argmax(signed & binary))
        minus, zero = (table.rows[np.argmax(values[:, column] == value)].line for value in (-1, 0))
        raise InputError(f"{name}, {_column(table, column)}: -1 on line {minus} and 0 on line {zero}; use ±1 or 0/1")
    return np.where(binary, values == 1, values == -1)


def _column(table: Table, column: int) -> str:
    return f"column {column}" + (f" ({table.header[column][:40]})" if table.header else "")
