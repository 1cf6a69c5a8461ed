"""`rl cycles`."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from commands.options import JsonOption
from commands.output import emit
from commands.running import Request, run_command
from commands.tables import columns
from pipelines.cycles.settings import (
    LARGEST_DECOMPOSED,
    LARGEST_TRAINED,
    DecomposeSettings,
    DiscoverSettings,
    StudySettings,
    TrainSettings,
    check_size,
)
from pipelines.errors import RefusedError
from pipelines.files import write_text
from state import markdown
from state.runs import complete_lines

app = typer.Typer(no_args_is_help=True)

SizeArgument = Annotated[int, typer.Argument(metavar="M", help="The side of the torus, which has m³ vertices.")]
OutOption = Annotated[Path | None, typer.Option(dir_okay=False, help="Also write the cycles to this JSON file.")]
TRIALS_FILE = "trials.jsonl"


@app.command()
@run_command
def train(request: Request[TrainSettings], m: SizeArgument, out: OutOption = None) -> None:
    """Let an agent look for one Hamiltonian cycle."""
    check_size(m, LARGEST_TRAINED)
    from pipelines.cycles import training
    from pipelines.cycles.baselines import fixed_order_successes, make_torus
    from state import cycle_runs

    settings = request.settings
    torus = make_torus(m, settings.removed, settings.seed)
    policy, history = cycle_runs.read_checkpoint(request.resumed)
    if policy is None:
        source = cycle_runs.find_policy(request.workspace, settings.parent) if settings.parent else None
        policy = training.starting_policy(m, settings, source)
    with request.start("cycles train", _problem(f"torus-{m}", settings.removed)) as run:
        checkpoint = partial(cycle_runs.write_checkpoint, run, policy, history)
        try:
            training.train(torus, settings, policy, run, history, checkpoint)
        finally:
            checkpoint()
        result = history.figures() | {"cycle_found": bool(history.cycle), "fixed_orders": fixed_order_successes(torus)}
        run.summary |= result | {"score": result["final_success"], "goal": "max"}
        if history.cycle:
            cycle_runs.write_cycles(run, m, [history.cycle], out)
    during = [
        f"first success    {_episode(result['first_success'])}",
        f"converged        {_episode(result['converged'])}",
        f"overall success  {result['overall_success']:.1%}",
    ]
    lines = [
        f"{settings.agent} on m={m}: {history.episodes:,} episodes in {history.seconds:.2f} s",
        *(during if history.episodes else []),
        f"final success    {result['final_success']:.1%} of {result['final_episodes']} episodes",
        f"baseline         {result['fixed_orders']} of the 6 fixed orders close a cycle, with no learning",
        f"run {run.id}",
    ]
    request.emit({"run": run.id, "m": m, "agent": settings.agent, **result}, "\n".join(lines))
    if not history.cycle:
        raise RefusedError("No cycle was found" + (f", so {out} was not written." if out else "."))


@app.command()
@run_command
def study(request: Request[StudySettings]) -> None:
    """Run every agent on every size over several seeds; print the table and draw the learning curves."""
    from pipelines.cycles import study
    from pipelines.cycles.pictures import draw_curves

    settings = request.settings
    trials = study.trials(settings)
    with request.start("cycles study", _problem("torus", settings.removed)) as run:
        earlier = map(json.loads, complete_lines(run.folder / TRIALS_FILE))
        finished = {study.Trial.of(result): result for result in earlier}
        for result in study.run_study(settings, set(finished)):
            run.append(TRIALS_FILE, json.dumps(result))
            finished[study.Trial.of(result)] = result
            run.progress(len(finished), len(trials), f"{result['agent']} on m={result['m']}")
        results = [finished[trial] for trial in trials]
        rows = study.table(results)
        write_text(run.folder / "table.md", "\n".join(markdown.table(study.COLUMNS, rows)) + "\n")
        draw_curves(run.folder / "curves.svg", results)
        run.summary |= {"trials": len(results), "with_a_cycle": sum(result["cycle_found"] for result in results)}
    text = f"{columns(study.COLUMNS, rows)}\n\nLearning curves: {run.folder / 'curves.svg'}"
    request.emit({"run": run.id, "trials": results}, text)


@app.command()
@run_command
def decompose(request: Request[DecomposeSettings], m: SizeArgument, out: OutOption = None) -> None:
    """Split all the arcs into three Hamiltonian cycles."""
    check_size(m, LARGEST_DECOMPOSED)
    from pipelines.cycles import decomposition
    from state.cycle_runs import write_cycles

    method = request.settings.method
    try:
        with request.start("cycles decompose", f"torus-{m}") as run:
            file = write_cycles(run, m, decomposition.decompose(m, request.settings, run), out)
            run.summary |= {"method": method, "arcs": 3 * m**3}
    except RefusedError as error:
        request.emit({"m": m, "found": False, "impossible": m == 2, "reason": str(error)}, str(error))
        raise typer.Exit(1) from error
    origin = "search (annealing)" if method == "annealing" else f"construction (the {'odd' if m % 2 else 'even'} rule)"
    request.emit(
        {"run": run.id, "m": m, "found": True, "method": method, "file": file},
        f"m={m}: three Hamiltonian cycles use all {3 * m**3:,} arcs, verified. Found by {origin}.\n{file}",
    )


@app.command()
@run_command
def discover(request: Request[DiscoverSettings]) -> None:
    """Solve small m, extract what the solutions share, and print the simplest rules that hold for large m."""
    from pipelines.cycles import discovery

    with request.start("cycles discover", "torus") as run:
        found = discovery.discover(request.settings, run)
        source = found.source()
        write_text(run.folder / "rules.py", source + "\n")
        rules = {
            name: finding and {"source": finding.rule.source(name), "verified": list(finding.sizes), "proved": False}
            for name, finding in found.findings.items()
        }
        run.summary |= {
            f"{name}_verified_to": finding and finding.sizes[-1] for name, finding in found.findings.items()
        }
    request.emit({"run": run.id, "clock": next(iter(found.clocks)), **rules}, source)
    if not any(rules.values()):
        raise typer.Exit(1)


@app.command()
def verify(file: Path, as_json: JsonOption = False) -> None:
    """Check a file of one Hamiltonian cycle, or of up to three that share no arc."""
    from pipelines.cycles.verifier import find_fault

    m, cycles = _read(file)
    fault = find_fault(m, cycles)
    what = ("a Hamiltonian cycle", "two Hamiltonian cycles with no arc in common", "a decomposition of all the arcs")
    verdict = {"m": m, "cycles": len(cycles), "valid": not fault, "decomposition": not fault and len(cycles) == 3}
    text = f"invalid: {fault}" if fault else f"valid: {what[len(cycles) - 1]}, m={m}"
    emit(verdict | {"fault": fault}, text, as_json)
    if fault:
        raise typer.Exit(1)


@app.command()
def draw(
    file: Path,
    out: Annotated[Path | None, typer.Option(help="An .svg, .png or .pdf file; by default FILE as .svg.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Draw the cycles of a file."""
    from pipelines.cycles.pictures import draw_cycles
    from pipelines.cycles.verifier import find_fault

    m, cycles = _read(file)
    if fault := find_fault(m, cycles):
        raise RefusedError(f"invalid: {fault}")
    picture = out or file.with_suffix(".svg")
    draw_cycles(picture, m, cycles)
    emit({"file": picture}, str(picture), as_json)


def _read(file: Path) -> tuple[int, Sequence[str]]:
    from pipelines.cycles.verifier import read_cycles
    from pipelines.tables import TextFile

    return read_cycles(TextFile.read(file))


def _problem(name: str, removed: float) -> str:
    return f"{name}-removed-{removed:g}" if removed else name


def _episode(number: int | None) -> str:
    return f"episode {number:,}" if number else "no"
