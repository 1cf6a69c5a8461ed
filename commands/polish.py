"""`rl polish`."""

import dataclasses
import time
from typing import TYPE_CHECKING, Any

import typer

from commands.options import PuzzleArgument
from commands.output import say
from commands.running import Request, run_command
from pipelines.cayley.competition import select_ids
from pipelines.cayley.polish.settings import PolishSettings
from pipelines.cayley.puzzle import Puzzle
from pipelines.errors import InputError, RefusedError
from state.best_paths import Tally, best_paths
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
    resolver, facts = _resolver(request, puzzle, competition.puzzle)
    polisher = Polisher(competition.puzzle, settings, resolver)
    if not polisher.accounts:
        raise InputError(f"{puzzle} has pieces that look alike, so inner segments cannot be re-solved; try tails")

    def tally(origin: str | None = OWN if settings.own_only else None) -> Tally:
        return Tally.of(best_paths(workspace, puzzle, origin).values())

    before, own_before = tally().total, tally(OWN).total
    spent = time.monotonic() - started + (request.resumed.seconds if request.resumed else 0)
    with request.start("polish", puzzle, fingerprint=competition.puzzle.fingerprint, **facts) as run:
        writer = SolutionWriter(run, competition)

        def record(held: Held) -> None:
            writer.add(held.id, held.path, held.seconds, held.origin)
            held.seconds = 0

        say("Preparing the tables; the first time for a puzzle takes a while.")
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


def _resolver(request: Request[PolishSettings], name: str, puzzle: Puzzle) -> tuple["Resolver | None", dict[str, Any]]:
    return None, {}
