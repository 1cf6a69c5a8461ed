"""`rl solve`."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from commands.options import PuzzleArgument
from commands.running import Request, run_command
from commands.searching import Budget, build_solver, choose_models, resumable
from pipelines.cayley.competition import select_ids
from pipelines.cayley.settings import AUTO_WIDTH, DEFAULT_WIDTH, SolveSettings
from state.best_paths import write_submission
from state.models import model_facts
from state.puzzles import load_puzzle
from state.search_log import SearchLog

if TYPE_CHECKING:
    from pipelines.cayley.solver import Solver
    from pipelines.cayley.task import Result

app = typer.Typer()


@app.command()
@run_command
def solve(
    request: Request[SolveSettings],
    puzzle: PuzzleArgument,
    out: Annotated[Path | None, typer.Option(dir_okay=False, help="Write this run's paths, as a submission.")] = None,
) -> None:
    """Find short paths by beam search. Each path is replayed and on disk as soon as it is found."""
    result = run_search(request, puzzle, out)
    request.emit(result, describe(result))
    if result["solved"] < result["of"]:
        raise typer.Exit(1)


def run_search(request: Request[SolveSettings], name: str, out: Path | None) -> dict[str, Any]:
    settings, budget = request.settings, Budget(request)
    competition = load_puzzle(request.workspace, name)
    states = {id: competition.states[id] for id in select_ids(settings.ids, competition)}

    from pipelines.cayley.solver import check_width

    with budget.preparing():
        check_width(competition.puzzle, settings.width or 1, settings)
        sources = choose_models(request, name, competition.puzzle, states.values(), settings.budget)
        solver = build_solver(request, competition.puzzle, sources)
        if not solver.accelerator:  # a model of the user's own keeps the beam on the host
            check_width(competition.puzzle, settings.width or 1)
        solver.warm_up()
    deadline = time.monotonic() + budget.left()
    facts = {"fingerprint": competition.puzzle.fingerprint, "test_set": competition.digest, **model_facts(sources)}
    with request.start("solve", name, **facts) as run:
        log = SearchLog(run, competition, list(states), request.resumed, deadline if _fills_budget(settings) else None)
        try:
            with resumable(solver, run):
                for result in _results(solver, settings, states, log, deadline):
                    log.add(result)
        finally:
            if out and log.solutions:  # or a search that found nothing would wipe an earlier file
                write_submission(out, log.solutions.values())
    return {"run": run.id, **run.summary, "unsolved": [id for id in states if id not in log.lengths]}


def _fills_budget(settings: SolveSettings) -> bool:
    return settings.budget is not None and settings.width is None


def _results(
    solver: "Solver", settings: SolveSettings, states: dict[int, np.ndarray], log: SearchLog, deadline: float
) -> Iterator["Result"]:
    from pipelines.cayley.schedule import fill_budget
    from pipelines.cayley.task import Task

    if _fills_budget(settings):
        return fill_budget(solver, states, log.lengths, log.widths, deadline, settings.max_length)
    width = settings.width or DEFAULT_WIDTH
    if settings.width == AUTO_WIDTH:
        width = solver.filling_width()
        log.run.log(f"Width: {width:,}")
    tasks = [Task(id, state, width, settings.max_length) for id, state in states.items() if id not in log.tried]
    side_by_side = solver.side_by_side(width, len(tasks))
    return solver.solve_all(tasks, side_by_side=side_by_side, deadline=deadline, on_step=log.show_step)


def describe(result: dict[str, Any]) -> str:
    solved, total = result["solved"], result["total"]
    lines = [f"Run {result['run']}: {solved:,} of {result['of']:,} solved in {result['search_seconds']:,.1f} s"]
    if solved:
        lines[0] += f", total {total:,}, mean {total / solved:.2f}"
    if result["classical"]:
        lines.append(f"{result['classical']:,} of the paths come from the classical solver; train longer or widen.")
    if unsolved := result["unsolved"]:
        lines.append(f"Unsolved: {','.join(map(str, unsolved[:20]))}{',…' * (len(unsolved) > 20)}")
    return "\n".join(lines)
