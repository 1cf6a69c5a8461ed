"""SVG drawings of a configuration and of the ablation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pipelines.grid.configuration import Configuration
from pipelines.grid.problem import Fault
from pipelines.pictures import save_figure

FINEST_RULING = 150
TEAL, PURPLE, RED = "#17a2b8", "#8a57c4", "#c62828"


def draw_configuration(path: Path, configuration: Configuration, fault: Fault | None = None) -> None:
    """The points, under the known values; or under the fault, with its cells ringed."""
    n, figure = configuration.n, Figure(figsize=(6, 6.5))
    axes = figure.add_axes((0.08, 0.05, 0.89, 0.89 * 6 / 6.5), xlim=(-1, n), ylim=(-1, n))
    if n <= FINEST_RULING:
        axes.hlines(range(n), 0, n - 1, colors="#dddddd", linewidths=0.4, zorder=0)
        axes.vlines(range(n), 0, n - 1, colors="#dddddd", linewidths=0.4, zorder=0)
    diameter = float(np.clip(300 / n, 2.5, 14))
    axes.plot(*np.reshape(configuration.points, (-1, 2)).T, "o", color="#1f3a5f", markersize=diameter, mew=0)
    if fault:
        axes.plot(*np.transpose(fault.points), "o", color=RED, fillstyle="none", markersize=2 * diameter)
    axes.set_title(f"Not valid: {fault}" if fault else configuration.describe(), fontsize=9, loc="left")
    axes.spines[:].set_visible(False)
    axes.tick_params(labelsize=8, length=0)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([tick for tick in MaxNLocator(integer=True).tick_values(0, n) if tick < n])
    save_figure(figure, path)


def draw_ablation(path: Path, title: str, rows: Sequence[dict[str, Any]]) -> None:
    """Run time as bars and mean size as a line, as in the paper."""
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    times = figure.subplots()
    labels = [row["variant"] if row["variant"] == "baseline" else f"+ {row['variant']}" for row in rows]
    times.bar_label(times.bar(labels, [row["seconds"] for row in rows], color=TEAL, alpha=0.4), fmt="%.2f", color=TEAL)
    times.set(title=title, ylabel="Seconds a game (bars)", ylim=(0, 1.6 * max(row["seconds"] for row in rows) or 1))
    times.tick_params(axis="x", labelsize=8)
    sizes = times.twinx()
    errors = [row["standard_error"] or 0 for row in rows]
    sizes.errorbar(labels, [row["size"] for row in rows], errors, color=PURPLE, marker="o", linewidth=2, capsize=3)
    for label, row in zip(labels, rows, strict=True):
        text = f"{row['size']:.1f}"
        sizes.annotate(text, (label, row["size"]), (0, 8), textcoords="offset points", ha="center", color=PURPLE)
    sizes.set(ylabel="Mean points, ± standard error (line)", ylim=(0, 1.12 * max(row["size"] for row in rows)))
    save_figure(figure, path)
