"""A competition in Kaggle's layout: a puzzle, and the states to solve."""

import hashlib
import json
import math
import os
import re
from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pipelines.cayley.layout import CompetitionFiles
from pipelines.cayley.puzzle import Puzzle
from pipelines.errors import InputError
from pipelines.tables import TextFile, format_rows, has_columns, read_columns, whole_number

MAX_STICKERS = 10_000
MAX_MOVES = 4_096
ID_COLUMN = "initial_state_id"
TEST_COLUMNS = (ID_COLUMN, "initial_state")

Colours = dict[str, int]
"""A colour as the files write it, and its number in a `Puzzle`."""


@dataclass(frozen=True, eq=False)
class Competition:
    """states: int64 [stickers] for each id, in the test set's order. Colours are numbered from 0 without gaps."""

    puzzle: Puzzle
    states: dict[int, np.ndarray]
    places: dict[int, str] = field(default_factory=dict)
    """The file and line of each state that was read from a file."""

    @cached_property
    def digest(self) -> str:
        """Equal for competitions that accept exactly the same submissions."""
        digest = hashlib.sha256(json.dumps([self.puzzle.fingerprint, self.puzzle.names, list(self.states)]).encode())
        digest.update(np.array(list(self.states.values()), "<i8").tobytes())
        return digest.hexdigest()[:16]

    def refuse_unreachable(self) -> None:
        from pipelines.cayley.group import why_unreachable

        for state_id, state in self.states.items():
            if cause := why_unreachable(self.puzzle, state):
                raise InputError(f"{self.places.get(state_id, f'id {state_id}')}: not reachable: {cause}")

    def puzzle_info(self) -> dict[str, Any]:
        generators = dict(zip(self.puzzle.names, self.puzzle.moves.tolist(), strict=True))
        return {"central_state": self.puzzle.goal.tolist(), "generators": generators}

    def test_csv(self) -> str:
        rows = [(state_id, ",".join(map(str, state.tolist()))) for state_id, state in self.states.items()]
        return format_rows([TEST_COLUMNS, *rows])


def read_competition(source: Path) -> Competition:
    """From a folder or a zip. `Competition.refuse_unreachable` is the one check left to make."""
    return parse_competition(CompetitionFiles.read(source))


def parse_competition(files: CompetitionFiles) -> Competition:
    info = files.info.json()
    try:
        puzzle, colours = _parse_puzzle(info)
    except InputError as error:
        raise InputError(f"{files.info.name}: {error}") from error
    counts = np.bincount(puzzle.goal)
    states: dict[int, np.ndarray] = {}
    places: dict[int, str] = {}
    for line, (id_cell, state_cell) in read_columns(files.test, TEST_COLUMNS):
        place, state_id = f"{files.test.name}, line {line}", whole_number(id_cell)
        if state_id is None or state_id < 0:
            raise InputError(f"{place}: the id {id_cell[:40]!r} is not a whole number from 0 up")
        if state_id in states:
            raise InputError(f"{place}: id {state_id} appears twice")
        places[state_id] = f"{place} (id {state_id})"
        try:
            states[state_id] = _parse_state(state_cell, colours, counts)
        except InputError as error:
            raise InputError(f"{places[state_id]}: {error}") from error
    if not states:
        raise InputError(f"{files.test.name}: no states below the header")
    return Competition(puzzle, states, places)


def select_ids(spec: str | None, competition: Competition) -> list[int]:
    """The ids in `0-99,150` or in `@FILE`, once each and in that order. None selects all."""
    if spec is None:
        return list(competition.states)
    where, text = "--ids", spec
    if spec.startswith("@"):
        file = TextFile.read(Path(os.path.expanduser(spec[1:])))  # noqa: PTH111 (pathlib's raises on an unknown user)
        where, text = file.name, _listed_ids(file)
    known = sorted(competition.states)
    selected: list[int] = []
    for item in re.findall(r"[^\s,;\[\]\"']+", re.sub(r"[ \t]*[-–][ \t]*", "-", text)):
        start, dash, end = item.partition("-")
        low, high = whole_number(start), whole_number(end if dash else start)
        if low is None or high is None or low > high:
            raise InputError(f"{where}: {item[:40]!r} is not an id or a rising range; write ids like 0-99,150")
        ids = known[bisect_left(known, low) : bisect_right(known, high)]
        if not ids or high > known[-1]:
            raise InputError(f"{where}: the test set has no id {high}; its ids run from {known[0]} to {known[-1]}")
        selected += ids
    if not selected:
        raise InputError(f"{where}: no ids")
    return list(dict.fromkeys(selected))


