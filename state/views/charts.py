"""The report's charts. Each function draws on the axes that it is given; `svg` makes them and returns the picture."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from pipelines.errors import InputError
from pipelines.pictures import picture
from state import wording
from state.comparisons import Comparison
from state.markdown import one_line
from state.runs import Run, number
from state.views.tracks import Track

STYLE: dict[Any, Any] = {
    "axes.formatter.useoffset": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
}
VERDICT_COLOURS = {"better": "#1a7f37", "worse": "#c62828"}
MOST_POINTS = 400
MOST_LINES = 8

Curve = tuple[list[float], list[float]]


def svg(draw: Callable[..., None], *data: Any) -> bytes:
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(5.2, 3.1), layout="constrained")
        draw(figure.subplots(), *data)
        return picture(figure)


def score_over_time(axes: Axes, track: Track, runs: Sequence[Run]) -> None:
    """While states are missing a total grows with progress, so then the mean length is drawn."""
    start, end = (_time(run) for run in (runs[0], runs[-1]))
    times = [_time(milestone.run) if milestone.run else start for milestone in track.milestones]
    partial = any(each.own_solved != track.states for each in track.milestones)
    best = [each.score / (each.solved or 1) if partial else each.score for each in track.milestones]
    lines = {"best": best}
    if any(each.own not in (None, each.score) for each in track.milestones):
        own = [(each.own or np.nan) / ((each.own_solved or 1) if partial else 1) for each in track.milestones]
        lines = {"own": own, "with community paths": best}
    for style, (label, scores) in zip(["o-", ".--"], lines.items(), strict=False):
        held_until_now = [*times, max(end, times[-1])], [*scores, scores[-1]]
        axes.step(*held_until_now, style, where="post", markevery=slice(len(times)), label=label)
    if len(lines) > 1:
        axes.legend()
    axes.set_xlim(start - (margin := max((end - start) / 20, 3 / 86400)), end + margin)
    locator = AutoDateLocator(minticks=3, maxticks=8)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
    axes.set(xlabel="UTC", ylabel="mean length of the paths held" if partial else one_line(track.label, 40))


def length_against_time(axes: Axes, solves: Sequence[Run]) -> None:
    """Runs on different states have different colours, since their lengths cannot be compared."""
    groups = defaultdict(list)
    for run in reversed(solves):
        groups[run.summary["of"], run.record["settings"].get("ids")].append(run.summary)
    for colour, ((count, ids), summaries) in enumerate(list(groups.items())[:MOST_LINES]):
        seconds = [summary["search_seconds"] / count for summary in summaries]
        lengths = [summary["total"] / summary["solved"] for summary in summaries]
        fills = [f"C{colour}" if summary["solved"] == count else "none" for summary in summaries]
        label = wording.count(count, "state") + (f": {one_line(ids, 20)}" if ids else "")
        axes.scatter(seconds, lengths, facecolors=fills, edgecolors=f"C{colour}", label=label)
    axes.set(xscale="log", xlabel="seconds a state (hollow: some were left unsolved)", ylabel="mean length")
    decades = np.log10(np.divide(*axes.get_xlim()[::-1]))
    axes.xaxis.set_major_locator(LogLocator(subs=(1,) if decades > 3 else (1, 2, 5) if decades > 1 else "all"))
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    axes.figure.legend(loc="outside upper center", ncols=2)  # inside, its markers would pass for runs


def curves(axes: Axes, lines: dict[tuple[str, str], Curve], across: str, metric: str) -> None:
    """Lines are keyed by label and run. Those that share a label, such as the seeds of one method, share a colour."""
    labels = list(dict.fromkeys(label for label, _ in lines))[:MOST_LINES]
    handles = {}
    for (label, _), (steps, values) in lines.items():
        if label in labels:
            every = max(len(steps) // MOST_POINTS, 1)
            style = f"{'.-' if len(steps) < 30 else '-'}C{labels.index(label)}"
            (handles[one_line(label, 40)],) = axes.plot(steps[::-every], values[::-every], style, linewidth=1.2)
    axes.set(xlabel=one_line(across, 40), ylabel=one_line(metric, 40))
    axes.xaxis.set_major_locator(MaxNLocator(6))
    axes.figure.legend(handles.values(), handles, loc="outside upper center", ncols=2)


def lengths_by_state(axes: Axes, series: dict[str, dict[int, int]]) -> None:
    for layer, (label, lengths) in enumerate(series.items()):
        dense = len(lengths) > 2000
        axes.plot(list(lengths), list(lengths.values()), ".", ms=3, label=label, zorder=5 - layer, rasterized=dense)
    axes.set(xlabel="state", ylabel="length")
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    axes.figure.legend(loc="outside upper center", ncols=2, markerscale=3)


def gap_histogram(axes: Axes, gaps: Sequence[int], label: str) -> None:
    axes.hist(gaps, bins=list(np.linspace(-0.5, max(gaps) + 0.5, min(max(gaps) + 1, 60) + 1)), rwidth=0.9)
    axes.set(xlabel=f"moves above the best path held: {label}", ylabel="states")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))


def intervals(axes: Axes, comparisons: Sequence[Comparison]) -> None:
    for row, comparison in enumerate(comparisons):
        colour, scale = VERDICT_COLOURS.get(comparison.verdict, "#666666"), 100 / abs(comparison.first.mean or 1)
        axes.plot(np.multiply(comparison.interval or [], scale), [row, row], color=colour)
        axes.plot((comparison.mean_difference or 0) * scale, row, "o", color=colour, markersize=4)
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_yticks(range(len(comparisons)), [one_line(wording.changed(each.changes), 32) for each in comparisons])
    axes.set(xlabel="difference from the baseline, %", ylim=(-0.6, len(comparisons) - 0.4))


def is_solve(run: Run) -> bool:
    figures = [number(run.summary.get(name)) for name in ("solved", "of", "total", "search_seconds")]
    return all(figure is not None and figure > 0 for figure in figures)


def _time(run: Run) -> float:
    try:
        return float(date2num(datetime.fromisoformat(run.record["created"])))
    except ValueError as error:
        raise InputError(f"run {run.id}: `created` is not a time") from error
