"""Wide beams: the memory that they take, and their speed on a GPU.

python -m benchmarks.wide memory DATA/megaminx    measured on the CPU; Linux only
python -m benchmarks.wide widest DATA             calculated for GPUs and TPUs
python -m benchmarks.wide gpu DATA [--full]       checks, profiles and times the GPUs at hand
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import typer

from pipelines.cayley.ball import Ball
from pipelines.cayley.builtin import scrambled
from pipelines.cayley.competition import Competition, read_competition, select_ids
from pipelines.cayley.features import derive_features
from pipelines.cayley.integer_network import IntegerScorer
from pipelines.cayley.model import Features, Model, shipped_model
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.schedule import fill_budget
from pipelines.cayley.settings import SearchSettings, TrainSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task
from pipelines.cayley.wide import shape
from pipelines.cayley.wide.accelerator import Accelerator, members_of
from pipelines.cayley.wide.hardware import choose_mesh
from pipelines.cayley.wide.shape import Shape

MACHINES = {
    "T4": (1, 14.5),
    "2 × T4": (2, 14.5),
    "L4": (1, 21.7),
    "H100": (1, 78.5),
    "8 × H100": (8, 78.5),
    "v5e-8": (8, 15.75),
    "v6e-8": (8, 31.25),
}
"""Devices, and the GiB assumed free on each."""
PUZZLES = ("cube3", "ihes", "megaminx")

app = typer.Typer(help=__doc__)


@app.command()
def memory(puzzle: Path, runs: str = "1:24,4:24,2:24,1:22,1:20", xla: int = 29) -> None:
    """`runs` are processes:log2(width). `xla` is log2 of the width for which JAX compiles, without running."""
    ball = Ball.build(Pieces.of(read_competition(puzzle).puzzle), 1000)
    for run in filter(None, runs.split(",")):
        shards, bits = map(int, run.split(":"))
        mesh = choose_mesh(SearchSettings(device="cpu", devices=shards))
        peaks, width = peak_bytes(tiny_accelerator(mesh, ball), 1 << bits), 1 << bits
        planned = shards * Shape.plan(width, 1, shards, mesh.chunk).bytes_needed(ball.pieces) / width
        each = ", ".join(f"{peak / 2**20:,.0f}" for peak in peaks)
        print(
            f"2^{bits} on {shards}: {sum(peaks) / width:.0f} bytes a slot, {planned:.0f} planned; MiB by process {each}"
        )
    if xla:
        print(
            f"2^{xla} on 8, by XLA's buffer assignment: {8 * compiled_bytes(ball, 1 << xla) / 2**xla:.0f} bytes a slot"
        )


def tiny_accelerator(mesh: Any, ball: Ball) -> Accelerator:
    """The network's memory goes with the chunk and not with the width, so a small random one will do."""
    pieces, rng = ball.pieces, np.random.default_rng(0)
    features, outputs = (
        Features(*(table[:8] for table in derive_features(pieces, pairs=False))),
        2 * len(pieces.step) + 1,
    )
    shapes = [(features.row_count, 8), (0, 8, 8), (1, 8), (outputs, 8), (outputs,), (1, 8)]
    scorer = IntegerScorer(Model("", features, *(rng.standard_normal(size, np.float32) for size in shapes)))
    return Accelerator(mesh, ball, members_of(scorer) or (), scorer.memory)


def many_states(pieces: Pieces, count: int) -> np.ndarray:
    """Nearly all distinct: products of two random states."""
    side = int(count**0.5) + 1
    states = np.array(
        list(map(pieces.encode, scrambled(pieces.puzzle, side, np.random.default_rng(0)).states.values()))
    )
    elements = np.tile(np.arange(len(pieces.layout), dtype=states.dtype), (side, 1))
    for moves in np.random.default_rng(1).integers(len(pieces.step), size=(100, side)):
        elements = pieces.step[moves[:, None], elements]
    return elements.take(states, axis=1).reshape(-1, pieces.count)[:count]


