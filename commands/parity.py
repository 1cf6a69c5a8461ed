"""`rl parity`."""

import dataclasses
import hashlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from commands.running import Request, run_command
from pipelines.errors import InputError
from pipelines.parity.settings import ParitySettings

if TYPE_CHECKING:
    from pipelines.parity.problems import Problem
    from pipelines.parity.solver import Result

app = typer.Typer(no_args_is_help=True)


@app.callback()
def describe() -> None:
    """Sparse parity."""


@app.command()
@run_command
def solve(
    request: Request[ParitySettings],
    data: Annotated[Path | None, typer.Option(help="A CSV file of ±1 or 0/1 columns, the label last.")] = None,
) -> None:
    """Find the k inputs whose product is the label, in generated samples (--n) or in your own (--data)."""
    from pipelines.parity import solver

    problem, name, facts = _problem(request.settings, data)
    solver.stages(problem, request.settings)  # a refused size leaves no run behind
    with request.start("parity solve", name, **facts) as run:
        result = solver.solve(problem, request.settings, run)
        secret = result.verdict.secret
        figures = dataclasses.asdict(result)
        figures = figures.pop("verdict") | figures | {"secret": secret and list(secret)}
        figures["search_seconds"] = figures.pop("seconds")
        if problem.planted:
            figures["correct"] = secret == problem.planted
        if problem.names and secret:
            figures["names"] = [problem.names[column] for column in secret]
        score = result.held_out_accuracy if problem.held_out.size else result.verdict.training_accuracy
        run.summary |= figures | ({} if score is None else {"score": score, "goal": "max"})
    request.emit({"run": run.id, **figures}, f"{_describe(problem, result)}\nrun {run.id}")
    if not secret:
        raise typer.Exit(1)


def _problem(settings: ParitySettings, data: Path | None) -> tuple["Problem", str, dict[str, Any]]:
    """The problem, its name in the record, and what else identifies it."""
    from pipelines.parity.problems import generate, read_problem
    from pipelines.tables import TextFile

    if settings.k is None:
        raise InputError("--k is missing: the number of inputs in the secret")
    if data is None:
        if settings.n is None:
            raise InputError("give --n to generate samples, or --data FILE.csv")
        problem = generate(settings.n, settings.k, settings.noise or 0.0, settings.samples, settings.seed)
        noise = f"-noise-{settings.noise:g}" if settings.noise else ""
        return problem, f"parity-{settings.n}-{settings.k}{noise}", {}
    if settings.n is not None or settings.samples is not None:
        raise InputError("--n and --samples describe generated samples; with --data they come from the file")
    file = TextFile.read(data)
    problem = read_problem(file, settings.k, settings.noise, settings.seed)
    digest = hashlib.sha256(file.text.encode()).hexdigest()
    return problem, f"parity-{digest[:8]}-{settings.k}", {"data_hash": digest}


def _describe(problem: "Problem", result: "Result") -> str:
    verdict = result.verdict
    rows = {}
    if verdict.secret:
        names = f" ({', '.join(problem.names[column] for column in verdict.secret)})" if problem.names else ""
        rows["secret"] = f"{list(verdict.secret)}{names}{', negated' if verdict.negated else ''}"
        rows["training accuracy"] = f"{verdict.training_accuracy:.1%} of {problem.training.size:,} samples"
    if problem.planted and verdict.secret != problem.planted:
        rows["planted"] = str(list(problem.planted))
    if result.held_out_accuracy is not None:
        rows["held-out accuracy"] = f"{result.held_out_accuracy:.1%} of {problem.held_out.size:,} samples"
    converged = f"converged at {result.converged:,}" if result.converged else "not converged"
    rows |= {
        "method": result.method,
        "episodes": f"{result.episodes:,}, {converged}",
        "time": f"{result.seconds:.4f} s",
        "reads per prediction": f"{result.reads_per_prediction:,}",
        "reuse distance (ARD)": f"{result.reuse_distance:,.0f}",
    }
    lines = [f"{name:<22}{value}" for name, value in rows.items()]
    return "\n".join([verdict.note, *lines] if verdict.note else lines)
