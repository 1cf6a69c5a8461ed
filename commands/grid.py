"""`rl grid`: extremal point sets on a square grid."""

import dataclasses
import json
import re
import time
from pathlib import Path
from typing import Annotated, Any

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, say
from commands.running import Request, run_command
from commands.tables import columns
from pipelines.errors import InputError, RefusedError
from pipelines.grid.configuration import Configuration
from pipelines.grid.problem import load_problem, problem_names
from pipelines.grid.request import check_request
from pipelines.grid.settings import LOCAL_SEARCH_SECONDS, VARIANTS, AblationSettings, SearchSettings
from state import grid_results
from state.documents import FORMAT
from state.runs import complete_lines
from state.workspace import Workspace

app = typer.Typer(no_args_is_help=True)

PROBLEM_HELP = f"One of {', '.join(problem_names())}."
ProblemArgument = Annotated[str, typer.Argument(metavar="PROBLEM", help=PROBLEM_HELP)]
SHORTEST_BUDGET = 0.001
ABLATION_FILE = "games.jsonl"


@app.command()
@run_command
def search(
    request: Request[SearchSettings],
    problem: ProblemArgument,
    n: Annotated[str, typer.Argument(metavar="N", help="The grid's side, or several: 40, 40-50 or 40,50,60.")],
    out: Annotated[
        Path | None, typer.Option(help="Write the result here; for several sizes, into this folder.")
    ] = None,
) -> None:
    """Search for the best configuration. Each size is one run."""
    settings, sizes = request.settings, _sizes(problem, n)
    several = len(sizes) > 1
    if out and out.exists() and out.is_dir() != several:
        raise InputError(f"{out}: for {'several sizes, --out is a folder' if several else 'one size, --out is a file'}")
    start = grid_results.find_start(request.workspace, settings.parent, problem, sizes[0]) if settings.parent else None
    check_request(problem, sizes[0], settings.symmetry, start)
    budget = settings.budget
    if request.resumed:
        names = [f"{problem}-{size}" for size in sizes]
        done = names.index(request.resumed.problem) if request.resumed.problem in names else 0
        budget = budget and budget * (1 - done / len(sizes)) - request.resumed.seconds
        sizes = sizes[done:]

    from pipelines.grid.search import compile_kernels

    compile_kernels(load_problem(problem), settings.method)
    began, results = time.monotonic(), []
    for index, size in enumerate(sizes):
        if settings.parent == "best":
            start = grid_results.find_start(request.workspace, "best", problem, size)
        share = None if budget is None else (began + budget - time.monotonic()) / (len(sizes) - index)
        found, result = _search_one(request, problem, size, start, share)
        if out:
            found.write(out / f"{problem}-{size}.json" if several else out)
        if several:
            say(found.describe().partition("\n")[0])
        results.append(result)
        request = dataclasses.replace(request, resumed=None)
    if several:
        request.emit(results, _table(results))
    else:
        how = "found after {found_seconds} s, symmetry {symmetry}\nrun {run}\npicture: {picture}".format_map(result)
        request.emit(result, f"{found.describe()}\n{how}")


def _search_one(
    request: Request[SearchSettings], problem: str, n: int, start: Configuration | None, budget: float | None
) -> tuple[Configuration, dict[str, Any]]:
    from pipelines.grid import search as searching
    from pipelines.grid.pictures import draw_configuration

    settings, resumed, games = request.settings, request.resumed, []
    with request.start(grid_results.KIND, f"{problem}-{n}") as run:
        if settings.parent == "best" and not resumed:
            run.summary["before"] = start.size if start else 0
        if resumed:
            start, games = grid_results.best_of_run(resumed) or start, grid_results.games_of_run(resumed)
            # The same seed would only retrace the first sitting.
            settings = dataclasses.replace(settings, seed=(settings.seed + round(1000 * resumed.seconds)) % 2**32)
            if budget is None and settings.method == "local":
                budget = LOCAL_SEARCH_SECONDS - resumed.seconds
        settings = dataclasses.replace(settings, budget=None if budget is None else max(budget, SHORTEST_BUDGET))
        journal = grid_results.RunJournal(run)
        found = searching.search(problem, n, settings, start, games=games, reporter=run, journal=journal).configuration
        draw_configuration(run.folder / "best.svg", found)
    summary = {key: value for key, value in run.summary.items() if key not in ("score", "goal")}
    return found, {"run": run.id, **found.document(), **summary, "picture": run.folder / "best.svg"}


