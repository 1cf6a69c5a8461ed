"""The default commands on five puzzles of cayleypy's library that nothing here was tuned on.

python -m benchmarks.untuned [--states 20] [--training 20s]
"""

import json
import tempfile
from pathlib import Path

import typer
from cayleypy import CayleyGraphDef, PermutationGroups, Puzzles, load_dataset

from benchmarks.shell import shell, write_scrambles
from pipelines.cayley.puzzle import Puzzle


def diameter(dataset: str, key: str) -> int | None:
    layers = load_dataset(dataset).get(key)
    return len(layers) - 1 if layers else None


def library() -> dict[str, tuple[CayleyGraphDef, int | None]]:
    return {
        "pancake-20": (PermutationGroups.pancake(20), diameter("pancake_cayley_growth", "20")),
        "lrx-14": (PermutationGroups.lrx(14), diameter("lrx_cayley_growth", "14")),
        "globe-3-4": (Puzzles.globe_puzzle(3, 4), diameter("globes_growth", "3,4")),
        "cube-222": (Puzzles.rubik_cube(2, "QTM"), diameter("puzzles_growth", "cube_222_qtm")),
        "transpositions-25": (PermutationGroups.all_transpositions(25), 24),
    }


def main(states: int = 20, training: str = "20s") -> None:
    with tempfile.TemporaryDirectory() as folder:
        shell("init", folder)
        for name, (graph, longest) in library().items():
            generators = {f"m{m}": move for m, move in enumerate(graph.generators_permutations)}
            puzzle = Puzzle.from_generators(graph.central_state, generators)
            source = write_scrambles(puzzle, states, Path(folder, name))
            common = ["--workspace", folder, "--json"]
            adding = shell("puzzle", "add", name, "--from", str(source), *common)[1]
            train = shell("train", name, "--budget", training, *common)[1]
            output, solve, _ = shell("solve", name, *common)
            result = json.loads(output)
            print(
                f"{name:<18} add {adding:.1f} s, train {train:.1f} s, solve {solve:.1f} s:"
                f" {result['solved'] - result['classical']} of {states} by the beam,"
                f" mean {result['total'] / states:.1f}, diameter {longest or 'unknown'}",
                flush=True,
            )


if __name__ == "__main__":
    typer.run(main)
