"""Drawings of cycles and of learning curves. The file's suffix chooses the format."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from pipelines.cycles.torus import as_axes, coordinates_along
from pipelines.errors import InputError
from pipelines.pictures import save_figure

LARGEST_DRAWN = 32
STUB = 0.4
"""An arc that wraps round is drawn as a stub leaving one face and a stub entering the opposite one."""


def draw_cycles(path: Path, m: int, cycles: Sequence[str]) -> None:
    """Each cycle in its own cube, coloured from its first step to its last."""
    if path.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise InputError(f"{path}: a picture's name ends in .svg, .png or .pdf")
    if m > LARGEST_DRAWN:
        raise InputError(f"m is {m}; a drawing can be read only up to {LARGEST_DRAWN}")
    figure = Figure(figsize=(4.5 * len(cycles), 4.5))
    for number, cycle in enumerate(cycles):
        tails, bumps = coordinates_along(m, cycle), np.eye(3)[as_axes(cycle)]
        wraps = (tails + bumps == m).any(axis=1)
        leaving = np.stack([tails, tails + bumps * np.where(wraps, STUB, 1)[:, None]], axis=1)
        heads = (tails + bumps)[wraps] % m
        entering = np.stack([heads - STUB * bumps[wraps], heads], axis=1)
        steps = np.concatenate([np.arange(len(cycle)), np.flatnonzero(wraps)])
        arcs = np.concatenate([leaving, entering])
        axes = figure.add_subplot(1, len(cycles), number + 1, projection="3d", title=f"m={m}, cycle {number}")
        axes.add_collection3d(Line3DCollection(arcs, array=steps, cmap="viridis", linewidths=min(2.5, 8 / m)))
        axes.scatter(0, 0, 0, color="crimson")
        ticks = range(0, m, 1 + m // 8)
        axes.set(xlabel="i", ylabel="j", zlabel="k", xticks=ticks, yticks=ticks, zticks=ticks)
        axes.grid(False)
    save_figure(figure, path)


def draw_curves(path: Path, results: Sequence[dict[str, Any]]) -> None:
    """A panel for each size, a colour for each agent, a line for each seed."""
    sizes = list(dict.fromkeys(result["m"] for result in results))
    agents = list(dict.fromkeys(result["agent"] for result in results))
    figure = Figure(figsize=(8, 1 + 2 * len(sizes)), layout="constrained")
    panels = dict(zip(sizes, figure.subplots(len(sizes), squeeze=False, sharex=True)[:, 0], strict=True))
    legend = {}
    for result in results:
        place = agents.index(result["agent"])
        style = {"color": f"C{place - 1}"} if place else {"color": "black", "linestyle": ":"}
        episodes, rates = np.reshape(result["curve"], (-1, 2)).T
        (legend[result["agent"]],) = panels[result["m"]].plot(episodes, rates, linewidth=1, **style)
    for m, panel in panels.items():
        panel.set(title=f"m={m}", xscale="log", ylim=(-0.03, 1.03), ylabel="success, last 100")
    panels[sizes[-1]].set_xlabel("episode")
    figure.legend(legend.values(), legend.keys(), loc="outside right upper", frameon=False)
    save_figure(figure, path)
