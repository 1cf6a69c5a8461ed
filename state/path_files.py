"""Finding paths outside the fold: in submissions and run folders, wherever they lie and whatever they are called."""

import io
import os
import warnings
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pipelines.cayley.competition import Competition
from pipelines.cayley.submission import SUBMISSION_COLUMNS, check_submission
from pipelines.cayley.verifier import Verifier, path_length
from pipelines.errors import InputError
from pipelines.tables import TextFile, has_columns
from state.documents import read_mapping
from state.runs import RECORD_FILE, Run
from state.solutions import COLUMNS, COMMUNITY, OWN, Solution, read_lines

SUFFIXES = (".csv", ".tsv", ".txt")
HEADER_BYTES = 8192


@dataclass(frozen=True)
class PathFile:
    """`solutions` have passed the verifier. `labelled` files say the origin of each path themselves."""

    name: str
    solutions: list[Solution]
    faults: list[str]
    labelled: bool = False
    run_state: str | None = None


def read_path_file(competition: Competition, path: Path, origin: str) -> PathFile:
    """A submission, whose paths get `origin`, or a run's solutions.csv, whose community paths stay so."""
    file = TextFile.read(path)
    if not has_columns(file, COLUMNS):
        verdict = check_submission(competition, file)
        solutions = [Solution(id, path, path_length(path), origin=origin) for id, path in verdict.paths.items()]
        return PathFile(file.name, solutions, verdict.faults)
    run_state = None
    with suppress(InputError, OSError, KeyError):
        origin = origin if read_mapping(path.with_name(RECORD_FILE)).get("origin", OWN) == OWN else COMMUNITY
        run_state = Run.read(path.parent).state
    verifier, solutions, faults = Verifier(competition), [], []
    for solution in read_lines(file, "", origin):
        if solution.path is None:
            continue
        if cause := verifier.why_invalid(solution.id, solution.path):
            faults.append(f"{file.name} (id {solution.id}): {cause}")
        else:
            solutions.append(solution)
    return PathFile(file.name, solutions, faults, labelled=True, run_state=run_state)


def search_folder(competition: Competition, folder: Path, origin: str, skip: Container[Path]) -> Iterator[PathFile]:
    """Every file below `folder` that has a submission's header, outside hidden folders and those in `skip`."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        if Path(parent).resolve() in skip:
            continue
        for path in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            try:
                if path.suffix.lower() in SUFFIXES and path.is_file() and _has_header(path):
                    yield read_path_file(competition, path, origin)
            except (InputError, OSError) as error:
                warnings.warn(f"skipping {error}", stacklevel=1)


def _has_header(path: Path) -> bool:
    """Reads only the beginning, because a folder may hold large tables of other things."""
    with path.open("rb") as stream, suppress(InputError):
        return has_columns(TextFile.from_stream(str(path), io.BytesIO(stream.read(HEADER_BYTES))), SUBMISSION_COLUMNS)
    return False
