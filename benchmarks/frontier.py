"""Draws docs/frontier.svg from the 3×3×3 runs recorded in this repository, beside published results.

python -m benchmarks.frontier
"""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from state.runs import list_runs
from state.workspace import Workspace

ROOT = Path(__file__).parent.parent
OPTIMAL = 20.637
PUBLISHED = {
    "EfficientCube, T4 GPU": [(10.7, 22.56), (31, 21.97), (126, 21.55), (484, 21.26)],
    "DeepCubeA, GPU": [(76, 21.35)],
    "CayleyPy, H200 GPU": [(6.2, 21.15)],
    "JAxtar, RTX 5090 GPU": [(0.85, 21.01), (1.25, 20.95)],
}


def main() -> None:
    runs = [run.summary for run in list_runs(Workspace.open(ROOT)) if (run.kind, run.problem) == ("solve", "cube3")]
    ours = sorted((run["search_seconds"] / run["solved"], run["total"] / run["solved"]) for run in runs)
    figure = Figure(figsize=(7, 3.4), layout="constrained")
    axes = figure.subplots()
    axes.plot(*zip(*ours, strict=True), "o-", color="black", linewidth=2.5, label="rl, two CPU cores")
    for label, points in PUBLISHED.items():
        axes.plot(*zip(*points, strict=True), "s--", markersize=5, label=label)
    axes.axhline(OPTIMAL, color="grey", linewidth=1, label="optimal")
    axes.set(xscale="log", xlabel="seconds a cube", ylabel="mean length, quarter turns")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    with matplotlib.rc_context({"svg.hashsalt": "rl", "svg.fonttype": "none"}):
        figure.savefig(ROOT / "docs" / "frontier.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
