"""Importing paths from files and folders, as one run."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from pipelines.cayley.competition import Competition
from pipelines.errors import InputError
from pipelines.reporting import SILENT, Reporter
from pipelines.settings import Settings, setting
from state.path_files import PathFile, read_path_file, search_folder
from state.recorder import Recorder
from state.records import Standings, read_records
from state.runs import Run, list_runs
from state.solutions import COMMUNITY, OWN, SOLUTIONS_FILE, Solution, SolutionWriter, run_lines
from state.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class MergeSettings(Settings):
    origin: Literal["own", "community"] = setting(OWN, "Who found the paths: use community for other people's.")


class FileReport(NamedTuple):
    file: str
    valid: int
    refused: int
    first_fault: str | None
    run_state: str | None


@dataclass
class Import:
    """The shortest valid path of each state and origin in some files, not yet recorded."""

    paths: dict[tuple[int, str], Solution] = field(default_factory=dict)
    reports: list[FileReport] = field(default_factory=list)
    kept_community: int = 0
    """How many paths were offered as our own and are known to be other people's."""
    is_new: bool = False

    @property
    def digest(self) -> str:
        content = sorted((solution.id, solution.origin, solution.path) for solution in self.paths.values())
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:16]

    def take(self, file: PathFile, known_community: set[tuple[int, str | None]]) -> None:
        fault = file.faults[0] if file.faults else None
        self.reports.append(FileReport(file.name, len(file.solutions), len(file.faults), fault, file.run_state))
        for solution in file.solutions:
            if solution.origin == OWN and (solution.id, solution.path) in known_community:
                solution = solution._replace(origin=COMMUNITY)
                self.kept_community += 1
            key = solution.id, solution.origin
            self.paths[key] = min(self.paths.get(key, solution), solution, key=lambda each: each.length or 0)

    def record(self, recorder: Recorder, competition: Competition) -> None:
        writer = SolutionWriter(recorder, competition)
        lengths: dict[int, int] = {}
        for (state_id, origin), solution in sorted(self.paths.items()):
            length = writer.add_spelled(state_id, solution.path, solution.seconds, origin).length or 0
            lengths[state_id] = min(length, lengths.get(state_id, length))
        total = sum(lengths.values())
        recorder.summary |= {"score": total, "goal": "min", "total": total}
        recorder.summary |= {"solved": len(lengths), "of": len(competition.states)}


def gather(
    workspace: Workspace,
    name: str,
    competition: Competition,
    sources: Sequence[Path],
    origin: str,
    reporter: Reporter = SILENT,
) -> Import:
    """Reads and replays everything, and writes nothing.

    A gain is always new. So is a named file that was never imported, so that `rl compare` can be given any file.
    """
    found = Import()
    if not sources:
        return found
    runs = [run for run in list_runs(workspace) if run.problem == name]
    community, standings = set(_community_paths(runs)), Standings.of(read_records(workspace, name))
    in_fold = {folder.resolve() for folder in [workspace.puzzles / name, *(run.folder for run in runs)]}
    submissions: list[PathFile] = []
    for done, source in enumerate(sources):
        for file in _files(competition, source, origin, in_fold):
            reporter.progress(done, len(sources), file.name)
            if file.labelled:
                community |= {(each.id, each.path) for each in file.solutions if each.origin == COMMUNITY}
                found.take(file, known_community=set())
            else:
                submissions.append(file)
    # Submissions come last: another workspace's holds the community paths that its run folders have just named.
    community -= {(solution.id, solution.path) for solution in standings.own.values()}
    for file in submissions:
        found.take(file, community)
    imported = {run.record.get("imported") for run in runs if run.state == "done"}
    is_new_file = not any(source.is_dir() for source in sources) and found.digest not in imported
    found.is_new = is_new_file or any(map(standings.would_gain, found.paths.values()))
    return found


def _files(competition: Competition, source: Path, origin: str, skip: set[Path]) -> Iterator[PathFile]:
    if source.is_dir():
        yield from search_folder(competition, source, origin, skip)
        return
    file = read_path_file(competition, source, origin)
    if not file.solutions:
        cause = f"is it for another puzzle? {file.faults[0]}" if file.faults else "it has no rows"
        raise InputError(f"no path in {source} is valid; {cause}")
    yield file


def _community_paths(runs: list[Run]) -> Iterator[tuple[int, str | None]]:
    """A submission has no column for origins, so one that we wrote would otherwise come back as all our own."""
    for run in runs:
        path = run.folder / SOLUTIONS_FILE
        if path.is_file() and (run.record.get("origin", OWN) != OWN or COMMUNITY.encode() in path.read_bytes()):
            yield from ((each.id, each.path) for each in run_lines(run) if each.origin == COMMUNITY)