def _listed_ids(file: TextFile) -> str:
    """The id column of a table, or else all of a file but its comments."""
    for column in (ID_COLUMN, "id", "ids"):
        if has_columns(file, [column]):
            cells = [cell for _, (cell,) in read_columns(file, [column])]
            return " ".join(cell if whole_number(cell) is None else str(whole_number(cell)) for cell in cells)
    text = re.sub(r"#[^\r\n]*", "", file.text)
    if re.match(r"\s*[,;\t]0\s", text):
        raise InputError(f"{file.name}: a table from pandas without names; call the column of ids {ID_COLUMN}")
    return text


def _parse_puzzle(info: Any) -> tuple[Puzzle, Colours]:
    goal, generators = (info.get("central_state"), info.get("generators")) if isinstance(info, dict) else (None, None)
    if isinstance(goal, str):
        goal = _split_state(goal)
    if not isinstance(goal, list) or not goal or not all(map(_is_colour, goal)):
        raise InputError("`central_state` must be a list with the colour of each sticker")
    if not isinstance(generators, dict) or not generators:
        raise InputError('`generators` must give each move a name and a permutation, like {"swap": [1, 0, 2]}')
    for count, limit, things in (len(goal), MAX_STICKERS, "stickers"), (len(generators), MAX_MOVES, "moves"):
        if count > limit:
            raise InputError(f"{count:,} {things} are more than the limit of {limit:,}")
    for name, generator in generators.items():
        if not name or "." in name or name != name.strip() or not name.isprintable():
            rule = "a name is printable, with no dot in it and no space at either end"
            raise InputError(f"a submission cannot spell the move {name!r}: {rule}")
        if not isinstance(generator, list) or not set(map(type, generator)) <= {int, float}:
            raise InputError(f"generator {name!r} is not a list of sticker numbers")
    written = [_colour(str(colour).strip()) for colour in goal]
    distinct = list(dict.fromkeys(written))
    if all(whole_number(colour) is not None for colour in distinct):
        distinct.sort(key=int)
    colours = {colour: number for number, colour in enumerate(distinct)}
    return Puzzle.from_generators([colours[colour] for colour in written], generators), colours


def _is_colour(value: object) -> bool:
    return isinstance(value, int | str) or (isinstance(value, float) and math.isfinite(value))


def _colour(written: str) -> str:
    number = whole_number(written)
    return written if number is None else str(number)


def _split_state(text: str) -> list[str]:
    """The stickers of `0,1,2`, `[0, 1, 2]`, `[0 1 2]`, `['red', 'sky blue']`, `A;B;C` or `ABC`."""
    text = text.strip("[]() \n")
    separator = next((separator for separator in ",;" if separator in text), None)
    stickers = [sticker.strip(" \n'\"") for sticker in text.rstrip(",;").split(separator)]
    return list(stickers[0]) if len(stickers) == 1 else stickers


def _parse_state(text: str, colours: Colours, counts: np.ndarray) -> np.ndarray:
    stickers = text.split(",")
    if not colours.keys() >= set(stickers):
        stickers = [sticker if sticker in colours else _colour(sticker) for sticker in _split_state(text)]
    if len(stickers) != counts.sum():
        raise InputError(f"wrong length: the state has {len(stickers)} stickers and the puzzle has {counts.sum()}")
    try:
        state = np.array([colours[sticker] for sticker in stickers], np.int64)
    except KeyError as error:
        raise InputError(f"the colour {error.args[0][:40]!r} is not in the goal") from error
    found = np.bincount(state, minlength=len(counts))
    if (found != counts).any():
        wrong = [
            f"{found[n]} of colour {c} instead of {counts[n]}" for c, n in colours.items() if found[n] != counts[n]
        ]
        raise InputError(f"wrong colour counts: {', '.join(wrong[:4])}")
    return state
