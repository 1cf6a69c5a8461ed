"""`rl solve --budget`, with no model and no tables, against cayleypy given the same time for everything."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from cayleypy import Predictor

from benchmarks.peer import peer_graph, peer_network, train_peer
from benchmarks.shell import RL, shell, watch, write_scrambles
from benchmarks.timings.library import Graph
from pipelines.cayley.puzzle import Moves, Puzzle
from state.best_paths import best_paths
from state.puzzles import add_puzzle
from state.scaffold import create_workspace

HEADER = ("Puzzle", "Seconds", "`rl`", "cayleypy", "Our longest", "Diameter", "Mean distance")
STATES = 20
LAYERS, BATCH, TRAINING_SHARE = [256, 128], 256, 0.4
LARGEST_LAYER = 10_000
"""Every step of cayleypy's beam reads its whole ball, so a deeper one costs more than it saves."""
FIRST_CHILDREN = 2048
"""A narrower beam is no quicker."""
TRIAL_STATES = 2


class Peer:
    """cayleypy's ball, MLP and beam search, fitted into a time. `paths` holds its best path for each state solved."""

    def __init__(self, puzzle: Puzzle, states: list[np.ndarray], depth: int, seconds: float) -> None:
        """`depth` is a gift, which `rl` has to work out for itself: how long the walks should be."""
        self.deadline = time.monotonic() + seconds
        self.states, self.depth, self.first_width = states, depth, FIRST_CHILDREN // len(puzzle.moves)
        self.graph = peer_graph(puzzle, bit_encoding_width=None)  # its beam is up to four times as quick unpacked
        self.paths: dict[int, Moves] = {}
        self.ball = self.graph.bfs(max_layer_size_to_explore=LARGEST_LAYER, return_all_hashes=True)
        torch.manual_seed(0)
        network = peer_network(puzzle, LAYERS)
        train_peer(self.graph, network, TRAINING_SHARE * seconds, depth + 1, BATCH)
        self.predictors = [Predictor(self.graph, network), Predictor(self.graph, "hamming")]

    def run(self) -> None:
        """Takes the better predictor, then passes over the states, each time as wide as the time left allows."""
        predictor, width = min(self.predictors, key=self._trial), self.first_width
        while (started := time.monotonic()) < self.deadline:
            for id in sorted(range(len(self.states)), key=self._length, reverse=True):
                path = self._search(id, predictor, width, self._length(id) - 1)
                if time.monotonic() > self.deadline:
                    return
                if path is not None and len(path) < self._length(id):
                    self.paths[id] = path
            passes_left = (self.deadline - time.monotonic()) / (time.monotonic() - started)
            width = int(width * np.clip(passes_left, 2, 16))

    def _trial(self, predictor: Predictor) -> int:
        paths = [self._search(id, predictor, self.first_width, self._length(id)) for id in range(TRIAL_STATES)]
        return sum(3 * self.depth if path is None else len(path) for path in paths)

    def _length(self, id: int) -> int:
        return len(self.paths[id]) if id in self.paths else 2 * self.depth

    def _search(self, id: int, predictor: Predictor, width: int, max_length: int) -> Moves | None:
        options = {"beam_width": width, "max_steps": max(max_length - self.ball.diameter(), 1), "return_path": True}
        return self.graph.beam_search(
            start_state=self.states[id], predictor=predictor, bfs_result_for_mitm=self.ball, **options
        ).path


def compare(graphs: dict[str, Graph], budget: str, folder: Path) -> Iterator[list[str]]:
    """A row of `HEADER` for each graph."""
    workspace = create_workspace(folder)
    _compile_kernels(folder)
    for name, graph in graphs.items():
        puzzle = graph.puzzle
        states = list(add_puzzle(workspace, name, write_scrambles(puzzle, STATES, folder / name)).states.values())
        timing = watch([*RL, "solve", name, "--budget", budget, "--json"], codes=(0, 1), cwd=folder)
        classical = json.loads(timing.output)["classical"]
        ours = [solution.length or 0 for solution in best_paths(workspace, name).values()]
        longest = max(ours, default=0)
        peer = Peer(puzzle, states, graph.diameter or longest, timing.seconds)
        peer.run()
        assert all(np.array_equal(puzzle.apply(states[id], path), puzzle.goal) for id, path in peer.paths.items())
        beyond = sum(length > (graph.diameter or length) for length in ours)
        yield [
            name,
            f"{timing.seconds:.1f}",
            _outcome(ours) + f", {classical} by the classical solver" * bool(classical),
            _outcome([len(path) for path in peer.paths.values()]),
            f"{longest}" + f", and {beyond} exceed the diameter" * bool(beyond),
            f"{graph.diameter or ''}",
            f"{graph.mean_distance:.2f}" if graph.layers else "",
        ]


def _compile_kernels(folder: Path) -> None:
    """On a puzzle of its own, so that none of the five finds a table or a model."""
    rotation, swap = [*range(1, 10), 0], [1, 0, *range(2, 10)]
    source = write_scrambles(Puzzle.from_generators(range(10), {"L": rotation, "X": swap}), 2, folder / "lx")
    shell("puzzle", "add", "lx", "--from", str(source), "--workspace", str(folder))
    shell("campaign", "lx", "--ball", "100", "--budget", "1s", "--workspace", str(folder))


def _outcome(lengths: list[int]) -> str:
    if not lengths:
        return "none solved"
    return f"{np.mean(lengths):.2f}" + f" on the {len(lengths)} solved" * (len(lengths) < STATES)
