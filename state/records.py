"""The fold over run folders. A record is a verified path that beat all the paths of earlier runs.

Records are all that the best paths and their history depend on, and there are few of them, so they are what is
cached. More runs or more lines can only unseat records, never promote a path that was passed over; so only new and
changed runs are read, and everything is read again only when a record has gone from its file.
"""

import json
import os
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pipelines.cayley.competition import Competition
from pipelines.cayley.layout import SAMPLE_FILE
from pipelines.cayley.submission import check_submission
from pipelines.cayley.verifier import Verifier
from pipelines.errors import InputError
from pipelines.files import write_text
from pipelines.tables import TextFile
from state.documents import FORMAT, read_document
from state.puzzles import load_puzzle
from state.runs import RECORD_FILE, run_folders
from state.solutions import OWN, SOLUTIONS_FILE, Solution, read_lines, without_beaten
from state.workspace import Workspace

SAMPLE = "sample"
"""Stands in for a run's id where a path comes from the competition's sample."""


class Source(NamedTuple):
    """A run, or the sample. `stamp` changes whenever its files do."""

    name: str
    stamp: list[int]
    records: list[Solution]
    on_puzzle: bool = False
    created: str = ""
    origin: str = OWN
    warning: str = ""


@dataclass
class Standings:
    """The shortest path of each state among all paths, and among our own. Of two equally short, our own leads."""

    best: dict[int, Solution] = field(default_factory=dict)
    own: dict[int, Solution] = field(default_factory=dict)
    own_lengths: dict[str, int] = field(default_factory=dict)
    """By id as a file spells it."""

    @classmethod
    def of(cls, sources: Iterable[Source]) -> "Standings":
        standings = cls()
        for source in sources:
            standings.include(source)
        return standings

    def include(self, source: Source) -> None:
        for solution in source.records:
            self.offer(solution)

    def would_gain(self, solution: Solution) -> bool:
        held = (self.own if solution.origin == OWN else self.best).get(solution.id)
        return solution.length is not None and (held is None or solution.length < (held.length or 0))

    def offer(self, solution: Solution) -> bool:
        """Keeps a verified solution if it gains, and says whether it did."""
        if not self.would_gain(solution):
            return False
        if solution.origin == OWN:
            self.own[solution.id], self.own_lengths[str(solution.id)] = solution, solution.length or 0
        self.best[solution.id] = min(solution, self.best.get(solution.id, solution), key=lambda s: s.length or 0)
        return True


def read_records(workspace: Workspace, name: str) -> list[Source]:
    """The sample, then every run with paths for the puzzle, oldest first."""
    fold = _Fold(workspace, name, load_puzzle(workspace, name))
    stamps, cached = fold.stamps(), fold.read_cache()
    sources = list(cached.values())
    if stamps != {source.name: source.stamp for source in sources}:
        sources = fold.run(stamps, cached)
        if not _still_hold(cached.values(), sources):
            sources = fold.run(stamps, {})
        fold.write_cache(sources)
    for source in sources:
        if source.warning:
            warnings.warn(source.warning, stacklevel=1)
    return [source for source in sources if source.on_puzzle]


def _still_hold(before: Iterable[Source], after: Iterable[Source]) -> bool:
    """Whether each earlier record is matched, as early and as short, so that what it had beaten is still beaten."""
    standings, later = Standings(), sorted(after, key=_age, reverse=True)
    for source in before:
        while later and _age(later[-1]) <= _age(source):
            standings.include(later.pop())
        if any(map(standings.would_gain, source.records)):
            return False
    return True


def _age(source: Source) -> tuple[str, str]:
    return source.created, source.name


