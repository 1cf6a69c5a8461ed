"""A run's solutions.csv: one line for each search, appended as it ends."""

import warnings
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from pipelines.cayley.competition import Competition
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.submission import SUBMISSION_COLUMNS
from pipelines.cayley.verifier import Verifier, path_length
from pipelines.errors import InputError
from pipelines.tables import TextFile, format_rows, read_columns, whole_number
from state.recorder import Recorder
from state.runs import Run

SOLUTIONS_FILE = "solutions.csv"
COLUMNS = (*SUBMISSION_COLUMNS, "length", "seconds", "origin")
HEADER = ",".join(COLUMNS)
OWN, COMMUNITY = "own", "community"


class Solution(NamedTuple):
    """`path` and `length` are None for a search that failed. A state that is already solved has the path ""."""

    id: int
    path: str | None
    length: int | None
    seconds: float = 0.0
    origin: str = OWN
    run: str = ""


class SolutionWriter:
    def __init__(self, recorder: Recorder, competition: Competition) -> None:
        self.recorder, self.puzzle, self.verifier = recorder, competition.puzzle, Verifier(competition)

    def add(self, id: int, moves: Moves | None, seconds: float, origin: str = OWN) -> Solution:
        """Replays the path, then puts it on disk. None records a search that failed."""
        return self.add_spelled(id, None if moves is None else self.puzzle.spell(moves), seconds, origin)

    def add_spelled(self, id: int, path: str | None, seconds: float, origin: str = OWN) -> Solution:
        if path is not None and (cause := self.verifier.why_invalid(id, path)):
            raise AssertionError(f"refusing to record a path for id {id}: {cause}")
        length = None if path is None else path_length(path)
        solution = Solution(int(id), path, length, round(float(seconds), 4), origin, self.recorder.id)
        line = format_rows([solution[: len(COLUMNS)]]).removesuffix("\n")
        self.recorder.append(SOLUTIONS_FILE, line, header=HEADER)
        return solution


def read_lines(file: TextFile, run: str, run_origin: str = OWN) -> list[Solution]:
    """Every complete line of a solutions.csv, as it stands: nothing is replayed here."""
    complete = file.text[: file.text.rfind("\n") + 1]
    if not complete:
        return []
    solutions = []
    for line, (id_cell, path, length, seconds, origin) in read_columns(TextFile(file.name, complete), COLUMNS):
        state_id = whole_number(id_cell)
        if state_id is None:
            warnings.warn(f"skipping {file.name}, line {line}: {id_cell[:40]!r} is not an id", stacklevel=1)
            continue
        origin = OWN if origin == run_origin == OWN else COMMUNITY
        if path or length:
            solutions.append(Solution(state_id, path, path_length(path), _seconds(seconds), origin, run))
        else:
            solutions.append(Solution(state_id, None, None, _seconds(seconds), origin, run))
    return solutions


def without_beaten(file: TextFile, lengths: Mapping[str, int]) -> TextFile:
    """Blanks the lines whose path is plainly no shorter than `lengths` has for their id, at a tenth of reading's cost.

    Among many runs that is nearly all lines. A file that is not exactly as we write it is left whole.
    """
    header, *lines = file.text.split("\n")
    if header != HEADER or '"' in file.text or "\r" in file.text:
        return file
    kept = [
        ""
        if len(cells := line.split(",")) == len(COLUMNS) and path_length(cells[1].strip()) >= lengths.get(cells[0], inf)
        else line
        for line in lines
    ]
    return TextFile(file.name, "\n".join([header, *kept]) if any(kept) else "")


def run_lines(run: Run) -> list[Solution]:
    """`read_lines` for a run. A damaged file is named and skipped."""
    path = run.folder / SOLUTIONS_FILE
    try:
        return read_lines(TextFile.read(path), run.id, run.record.get("origin", OWN)) if path.exists() else []
    except (InputError, OSError) as error:
        warnings.warn(f"skipping the paths of damaged run {run.id}: {error}", stacklevel=1)
        return []


def read_solutions(run: Run) -> dict[int, Solution]:
    """The run's best line for each id that it tried, failures included, with the seconds of all attempts."""
    best: dict[int, Solution] = {}
    for solution in run_lines(run):
        if held := best.get(solution.id):
            better = solution.length is not None and (held.length is None or solution.length < held.length)
            solution = (solution if better else held)._replace(seconds=held.seconds + solution.seconds)
        best[solution.id] = solution
    return best


def _seconds(cell: str) -> float:
    """A time that was spoiled by hand is no reason to lose the path beside it."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return 0.0
