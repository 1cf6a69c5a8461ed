"""`rl campaign`."""

from typing import TYPE_CHECKING

import numpy as np
import typer

from commands.options import PuzzleArgument
from commands.running import Request, run_command
from commands.searching import Budget, build_solver, choose_models, named_models, resumable
from pipelines.cayley.competition import Competition, select_ids
from pipelines.cayley.settings import CampaignSettings
from state.best_paths import Tally, best_paths
from state.models import model_facts
from state.puzzles import load_puzzle
from state.recorder import Recorder
from state.records import SAMPLE
from state.solutions import OWN, SolutionWriter
from state.widths import record_width, searched_widths

if TYPE_CHECKING:
    from pipelines.cayley.polish.schedule import Held
    from pipelines.cayley.task import Result

CLASSICAL_SHARE = 0.05

app = typer.Typer()


@app.command()
@run_command
def campaign(request: Request[CampaignSettings], puzzle: PuzzleArgument) -> None:
    """Train, solve and polish our own paths to the lowest total in a given time. Run it again to go on."""
    workspace, settings = request.workspace, request.settings
    competition = load_puzzle(workspace, puzzle)
    states = {id: competition.states[id] for id in select_ids(settings.ids, competition)}
    facts = {"fingerprint": competition.puzzle.fingerprint, "test_set": competition.digest}
    facts |= model_facts(named_models(request, competition.puzzle))  # a wrong or a changed one is refused at once
    before = Tally.of(best_paths(workspace, puzzle, OWN).values())
    with request.start("campaign", puzzle, **facts) as run:
        try:
            _work(request, puzzle, competition, states, run)
        finally:
            after = Tally.of(best_paths(workspace, puzzle, OWN).values())
            run.summary |= {"before": before.total, "after": after.total, "score": after.total, "goal": "min"}
            run.summary |= {"solved": after.solved, "of": len(competition.states)}
    text = f"Run {run.id}: {after.solved:,} of {len(competition.states):,} solved, total {after.total:,}"
    text += f" (before: {before.solved:,} solved, total {before.total:,})"
    request.emit({"run": run.id, **run.summary}, text)


def _work(
    request: Request[CampaignSettings],
    name: str,
    competition: Competition,
    states: dict[int, np.ndarray],
    run: Recorder,
) -> None:
    from pipelines.cayley.campaign import Campaign
    from pipelines.cayley.polish.polisher import Polisher
    from pipelines.cayley.polish.resolving import beam_resolver
    from pipelines.cayley.polish.settings import PolishSettings
    from state.polishing import paths_to_polish

    workspace, settings, puzzle = request.workspace, request.settings, competition.puzzle
    writer, budget = SolutionWriter(run, competition), Budget(request)
    with budget.preparing():
        _give_first_paths(request, name, competition, states, writer)
        sources = choose_models(request, name, puzzle, states.values(), settings.budget)
        run.amend(**model_facts(sources))
        solver = build_solver(request, puzzle, sources)
        polish_settings = PolishSettings(seed=settings.seed, ball=settings.ball, threads=settings.threads)
        polisher = Polisher(puzzle, polish_settings, beam_resolver(solver, polish_settings.width))
        solver.warm_up()
        polisher.prepare()
    held = {one.id: one for one in paths_to_polish(workspace, name, competition, list(states), own_only=True)}

    def show() -> None:
        run.progress(min(run.seconds, settings.budget), settings.budget, f"total {work.total:,}")

    def on_search(result: "Result") -> None:
        if result.moves is not None:
            writer.add(result.task.id, result.moves, result.seconds)
        record_width(run, result.task.id, result.task.width)
        show()

    def on_gain(gained: "Held") -> None:
        writer.add(gained.id, gained.path, gained.seconds)
        gained.seconds = 0
        run.summary["polished"] = sum(account.saved for account in polisher.accounts.values())
        show()

    widths = searched_widths(workspace, competition, run.record.get("model_hash"))
    work = Campaign(solver, polisher, states, held, widths, on_search, on_gain)
    with resumable(solver, run):
        work.run(budget.left())


def _give_first_paths(
    request: Request[CampaignSettings],
    name: str,
    competition: Competition,
    states: dict[int, np.ndarray],
    writer: SolutionWriter,
) -> None:
    """Classical paths for the states that have none and, while that is quick, for those with only the sample's."""
    from pipelines.cayley.campaign import first_paths

    best = best_paths(request.workspace, name, OWN)
    to_beat = {id: solution.length or 0 for id, solution in best.items() if solution.run == SAMPLE}
    if wanting := {id: state for id, state in states.items() if id not in best or id in to_beat}:
        writer.recorder.log("Giving every state a first path with the classical solver.")
        for found in first_paths(competition.puzzle, wanting, to_beat, CLASSICAL_SHARE * request.settings.budget):
            writer.add(*found)
