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

SEARCHES = ["--frames none", "--no-pool", "--shortlist 3", "--policy-weight 0", "--memory 0"]
REFINEMENTS = ["--recipe visited", "--recipe bellman", "--recipe imitation"]
FROM_NOTHING = ["--recipe value", "--recipe distill --from shipped", "--no-pairs", "--symmetries 1 --augment"]
NARROW = "--width 256"


def main(data: Path, workspace: Path, states: int = 100, training: str = "20s", solving: str = "5s") -> None:
    name = f"{data.name}-fresh"

    def rl(*words: str) -> dict[str, Any]:
        return json.loads(shell(*words, "--workspace", str(workspace), "--json")[0])

    def solve(options: str = "", model: str = "shipped") -> str:
        return rl("solve", name, "--budget", solving, "--model", model, *options.split())["run"]

    def train(options: str = "") -> str:
        return rl("train", name, "--budget", training, *options.split())["run"]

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
    show(f"solve {NARROW}, without rescue", solve(NARROW), solve(f"{NARROW} --rescues 0"))
    for options in REFINEMENTS:
        show(f"train --from shipped {options}", shipped, solve(model=train(f"--from shipped {options}")))
    default = solve(model=(tied := train()))
    for options in FROM_NOTHING:
        show(f"train {options}", default, solve(model=train(options)))
    show("an ensemble of two seeds", default, solve(model=f"{tied},{train('--seed 1')}"))
    plain = solve(model=(untied := train("--symmetries 1")))
    show("train --symmetries 1", default, plain)
    show("solve --frames 16, with that model", plain, solve("--frames 16", untied))


if __name__ == "__main__":
    typer.run(main)
