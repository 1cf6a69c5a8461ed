"""What the grid searches keep in their run folders, and the best configurations as a fold over them."""

import json
import warnings
from pathlib import Path

from pipelines.errors import InputError
from pipelines.grid.configuration import Configuration
from pipelines.grid.problem import load_problem
from pipelines.grid.request import Found, Journal, Points
from state.documents import FORMAT, read_document, write_document
from state.recorder import Recorder
from state.runs import Run, complete_lines, find_run, list_runs
from state.workspace import Workspace

KIND = "grid search"
POINTS_FILE = "points.jsonl"
GAMES_FILE = "games.json"


class RunJournal(Journal):
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder

    def improved(self, found: Found) -> None:
        run, configuration = self.recorder, found.configuration
        if run.summary.get("size") == configuration.size:
            return  # a resumed run, starting from its own best
        run.append(POINTS_FILE, json.dumps({"format": FORMAT, **configuration.document()}))
        run.metric(size=configuration.size)
        run.summary |= {
            "score": configuration.size,
            "goal": load_problem(configuration.problem).goal,
            **configuration.standing(),
            "symmetry": found.symmetry,
            "found_seconds": round(run.seconds, 2),
        }

    def played(self, games: list[Points]) -> None:
        write_document(self.recorder.folder / GAMES_FILE, {"games": games})


def best_of_run(run: Run) -> Configuration | None:
    """Each line improves on the one before."""
    path = run.folder / POINTS_FILE
    lines = complete_lines(path)
    try:
        return Configuration.from_document(json.loads(lines[-1])) if lines else None
    except ValueError as error:
        raise InputError(f"{path}, line {len(lines)}: {error}") from error


def games_of_run(run: Run) -> list[Points]:
    path = run.folder / GAMES_FILE
    return [[(x, y) for x, y in game] for game in read_document(path)["games"]] if path.exists() else []


def best_held(workspace: Workspace, name: str | None = None) -> list[tuple[Configuration, Run]]:
    """The best valid configuration of each problem and n, in that order. The earliest run wins a tie."""
    best: dict[tuple[str, int], tuple[Configuration, Run]] = {}
    for run in list_runs(workspace):
        if run.kind != KIND or name not in (None, run.problem.rpartition("-")[0]):
            continue
        try:
            if found := best_of_run(run):
                key, merit = (found.problem, found.n), load_problem(found.problem).merit
                if key not in best or merit(found.size) > merit(best[key][0].size):
                    if fault := found.fault():
                        raise InputError(str(fault))
                    best[key] = found, run
        except InputError as error:
            warnings.warn(f"skipping damaged run {run.id}: {error}", stacklevel=1)
    return [best[key] for key in sorted(best)]


def find_start(workspace: Workspace, source: str, name: str, n: int) -> Configuration | None:
    """A file, a run, or for `best` the best held at this n or below, if there is one."""
    if source == "best":
        held = [found for found, _ in best_held(workspace, name) if found.n <= n]
        by_size = load_problem(name).goal == "max"
        return max(held, key=lambda found: (found.size * by_size, found.n), default=None)
    if Path(source).suffix or Path(source).is_file():
        return Configuration.read(Path(source))
    run = find_run(workspace, source)
    if not (found := best_of_run(run)):
        raise InputError(f"run {run.id} holds no grid configuration")
    return found
