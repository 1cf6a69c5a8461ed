"""The best path held for each state, and how the total came down. Both are read off the records."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pipelines.cayley.submission import format_submission
from pipelines.files import write_text
from state.records import SAMPLE, Standings, read_records
from state.solutions import OWN, Solution
from state.workspace import Workspace


class Tally(NamedTuple):
    """The number of states that have a path, and the sum of those paths' lengths."""

    solved: int
    total: int

    @classmethod
    def of(cls, solutions: Iterable[Solution]) -> "Tally":
        lengths = [solution.length for solution in solutions if solution.length is not None]
        return cls(len(lengths), sum(lengths))


@dataclass(frozen=True)
class Step:
    """What one run did to the best paths held: with community paths, and with our own alone."""

    run: str
    created: str
    before: Tally
    after: Tally
    own_before: Tally
    own_after: Tally


def best_paths(workspace: Workspace, name: str, origin: str | None = None) -> dict[int, Solution]:
    """The shortest verified path of each state that has one, by rising id. `origin="own"` leaves out others' paths.

    The competition's sample, simplified, counts as our own, under the run name `sample`.
    """
    standings = Standings.of(read_records(workspace, name))
    return dict(sorted((standings.own if origin == OWN else standings.best).items()))


def score_history(workspace: Workspace, name: str) -> list[Step]:
    """One step for each run that recorded paths for the puzzle, oldest first, whether or not it gained."""
    standings, steps = Standings(), []
    best = own = Tally(0, 0)
    for source in read_records(workspace, name):
        before, own_before = best, own
        if source.records:
            standings.include(source)
            best, own = Tally.of(standings.best.values()), Tally.of(standings.own.values())
        if source.name != SAMPLE:
            steps.append(Step(source.name, source.created, before, best, own_before, own))
    return steps


def write_submission(path: Path, solutions: Iterable[Solution]) -> None:
    """The file that Kaggle reads. Failed searches have no row."""
    write_text(path, format_submission({each.id: each.path for each in solutions if each.path is not None}))
