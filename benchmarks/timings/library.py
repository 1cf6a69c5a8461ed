"""Five puzzles of cayleypy's library that nothing here was tuned on."""

from typing import NamedTuple

import numpy as np
from cayleypy import CayleyGraphDef, PermutationGroups, Puzzles, load_dataset

from pipelines.cayley.puzzle import Puzzle


class Graph(NamedTuple):
    """`layers` counts the states at each distance, where cayleypy has searched the whole graph."""

    puzzle: Puzzle
    layers: list[int] | None

    @classmethod
    def of(cls, definition: CayleyGraphDef, dataset: str, key: str) -> "Graph":
        generators = {f"m{m}": move for m, move in enumerate(definition.generators_permutations)}
        return cls(Puzzle.from_generators(definition.central_state, generators), load_dataset(dataset).get(key))

    @property
    def diameter(self) -> int | None:
        return len(self.layers) - 1 if self.layers else None

    @property
    def mean_distance(self) -> float | None:
        return float(np.average(range(len(self.layers)), weights=np.array(self.layers, float))) if self.layers else None


def library() -> dict[str, Graph]:
    return {
        "pancake-20": Graph.of(PermutationGroups.pancake(20), "pancake_cayley_growth", "20"),
        "lrx-14": Graph.of(PermutationGroups.lrx(14), "lrx_cayley_growth", "14"),
        "globe-3-4": Graph.of(Puzzles.globe_puzzle(3, 4), "globes_growth", "3,4"),
        "cube-222": Graph.of(Puzzles.rubik_cube(2, "QTM"), "puzzles_growth", "cube_222_qtm"),
        "transpositions-25": Graph.of(
            PermutationGroups.all_transpositions(25), "all_transpositions_cayley_growth", "25"
        ),
    }
