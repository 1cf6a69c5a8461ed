"""Against the `cayleypy` package on the 3×3×3: the time to the same mean length, and the same network in both engines.

    python -m benchmarks.peer DATA/cube3 [--model OURS.safetensors] [--weights THEIRS.safetensors]

Each side trains for five minutes, unless its file exists. cayleypy is used as its documentation does: its MLP, fitted
to the depths of its non-backtracking walks, and its beam search, meeting a breadth-first ball in the middle.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
import typer
from cayleypy import CayleyGraph, CayleyGraphDef, Predictor
from cayleypy.models import ModelConfig
from safetensors.torch import load_file, save_file

from pipelines.cayley.competition import read_competition
from pipelines.cayley.integer_network import IntegerScorer
from pipelines.cayley.model import MODEL_FILE, Model
from pipelines.cayley.module_scorer import module_scorer
from pipelines.cayley.puzzle import Moves, Puzzle
from pipelines.cayley.settings import SearchSettings, TrainSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task
from pipelines.cayley.training import train

TRAINING_SECONDS = 300
WALK_LENGTH = 22
WALK_WIDTH = 2000
WALK_CHILDREN = 24_000
"""Each step of these walks tries every move, so they are narrower where there are many."""
LEARNING_RATE = 2e-3
PEER_BALL_DEPTH = 6
MAX_LENGTH = 60


def peer_graph(puzzle: Puzzle, **options: Any) -> CayleyGraph:
    definition = CayleyGraphDef.create(puzzle.moves.tolist(), central_state=puzzle.goal.tolist())
    return CayleyGraph(definition, device="cpu", **options)


def peer_network(puzzle: Puzzle, layers: list[int]) -> torch.nn.Module:
    shape = {"input_size": len(puzzle.goal), "num_classes_for_one_hot": int(puzzle.goal.max()) + 1}
    return ModelConfig(model_type="MLP", layers_sizes=layers, **shape).build_model()


def train_peer(graph: CayleyGraph, network: torch.nn.Module, seconds: float, walk_length: int, batch: int) -> None:
    def batches() -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
        width = min(WALK_WIDTH, WALK_CHILDREN // len(graph.generators))
        while True:
            states, depths = graph.random_walks(width=width, length=walk_length, mode="bfs")
            yield from ((states[rows], depths[rows].float()) for rows in torch.randperm(len(states)).split(batch))

    optimizer, started = torch.optim.Adam(network.parameters(), LEARNING_RATE), time.monotonic()
    for states, depths in batches():
        if (done := (time.monotonic() - started) / seconds) >= 1:
            return
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * min(1, (1 - done) / 0.7)
        loss = torch.nn.functional.mse_loss(network(states), depths)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()


def measure(
    label: str, puzzle: Puzzle, states: list[np.ndarray], solve: Callable[[], list[Moves | None]]
) -> tuple[float, float]:
    """The mean length, with a failure counted as MAX_LENGTH, and the seconds a state."""
    started = time.perf_counter()
    paths = solve()
    seconds = (time.perf_counter() - started) / len(states)
    for state, path in zip(states, paths, strict=True):
        assert path is None or np.array_equal(puzzle.apply(state, path), puzzle.goal)
    mean = float(np.mean([MAX_LENGTH if path is None else len(path) for path in paths]))
    print(
        f"{label:<42}{len(paths) - paths.count(None):>4} solved, mean {mean:.2f}, {seconds:9.5f} s a state", flush=True
    )
    return mean, seconds


def main(
    data: Path, model: Path | None = None, weights: Path | None = None, count: int = 30, width: int = 4096
) -> None:
    competition = read_competition(data)
    puzzle, states = competition.puzzle, list(competition.states.values())[:count]
    scratch = Path(tempfile.mkdtemp())
    model, weights = model or scratch / MODEL_FILE, weights or scratch / "peer.safetensors"
    if not model.exists():
        train(puzzle, TrainSettings(budget=TRAINING_SECONDS, device="cpu"), scratch).save(model)
    graph, network = peer_graph(puzzle), peer_network(puzzle, [512, 256, 256])
    if not weights.exists():
        train_peer(graph, network, TRAINING_SECONDS, WALK_LENGTH, batch=1024)
        save_file(network.state_dict(), weights)
    network.load_state_dict(load_file(weights))
    options: dict[str, Any] = {"predictor": Predictor(graph, network), "max_steps": MAX_LENGTH - PEER_BALL_DEPTH}
    options["bfs_result_for_mitm"] = graph.bfs(max_diameter=PEER_BALL_DEPTH, return_all_hashes=True)

    def theirs() -> list[Moves | None]:
        return [graph.beam_search(start_state=s, beam_width=width, return_path=True, **options).path for s in states]

    def ours(solver: Solver, beam: int, side_by_side: int | None = None) -> Callable[[], list[Moves | None]]:
        solver.warm_up()
        tasks = [Task(id, state, beam, MAX_LENGTH) for id, state in enumerate(states)]
        results = solver.solve_all(tasks, side_by_side=side_by_side)
        return lambda: [result.moves for result in sorted(results, key=lambda result: result.task.id)]

    target, peer_seconds = measure(f"cayleypy, width {width}", puzzle, states, theirs)
    settings = SearchSettings(device="cpu")
    borrowed = Solver(puzzle, module_scorer(network, puzzle), settings)
    _, seconds = measure(f"rl with cayleypy's network, width {width}", puzzle, states, ours(borrowed, width))
    print(f"The same network: {peer_seconds / seconds:.1f} times as fast")
    solver, mean, beam = Solver(puzzle, IntegerScorer(Model.load(model, puzzle)), settings), np.inf, 4
    while mean > target:
        beam *= 2
        mean, seconds = measure(f"rl, width {beam}", puzzle, states, ours(solver, beam))
    print(f"To the same mean length: {peer_seconds / seconds:,.0f} times as fast")


if __name__ == "__main__":
    typer.run(main)