def _sizes(problem: str, text: str) -> list[int]:
    sizes: set[int] = set()
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:-|\.\.)\s*(\d{1,9})\s*)?", part)
        if not match or int(match[1]) > int(match[2] or match[1]):
            raise InputError(f"{text!r} is not a size; write it like 40, 40-50 or 40,50,60")
        low, high = int(match[1]), int(match[2] or match[1])
        for end in (low, high):
            check_request(problem, end)
        sizes.update(range(low, high + 1))
    return sorted(sizes)


def _table(results: list[dict[str, Any]]) -> str:
    def row(result: dict[str, Any]) -> list[Any]:
        bound, published = result["bound"], result["published"]
        size = f"{result['size']} optimal" if result["optimal"] else result["size"]
        known = f"{published['size']} ({published['source']})" if published else "–"
        return [result["problem"], result["n"], size, bound["size"] if bound else "–", known, result["run"]]

    return columns(["problem", "n", "points", "bound", "best published", "run"], map(row, results))


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(metavar="FILE", help='JSON: {"problem", "n", "points"}, counted from 0.')],
    svg: Annotated[Path | None, typer.Option(help="Draw the points, and any fault, in this file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Check a configuration against the problem's definition, in exact integers."""
    configuration = Configuration.read(file)
    fault = configuration.fault()
    if svg:
        from pipelines.grid.pictures import draw_configuration

        if svg.suffix.lower() != ".svg":
            raise InputError(f"{svg}: the picture's name must end in .svg")
        draw_configuration(svg, configuration, fault)
    result = {"valid": not fault, "problem": configuration.problem, "n": configuration.n, "size": configuration.size}
    if fault:
        emit(result | {"offending": fault.points, "reason": str(fault)}, f"not valid: {fault}", as_json)
        raise typer.Exit(1)
    emit(result | configuration.standing(), f"valid: {configuration.describe()}", as_json)


@app.command()
def best(
    problem: Annotated[str | None, typer.Argument(metavar="[PROBLEM]", help=PROBLEM_HELP)] = None,
    out: Annotated[Path | None, typer.Option(help="Write each configuration into this folder.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the best configuration held for each problem and size."""
    if problem:
        load_problem(problem)
    held = grid_results.best_held(Workspace.open(workspace), problem)
    if out:
        for found, _ in held:
            found.write(out / f"{found.problem}-{found.n}.json")
    results = [{"run": run.id, **found.document(), **found.standing()} for found, run in held]
    emit(results, _table(results) if results else "Nothing yet; `rl grid search` finds some.", as_json)


@app.command()
@run_command
def ablate(
    request: Request[AblationSettings],
    problem: ProblemArgument = "no-three-in-line",
    n: Annotated[int, typer.Argument(metavar="N", help="The grid's side.")] = 16,
) -> None:
    """Play the seven variants of the paper's tree search over seeds, and draw its chart."""
    settings = request.settings
    goal = check_request(problem, n, settings.symmetry).goal

    from pipelines.grid import ablation
    from pipelines.grid.pictures import draw_ablation

    with request.start("grid ablate", f"{problem}-{n}") as run:
        lines = map(json.loads, complete_lines(run.folder / ABLATION_FILE))
        outcomes = [ablation.Outcome(*map(line.get, ablation.Outcome._fields)) for line in lines]
        for outcome in ablation.ablate(problem, n, settings, tuple(outcomes)):
            outcomes.append(outcome)
            run.append(ABLATION_FILE, json.dumps({"format": FORMAT, **outcome._asdict()}))
            run.progress(len(outcomes), settings.seeds * len(settings.variants), outcome.variant)
        if not (rows := ablation.tabulate(outcomes)):
            raise RefusedError("no game ended within the budget; give it more time, or a smaller n")
        draw_ablation(run.folder / "ablation.svg", f"{problem}, n={n}", rows)
        run.summary |= {"variants": rows}
        if rows[-1]["variant"] == VARIANTS[-1]:
            run.summary |= {"score": rows[-1]["size"], "goal": goal}
    cells = [[row["variant"], row["games"], f"{row['size']:.1f}", f"{row['seconds']:.2f}"] for row in rows]
    table, picture = columns(["variant", "games", "points", "seconds"], cells), run.folder / "ablation.svg"
    request.emit({"run": run.id, "variants": rows, "picture": picture}, f"{table}\nrun {run.id}\npicture: {picture}")
