"""Submission files: checking one row by row, and writing one."""

from collections.abc import Mapping
from dataclasses import dataclass

from pipelines.cayley.competition import ID_COLUMN, Competition
from pipelines.cayley.verifier import Verifier, path_length
from pipelines.tables import TextFile, format_rows, read_columns, whole_number

SUBMISSION_COLUMNS = (ID_COLUMN, "path")


@dataclass(frozen=True)
class Verdict:
    rows: int
    paths: dict[int, str]
    """The shortest valid path of each id."""
    faults: list[str]
    """One line for each row that Kaggle would not accept: the file, the row and the cause."""
    missing: list[int]
    """Ids of the test set that no row names."""

    @property
    def total(self) -> int:
        return sum(map(path_length, self.paths.values()))

    @property
    def accepted(self) -> bool:
        """Exactly the test set's ids, each once and with a valid path."""
        return not self.objections()

    def objections(self, *, partial: bool = False) -> list[str]:
        """Why the file is not accepted. A partial file need not have every id, but must have one."""
        if not self.rows:
            return ["the file has no rows"]
        if partial or not self.missing:
            return self.faults
        ids = ", ".join(map(str, self.missing[:5])) + (", ..." if self.missing[5:] else "")
        return [f"no row for {len(self.missing):,} of the test set's ids: {ids}", *self.faults]


def check_submission(competition: Competition, file: TextFile) -> Verdict:
    verifier = Verifier(competition)
    rows = read_columns(file, SUBMISSION_COLUMNS)
    paths: dict[int, str] = {}
    first_lines: dict[int, int] = {}
    faults = []
    for line, (id_cell, path) in rows:
        state_id = whole_number(id_cell)
        if state_id is None:
            faults.append(f"{file.name}, line {line}: the id {id_cell[:40]!r} is not a whole number")
            continue
        if cause := verifier.why_invalid(state_id, path):
            if path.startswith("#NAME"):
                cause += "; a spreadsheet took the path for a formula"
            elif line == rows[-1].line and not file.text.endswith(("\n", "\r")):
                cause += "; the file ends inside this line, so it may have been cut short"
        else:
            paths[state_id] = min(paths.get(state_id, path), path, key=path_length)
        if first_lines.setdefault(state_id, line) != line:
            cause = cause or f"the id is on line {first_lines[state_id]} too"
        if cause:
            faults.append(f"{file.name}, line {line} (id {state_id}): {cause}")
    missing = [state_id for state_id in competition.states if state_id not in first_lines]
    return Verdict(len(rows), paths, faults, missing)


def format_submission(paths: Mapping[int, str]) -> str:
    return format_rows([SUBMISSION_COLUMNS, *sorted(paths.items())])
