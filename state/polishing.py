"""The paths that polishing starts from, and which others each may borrow from.

A path that owes anything to a community path is one itself. So where the best path is a community path the state is
polished twice: that one with all the others, and our own best with our own alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from pipelines.cayley.competition import Competition
from pipelines.cayley.polish.schedule import Held
from pipelines.cayley.verifier import Verifier
from state.best_paths import best_paths
from state.runs import list_runs
from state.solutions import OWN, Solution, run_lines
from state.workspace import Workspace

MAX_OTHERS = 4
LONGEST_OTHER = 2
"""As a multiple of the best path's length."""
MAX_LINES = 200_000
"""Others are sought in only this much of the newest runs, so that a long history costs neither time nor memory."""


def paths_to_polish(
    workspace: Workspace, name: str, competition: Competition, ids: Sequence[int], *, own_only: bool = False
) -> list[Held]:
    best = [*best_paths(workspace, name, OWN).values()]
    if not own_only:
        best += [solution for solution in best_paths(workspace, name).values() if solution.origin != OWN]
    recorded, wanted, verifier = _recorded_paths(workspace, name), set(ids), Verifier(competition)
    moves, held = competition.puzzle.parse, []
    for solution in (solution for solution in best if solution.id in wanted):
        valid = (
            path for path in _others(solution, recorded[solution.id]) if not verifier.why_invalid(solution.id, path)
        )
        others = [moves(path) for path in islice(valid, MAX_OTHERS)]
        held.append(Held(solution.id, moves(solution.path or ""), others, solution.origin))
    return held


def _recorded_paths(workspace: Workspace, name: str) -> dict[int, list[Solution]]:
    """Each run's last word on each state: its earlier ones are only drafts of that."""
    recorded, lines_read = defaultdict(list), 0
    for run in reversed(list_runs(workspace)):
        if run.problem == name and lines_read < MAX_LINES:
            lines_read += len(lines := run_lines(run))
            for solution in {(line.id, line.origin): line for line in lines if line.path}.values():
                recorded[solution.id].append(solution)
    return recorded


def _others(best: Solution, recorded: Iterable[Solution]) -> list[str]:
    """The shortest first. None has been replayed."""
    lengths = {other.path or "": other.length or 0 for other in recorded if best.origin != OWN or other.origin == OWN}
    near = [path for path in lengths if path != best.path and lengths[path] <= LONGEST_OTHER * (best.length or 0)]
    return sorted(near, key=lengths.__getitem__)