def peak_bytes(accelerator: Accelerator, width: int) -> list[int]:
    """How far each process's resident memory rises above its idle level, during a step.

    Shapes are fixed, so the peak does not depend on the number of parents, and there are few enough for one round.
    """
    followers = accelerator.mesh.ranks.followers  # type: ignore[attr-defined]
    folders = [Path(f"/proc/{pid}") for pid in [os.getpid(), *(follower.pid for follower in followers)]]

    def status(folder: Path, name: str) -> int:
        return 1024 * int((folder / "status").read_text().split(f"{name}:")[1].split()[0])

    for size in (4096, width):  # the first loads the code
        accelerator.close_idle()
        time.sleep(0.5)
        idle = [status(folder, "VmRSS") for folder in folders]
        with accelerator.backend() as backend:
            backend.start(many_states(accelerator.ball.pieces, size // 64), size)
            for folder in folders:
                (folder / "clear_refs").write_text("5")  # resets the peak
            backend.step()
    peaks = [status(folder, "VmHWM") - level for folder, level in zip(folders, idle, strict=True)]
    accelerator.close_idle()
    return peaks


def compiled_bytes(ball: Ball, width: int) -> int:
    """On each of eight devices: all buffers, and the most that any kernel needs beside them."""
    import jax

    from pipelines.cayley.wide import kernels
    from pipelines.cayley.wide.jax_mesh import JaxMesh
    from pipelines.cayley.wide.sharded import ShardedBeams

    os.environ["XLA_FLAGS"] = "--xla_cpu_enable_concurrency_optimized_scheduler=false"  # orders kernels to save memory
    jax.config.update("jax_num_cpu_devices", 8)
    buffers, scratch = list[int](), list[int]()

    class CompilingMesh(JaxMesh):
        def zeros(self, shape: tuple[int, ...], dtype: Any) -> Any:
            buffers.append(int(np.prod(shape)) * np.dtype(dtype).itemsize)
            return jax.ShapeDtypeStruct((self.shards * shape[0], *shape[1:]), dtype, sharding=self.sharding)

        def run(self, kernel: Any, shape: Shape, *arguments: Any, updates: bool = True) -> Any:
            program = self.program(kernel, shape, arguments, updates).lower(*arguments).compile()
            used = program.memory_analysis()
            scratch.append(used.temp_size_in_bytes + used.output_size_in_bytes - used.alias_size_in_bytes)
            print(f"{kernel.__name__}: {self.shards * scratch[-1] / width:.0f} bytes a slot beside the buffers")
            return program.out_info

    mesh = CompilingMesh(jax.devices("cpu"))
    accelerator, planned = tiny_accelerator(mesh, ball), Shape.plan(width, 1, 8, mesh.chunk)
    beams = ShardedBeams(mesh, planned, accelerator.tables, ball=accelerator.ball_entries)
    beams.sizes[:], per_lane = 1, mesh.zeros((1,), np.int64)
    beams._score()
    beams._round(per_lane, per_lane)
    mesh.run(kernels.commit, planned, (beams.beam, beams.visited[0]), beams.tables, beams.work.pool)
    return sum(buffers) + max(scratch)


@app.command()
def widest(data: Path) -> None:
    """What `--width auto` would choose, in units of 2^20 states."""
    all_pieces = [Pieces.of(read_competition(data / name).puzzle) for name in PUZZLES]
    print(f"| | {' | '.join(PUZZLES)} |")
    for name, (shards, gigabytes) in MACHINES.items():
        share, max_index = (shape.TPU_SHARE, 2**31 - 1) if name.startswith("v") else (shape.GPU_SHARE, 2**63 - 1)
        free = int(share * gigabytes * 2**30)
        sizes = (shards, free - 8 * SearchSettings().ball // shards, shape.chunk_for(free), max_index)
        print(f"| {name} | {' | '.join(f'{shape.widest(pieces, *sizes) >> 20:,}M' for pieces in all_pieces)} |")


@app.command()
def gpu(
    data: Path,
    full: bool = False,
    retrain: bool = False,
    training: float = 40,
    width: int = 1 << 22,
    device: str = "cuda",
) -> None:
    """Without `--full`, a quarter of the states stand in for each set.

    `training` is the seconds for cayleypy's model and, with `--retrain`, for each of ours in place of the shipped one.
    """
    import pytest

    if device == "cuda" and pytest.main(["-q", "tests/pipelines/cayley/wide/test_back_ends.py", "-k", "cuda"]):
        raise SystemExit("there is no GPU, or it does not keep the states that the plain search keeps")
    cube, ihes, megaminx = (read_competition(data / name) for name in PUZZLES)
    solver_for, part = partial(trained_solver, device=device, seconds=training * retrain), np.s_[:: 1 if full else 4]
    solver, patience = solver_for(cube.puzzle), 1 if device == "cuda" else 0.05  # the CPU only tries this script out
    rate = profiled_rate(solver, width)
    states = list(cube.states.values())[:200][part]
    ratio = against_cayleypy(solver, states[:8], device, training, max(width >> 6, 256))
    mean, seconds = first_to_reach(solver, states, 21.15, 1 << 10, width)
    gate = within(solver_for(ihes.puzzle), ihes, select_ids(f"@{data / 'ihes/gate54.txt'}", ihes)[part], 2 * patience)
    deep = within(solver_for(megaminx.puzzle), megaminx, list(range(900, 920))[part], 15 * patience)
    print(f"| On {solver.accelerator.mesh.name} | Measured | Goal |")  # type: ignore[union-attr]
    print(f"| Against cayleypy, time to the same mean length | {ratio} | 10 times as fast |")
    print(f"| Parents expanded a second, width {width:,} | {rate / 1e6:.2f}M | 50M |")
    print(f"| 3×3×3, {len(states)} states | mean {mean:.2f} at {seconds:.3f} s a state | 21.15 at 0.1 s |")
    print(f"| IHES, gate54.txt | {gate} | 1,255 over 54, mean 23.24, at 2 s |")
    print(f"| Megaminx, ids 900-919 | {deep} | mean 82 at 15 s |")


def trained_solver(puzzle: Puzzle, device: Any, seconds: float) -> Solver:
    from pipelines.cayley.training import train

    with tempfile.TemporaryDirectory() as folder:
        if not seconds and (shipped := shipped_model(puzzle)):
            model = Model.load(shipped, puzzle)
        else:
            model = train(puzzle, TrainSettings(budget=seconds, device=device), Path(folder))
    search = SearchSettings(device=device, devices=1 if device == "cpu" else None)
    solver = Solver(puzzle, IntegerScorer(model), search, model.depth)
    solver.warm_up()
    return solver


def profiled_rate(solver: Solver, width: int) -> float:
    """Parents a second over full steps, the fetching of their links included. Prints where a step's time goes."""
    import torch

    assert solver.accelerator
    with solver.accelerator.backend() as backend:
        backend.start(many_states(solver.pieces, width), width)
        times = []
        for _ in range(7):
            started = time.perf_counter()
            backend.step()
            times.append(time.perf_counter() - started)
        with torch.profiler.profile() as profile:
            backend.step()
    print(profile.key_averages().table(sort_by="self_device_time_total", row_limit=20))
    return width / float(np.median(times))


def first_to_reach(solver: Solver, states: list[np.ndarray], goal: float, width: int, most: int) -> tuple[float, float]:
    """The mean length and the seconds a state of the narrowest beam that reaches the goal, else of the widest."""
    from benchmarks.peer import MAX_LENGTH, measure

    def solve() -> list[Any]:
        results = solver.solve_all([Task(id, state, width, MAX_LENGTH) for id, state in enumerate(states)])
        return [result.moves for result in sorted(results, key=lambda result: result.task.id)]

    while (found := measure(f"rl, width {width}", solver.puzzle, states, solve))[0] > goal and width < most:
        width *= 2
    return found


def against_cayleypy(solver: Solver, states: list[np.ndarray], device: str, training: float, width: int) -> str:
    from cayleypy import CayleyGraph, CayleyGraphDef, Predictor
    from cayleypy.models import ModelConfig

    from benchmarks.peer import MAX_LENGTH, PEER_BALL_DEPTH, measure, train_peer

    puzzle = solver.puzzle
    graph = CayleyGraph(CayleyGraphDef.create(puzzle.moves.tolist(), central_state=puzzle.goal.tolist()), device=device)
    inputs = {"input_size": len(puzzle.goal), "num_classes_for_one_hot": int(puzzle.goal.max()) + 1}
    network = ModelConfig(model_type="MLP", layers_sizes=[512, 256, 256], **inputs).build_model().to(device)
    train_peer(graph, network, training)
    ball = graph.bfs(max_diameter=PEER_BALL_DEPTH, return_all_hashes=True)
    search = partial(graph.beam_search, predictor=Predictor(graph, network), bfs_result_for_mitm=ball, return_path=True)

    def solve() -> list[Any]:
        return [search(start_state=s, beam_width=width, max_steps=MAX_LENGTH - PEER_BALL_DEPTH).path for s in states]

    goal, theirs = measure(f"cayleypy, width {width}", puzzle, states, solve)
    if goal >= MAX_LENGTH:
        return "cayleypy solved nothing; raise --training"
    mean, ours = first_to_reach(solver, states, goal, 256, width)
    return f"{theirs / ours:,.1f} times as fast, mean {mean:.2f} against {goal:.2f}"


def within(solver: Solver, competition: Competition, ids: list[int], seconds_each: float) -> str:
    states, lengths, started = {id: competition.states[id] for id in ids}, dict[int, int](), time.monotonic()
    for result in fill_budget(solver, states, {}, {}, started + seconds_each * len(ids)):
        if result.moves is not None:
            assert np.array_equal(solver.puzzle.apply(result.task.state, result.moves), solver.puzzle.goal)
            lengths[result.task.id] = len(result.moves)
    total, seconds = sum(lengths.values()), (time.monotonic() - started) / len(ids)
    return f"{total:,} over {len(lengths)} of {len(ids)}, mean {total / max(len(lengths), 1):.2f}, at {seconds:.1f} s"


if __name__ == "__main__":
    app()