@dataclass(frozen=True)
class _Fold:
    workspace: Workspace
    name: str
    competition: Competition

    @cached_property
    def verifier(self) -> Verifier:
        return Verifier(self.competition)

    @property
    def sample_file(self) -> Path:
        return self.workspace.puzzles / self.name / SAMPLE_FILE

    @property
    def cache_file(self) -> Path:
        return self.workspace.cache / "records" / f"{self.name}.json"

    def stamps(self) -> dict[str, list[int]]:
        """Taken before any file is read, so that a line appended meanwhile makes the cache stale, not wrong."""
        files: dict[str, list[str]] = {SAMPLE: [str(self.sample_file)]}
        for folder in run_folders(self.workspace):
            files[folder.name] = [f"{folder}/{SOLUTIONS_FILE}", f"{folder}/{RECORD_FILE}"]
        stamps = {}
        for name, paths in files.items():
            with suppress(OSError):
                stats = map(os.stat, paths)
                stamps[name] = [part for stat in stats for part in (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)]
        return stamps

    def run(self, stamps: dict[str, list[int]], cached: dict[str, Source]) -> list[Source]:
        sources = [
            cached[name] if name in cached and cached[name].stamp == stamp else self._unread(name, stamp)
            for name, stamp in stamps.items()
        ]
        standings = Standings()
        return [
            source._replace(records=[record for record in source.records if standings.offer(record)])
            if source is cached.get(source.name) or not source.on_puzzle
            else self._read(source, standings)
            for source in sorted(sources, key=_age)
        ]

    def _unread(self, name: str, stamp: list[int]) -> Source:
        if name == SAMPLE:
            return Source(name, stamp, [], on_puzzle=True)
        try:
            facts = read_document(self.workspace.runs / name / RECORD_FILE)
        except (InputError, OSError) as error:
            return Source(name, stamp, [], warning=f"skipping damaged run {name}: {error}")
        on_puzzle = str(facts.get("problem")) == self.name
        return Source(name, stamp, [], on_puzzle, str(facts.get("created", "")), str(facts.get("origin", OWN)))

    def _read(self, source: Source, standings: Standings) -> Source:
        """Replays only the paths that would be records: the others count for nothing, valid or not."""
        try:
            solutions = self._simplified_sample() if source.name == SAMPLE else self._lines(source, standings)
        except (InputError, OSError) as error:
            return source._replace(warning=f"skipping damaged paths: {error}")
        records, faults = [], []
        for solution in filter(standings.would_gain, solutions):
            if cause := self.verifier.why_invalid(solution.id, solution.path or ""):
                faults.append(f"id {solution.id}: {cause}")
            elif standings.offer(solution):
                records.append(solution)
        warning = f"ignoring paths of run {source.name} that fail on {self.name}, such as {faults[0]}" if faults else ""
        return source._replace(records=records, warning=warning)

    def _lines(self, source: Source, standings: Standings) -> list[Solution]:
        file = TextFile.read(self.workspace.runs / source.name / SOLUTIONS_FILE)
        return read_lines(without_beaten(file, standings.own_lengths), source.name, source.origin)

    def _simplified_sample(self) -> list[Solution]:
        from pipelines.cayley.cancellation import cancel

        puzzle = self.competition.puzzle
        solutions = []
        for state_id, path in check_submission(self.competition, TextFile.read(self.sample_file)).paths.items():
            moves = cancel(puzzle, puzzle.parse(path))
            solutions.append(Solution(state_id, puzzle.spell(moves), len(moves), run=SAMPLE))
        return solutions

    def read_cache(self) -> dict[str, Source]:
        with suppress(OSError, ValueError, TypeError, KeyError):
            cache = json.loads(self.cache_file.read_bytes())
            if (cache["format"], cache["digest"]) == (FORMAT, self.competition.digest):
                sources = [Source(*source) for source in cache["sources"]]
                return {s.name: s._replace(records=[Solution(*record) for record in s.records]) for s in sources}
        return {}

    def write_cache(self, sources: list[Source]) -> None:
        cache = {"format": FORMAT, "digest": self.competition.digest, "sources": sources}
        with suppress(OSError):  # a read-only workspace is folded every time
            write_text(self.cache_file, json.dumps(cache))
