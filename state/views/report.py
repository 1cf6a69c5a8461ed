"""The research record as one HTML page that needs no other file and runs no script."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import jinja2

from pipelines.reporting import SILENT, Reporter
from state import wording
from state.best_paths import best_paths
from state.conditions import changes, conditions, is_seed
from state.runs import Run, number, short_id
from state.shared_files import TEMPLATES
from state.solutions import OWN, Solution, read_solutions
from state.views import charts
from state.views.research import Problem, Research

PROBLEMS_DRAWN = 25
RUNS_WITH_CURVES = 12
METRICS_DRAWN = 6
PICTURES = 4
INTERVALS = 15
LARGEST_PICTURE_BYTES = 2**21
AXES = ("step", "episode", "seconds")


class Picture(NamedTuple):
    caption: str
    svg: bytes

    @property
    def address(self) -> str:
        """As an image, unlike inline, an SVG file from elsewhere can run nothing and fetch nothing."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()


def render(research: Research, only: list[str] | None = None, reporter: Reporter = SILENT) -> str:
    problems = [problem for problem in research.problems if not only or problem.name in only]
    drawn = problems if only else problems[:PROBLEMS_DRAWN]
    sections: list[tuple[Problem, list[Picture]]] = []
    for problem in drawn:
        reporter.progress(len(sections), len(drawn), problem.name)
        sections.append((problem, list(_pictures(research, problem))))
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    page = templates.get_template("report.html")
    return page.render(research=research, problems=problems, sections=sections, words=wording, short_id=short_id)


def _pictures(research: Research, problem: Problem) -> Iterator[Picture]:
    for track in problem.tracks[:PICTURES] if problem.runs else []:
        if len(track.milestones) > 1 or track.states:
            yield Picture("Score over time", charts.svg(charts.score_over_time, track, problem.runs))
    if solves := list(filter(charts.is_solve, problem.runs)):
        yield Picture("Length against search time", charts.svg(charts.length_against_time, solves))
    if any(track.states for track in problem.tracks):
        yield from _gaps(research, problem.name, solves)
    measured = [each for each in problem.comparisons if each.interval and each.first.mean]
    if len(measured) > 1:
        yield Picture("Comparisons, newest on top", charts.svg(charts.intervals, measured[-INTERVALS:]))
    yield from _curves(research, problem.runs)
    yield from _drawings(problem.runs)


def _gaps(research: Research, puzzle: str, solves: list[Run]) -> Iterator[Picture]:
    """Against the best held: our own paths where others' are better, and otherwise the latest solve."""

    def lengths(solutions: dict[int, Solution]) -> dict[int, int]:
        return {id: solution.length for id, solution in solutions.items() if solution.length is not None}

    best = lengths(best_paths(research.workspace, puzzle))
    label, ours = "our own", lengths(best_paths(research.workspace, puzzle, OWN))
    if ours == best:
        label, ours = (short_id(solves[-1].id), lengths(read_solutions(solves[-1]))) if solves else ("", {})
    series = {"best held": best} | ({label: ours} if ours else {})
    yield Picture("Length of each state's path", charts.svg(charts.lengths_by_state, series))
    gaps = {id: length - best[id] for id, length in ours.items() if length >= best.get(id, length + 1)}
    if widest := [str(id) for id in sorted(gaps, key=lambda id: -gaps[id])[:5] if gaps[id]]:
        caption = f"Per-state gaps: {sum(gaps.values()):,} moves in all, the most on states {', '.join(widest)}"
        yield Picture(caption, charts.svg(charts.gap_histogram, list(gaps.values()), label))


def _curves(research: Research, runs: list[Run]) -> Iterator[Picture]:
    """A chart for each metric of each kind of run, with a line for each run and each text label that it logged."""
    logged: dict[str, list[tuple[Run, list[dict[str, Any]]]]] = defaultdict(list)
    for run in reversed(runs):
        if len(logged[run.kind]) < RUNS_WITH_CURVES and (points := run.metrics()):
            logged[run.kind].append((run, points))
    found: dict[tuple[str, str, str], dict] = defaultdict(lambda: defaultdict(lambda: ([], [])))
    for kind, latest in logged.items():
        for (run, points), name in zip(latest, _names(research, [run for run, _ in latest]), strict=True):
            for point in points:
                figures = {key: figure for key, value in point.items() if (figure := number(value)) is not None}
                across = next((key for key in AXES if key in figures), "")
                label = " ".join([name, *(value for value in point.values() if isinstance(value, str))])
                for metric in (key for key in figures if across and key not in AXES):
                    steps, values = found[kind, metric, across][label, run.id]
                    steps.append(figures[across])
                    values.append(figures[metric])
    curved = [item for item in found.items() if any(len(steps) > 1 for steps, _ in item[1].values())]
    for (kind, metric, across), lines in curved[:METRICS_DRAWN]:
        yield Picture(f"{kind.capitalize()}: {metric}", charts.svg(charts.curves, lines, across, metric))


def _names(research: Research, runs: list[Run]) -> list[str]:
    """Each run is called by the settings that tell it from the others, or by its id where those are none or many."""
    telling = dict.fromkeys(name for run in runs for name in changes(runs[0], run, research.by_id))
    names = [name for name in telling if not is_seed(name) and name.removeprefix("model.") != "code"]
    if not 0 < len(names) <= 2:
        return [short_id(run.id) for run in runs]
    found = [conditions(run, research.by_id) for run in runs]
    return [", ".join(f"{name} {wording.figure(values.get(name))}" for name in names) for values in found]


def _drawings(runs: list[Run]) -> Iterator[Picture]:
    """The best run's own pictures, then the latest runs'."""
    scored = [run for run in runs if run.score is not None]
    best = sorted(scored, key=lambda run: (run.score or 0) * (-1 if run.summary.get("goal") == "max" else 1))[:1]
    shown = 0
    for run in [*best, *(run for run in reversed(runs) if run not in best)]:
        for path in sorted(run.folder.glob("[!.]*.svg")):
            if shown == PICTURES:
                return
            if not path.is_symlink() and path.stat().st_size <= LARGEST_PICTURE_BYTES:
                shown += 1
                yield Picture(f"{path.name} of {short_id(run.id)}: {wording.result(run)}", path.read_bytes())
