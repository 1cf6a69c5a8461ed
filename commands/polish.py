"""`rl polish`."""

import dataclasses
import time
from typing import TYPE_CHECKING

import typer

from commands.options import PuzzleArgument
from commands.running import Request, run_command
from commands.searching import build_solver
from pipelines.cayley.competition import select_ids
from pipelines.cayley.polish.settings import NO_MODEL, SEARCHING_OPERATIONS, PolishSettings
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.settings import SearchSettings
from pipelines.errors import InputError, RefusedError
from state.best_paths import Tally, best_paths
from state.models import ModelSource, default_model, find_models, model_facts
from state.puzzles import load_puzzle
from state.solutions import OWN, SolutionWriter

if TYPE_CHECKING:
    from pipelines.cayley.polish.polisher import Account
    from pipelines.cayley.polish.toolkit import Resolver

app = typer.Typer()


@app.command()
@run_command
def polish(request: Request[PolishSettings], puzzle: PuzzleArgument) -> None:
    """Shorten the best paths held."""
    started = time.monotonic()
    from pipelines.cayley.polish.polisher import Polisher
    from pipelines.cayley.polish.schedule import Held, polish_all
    from state.polishing import paths_to_polish

    workspace, settings = request.workspace, request.settings
    competition = load_puzzle(workspace, puzzle)
    ids = select_ids(settings.ids, competition)
    paths = paths_to_polish(workspace, puzzle, competition, ids, own_only=settings.own_only)
    if not paths:
        raise RefusedError(f"no path is held for these states of {puzzle}; find some with `rl solve {puzzle}`")
    models = _models(request, competition.puzzle)

    def tally(origin: str | None = OWN if settings.own_only else None) -> Tally:
        return Tally.of(best_paths(workspace, puzzle, origin).values())

    before, own_before = tally().total, tally(OWN).total
    spent = time.monotonic() - started + (request.resumed.seconds if request.resumed else 0)
    resolver = _resolver(request, competition.puzzle, models) if models else None
    polisher = Polisher(competition.puzzle, settings, resolver)
    if not polisher.accounts:
        raise InputError(f"{puzzle} has pieces that look alike, so inner segments cannot be re-solved; try tails")
    with request.start("polish", puzzle, fingerprint=competition.puzzle.fingerprint, **model_facts(models)) as run:
        writer = SolutionWriter(run, competition)

        def record(held: Held) -> None:
            writer.add(held.id, held.path, held.seconds, held.origin)
            held.seconds = 0

        run.progress(0, settings.budget, "preparing tables")
        polisher.prepare()
        try:
            polish_all(polisher, paths, settings.budget - spent, record, run)
        finally:
            after, own_after = tally(), tally(OWN).total
            ops = {name: _figures(account) for name, account in polisher.accounts.items()}
            totals = {"before": before, "after": after.total, "own_before": own_before, "own_after": own_after}
            run.summary |= totals | {"score": after.total, "goal": "min", "ops": ops}

    lines = [f"{'operation':<10}{'attempts':>10}{'gains':>8}{'saved':>10}{'seconds':>9}{'saved a minute':>16}"]
    row = "{:<10}{attempts:>10,}{gains:>8,}{saved:>10,}{seconds:>9.1f}{saved_per_minute:>16,.0f}"
    lines += [row.format(name, **figures) for name, figures in ops.items()]
    lines.append(f"{puzzle}: total {before:,} -> {after.total:,} over {after.solved:,} states, in run {run.id}")
    if (own_before, own_after) != (before, after.total):
        lines.append(f"Our own paths alone: {own_before:,} -> {own_after:,}")
    request.emit({"run": run.id, **totals, "ops": ops}, "\n".join(lines))


def _figures(account: "Account") -> dict[str, float]:
    rounded = {"seconds": round(account.seconds, 3), "saved_per_minute": round(account.saved_per_minute, 1)}
    return dataclasses.asdict(account) | rounded


def _models(request: Request[PolishSettings], puzzle: Puzzle) -> list[ModelSource]:
    """Those named, else the best at hand. Polishing never trains one."""
    settings = request.settings
    named = request.resumed.record.get("model", NO_MODEL) if request.resumed else settings.model
    if named == NO_MODEL or not set(SEARCHING_OPERATIONS) & set(settings.ops):
        return []
    if named:
        return find_models(request.workspace, named, puzzle)
    return [source] if (source := default_model(request.workspace, puzzle)) else []


def _resolver(request: Request[PolishSettings], puzzle: Puzzle, models: list[ModelSource]) -> "Resolver":
    from pipelines.cayley.polish.resolving import beam_resolver
    from pipelines.cayley.solver import check_width

    settings = request.settings
    check_width(puzzle, settings.width)
    search = SearchSettings(ball=settings.ball, threads=settings.threads, device=settings.device)
    solver = build_solver(Request(request.workspace, search, request.command), puzzle, models)
    solver.warm_up()
    return beam_resolver(solver, settings.width)
