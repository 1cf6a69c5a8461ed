"""The paths that polishing starts from, and which others each may borrow from.

A path that owes anything to a community path is one itself. So where the best path is a community path the state is
polished twice: that one with all the others, and our own best with our own alone.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice

from pipelines.cayley.competition import Competition
from pipelines.cayley.polish.schedule import Held
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.verifier import Verifier
from state.best_paths import best_paths
from state.runs import list_runs
from state.solutions import OWN, Solution, run_lines
from state.workspace import Workspace

MAX_OTHERS = 4
LONGEST_OTHER = 2
"""As a multiple of the best path's length."""


def paths_to_polish(
    workspace: Workspace, name: str, competition: Competition, ids: Sequence[int], *, own_only: bool = False
) -> list[Held]:
    best = [*best_paths(workspace, name, OWN).values()]
    if not own_only:
        best += [solution for solution in best_paths(workspace, name).values() if solution.origin != OWN]
    recorded, wanted, verifier = _recorded_paths(workspace, name), set(ids), Verifier(competition)
    numbers = {move_name: move for move, move_name in enumerate(competition.puzzle.names)}

    def moves(path: str | None) -> Moves:
        return [numbers[move_name] for move_name in path.split(".")] if path else []

    held = []
    for solution in (solution for solution in best if solution.id in wanted):
        valid = (
            path for path in _others(solution, recorded[solution.id]) if not verifier.why_invalid(solution.id, path)
        )
        others = [moves(path) for path in islice(valid, MAX_OTHERS)]
        held.append(Held(solution.id, moves(solution.path), others, solution.origin))
    return held


def _recorded_paths(workspace: Workspace, name: str) -> dict[int, list[Solution]]:
    """Each run's last word on each state: its earlier ones are only drafts of that."""
    recorded = defaultdict(list)
    for run in list_runs(workspace):
        if run.problem == name:
            for solution in {(line.id, line.origin): line for line in run_lines(run) if line.path}.values():
                recorded[solution.id].append(solution)
    return recorded


def _others(best: Solution, recorded: Iterable[Solution]) -> list[str]:
    """The shortest first. None has been replayed."""
    lengths = {other.path or "": other.length or 0 for other in recorded if best.origin != OWN or other.origin == OWN}
    near = [path for path in lengths if path != best.path and lengths[path] <= LONGEST_OTHER * (best.length or 0)]
    return sorted(near, key=lengths.__getitem__)
