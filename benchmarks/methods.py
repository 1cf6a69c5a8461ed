"""What each method gains at equal time, by `rl compare`, on fresh scrambles of a puzzle with a shipped model.

python -m benchmarks.methods DATA/ihes WORKSPACE
"""

import json
import tempfile
from pathlib import Path
from typing import Any

import typer

from benchmarks.shell import shell, write_scrambles
from pipelines.cayley.competition import read_competition

SEARCHES = ["--frames none", "--no-pool", "--shortlist 3", "--policy-weight 0"]
REFINEMENTS = ["--recipe visited", "--recipe bellman", "--recipe imitation"]
FROM_NOTHING = ["--recipe value", "--recipe distill --from shipped", "--symmetries 1", "--symmetries 1 --augment"]


def main(data: Path, workspace: Path, states: int = 100, training: str = "25s", solving: str = "8s") -> None:
    name = f"{data.name}-fresh"

    def rl(*words: str) -> dict[str, Any]:
        return json.loads(shell(*words, "--workspace", str(workspace), "--json")[0])

    def solve(options: str = "", model: str = "shipped") -> str:
        return rl("solve", name, "--budget", solving, "--model", model, *options.split())["run"]

    def train_and_solve(options: str = "") -> str:
        return solve(model=rl("train", name, "--budget", training, *options.split())["run"])

    def show(label: str, baseline: str, run: str) -> None:
        result = rl("compare", baseline, run)
        low, high = result["interval"]
        print(
            f"{label:<45}{result['mean_difference']:+.2f} ({low:+.2f} to {high:+.2f}) {result['verdict']}", flush=True
        )

    with tempfile.TemporaryDirectory() as folder:
        source = write_scrambles(read_competition(data).puzzle, states, Path(folder, name))
        rl("puzzle", "add", name, "--from", str(source))
    shipped = solve()
    for options in SEARCHES:
        show(f"solve {options}", shipped, solve(options))
    for options in REFINEMENTS:
        show(f"train --from shipped {options}", shipped, train_and_solve(f"--from shipped {options}"))
    default = train_and_solve()
    for options in FROM_NOTHING:
        show(f"train {options}", default, train_and_solve(options))


if __name__ == "__main__":
    typer.run(main)
