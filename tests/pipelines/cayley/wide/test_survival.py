"""A long search outlives a full memory, a stop and a lost process."""

import os
import re
import socket
import subprocess
import sys
import threading
import time

import numpy as np
import psutil
import pytest

from pipelines.cayley.beam import _trace
from pipelines.cayley.builtin import scrambled
from pipelines.cayley.model import Model, shipped_model
from pipelines.cayley.scorers import model_scorer
from pipelines.cayley.settings import SearchSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.task import Task
from pipelines.cayley.wide import checkpoints, hardware, history, shape
from state.runs import list_runs
from state.search_log import SearchLog
from state.solutions import read_solutions
from tests.pipelines.cayley.families import solves

SOLVE = ["solve", "cube", "--width", 256, "--ball", 20_000, "--no-fallback"]


@pytest.fixture
def cube(workspace, rl):
    rl("puzzle", "add", "cube", "--builtin", "--states", 1)
    yield workspace
    hardware.close_mesh()


@pytest.fixture
def solver(cube_ball):
    def make(**changes):
        pieces, settings = cube_ball.pieces, SearchSettings(**{"ball": 20_000, "device": "cpu"} | changes)
        model = Model.load(shipped_model(pieces.puzzle), pieces.puzzle)
        return Solver(pieces.puzzle, model_scorer(model, pieces, settings), settings, model.depth)

    yield make
    hardware.close_mesh()


@pytest.fixture
def task(cube_ball):
    return Task(0, scrambled(cube_ball.pieces.puzzle, 1, np.random.default_rng(2)).states[0], 256)


@pytest.fixture
def always_saving(monkeypatch):
    monkeypatch.setattr(checkpoints, "EVERY_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "EVERY_IN_SAVES", 0)


def depths_and_result(solver, task, fail_after=None):
    depths = []

    def on_step(task, depth):
        if len(depths) == fail_after:
            raise MemoryError
        depths.append(depth)

    return depths, next(solver.solve_all([task], on_step=on_step))


@pytest.mark.parametrize("devices", [None, 1])
def test_a_search_goes_on_within_its_second_beam(solver, task, tmp_path, always_saving, devices):
    solver = solver(devices=devices, frames=2, pool=False)
    depths, whole = depths_and_result(solver, task)
    solver.checkpoints, lost_at = tmp_path, depths.index(0, 1) + 7
    with pytest.raises(MemoryError):
        depths_and_result(solver, task, fail_after=lost_at)
    rest, resumed = depths_and_result(solver, task._replace(width=300))
    assert rest == depths[lost_at - 1 :]
    assert (resumed.moves, resumed.expanded) == (whole.moves, whole.expanded)
    assert not list(tmp_path.iterdir())


def test_a_stopped_search_saves_itself_and_goes_on_elsewhere(solver, task, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "WORTH_SAVING_SECONDS", 0)
    first, second = solver(), solver(devices=1)
    first.checkpoints = second.checkpoints = tmp_path
    started = threading.Event()

    def tasks():
        yield task
        started.wait()
        raise KeyboardInterrupt

    def on_step(task, depth):
        if depth == 5:
            started.set()
            time.sleep(0.2)

    with pytest.raises(KeyboardInterrupt):
        list(first.solve_all(tasks(), side_by_side=2, on_step=on_step))
    depths, result = depths_and_result(second, task)
    assert depths[0] == 6
    assert solves(first.puzzle, task.state, result.moves)


def test_a_checkpoint_that_cannot_be_written_ends_nothing(solver, task, tmp_path, always_saving, monkeypatch):
    def full_disk(*arguments):
        raise OSError("No space left on device")

    monkeypatch.setattr(checkpoints, "save_file", full_disk)
    solver = solver()
    solver.checkpoints = tmp_path
    with pytest.warns(UserWarning, match="could not save a checkpoint"):
        assert solves(solver.puzzle, task.state, solver.solve(task.state, task.width))


@pytest.mark.parametrize("devices", [None, 1])
def test_the_history_spills_to_disk(solver, task, tmp_path, monkeypatch, always_saving, devices):
    solver = solver(devices=devices)
    in_memory = solver.solve(task.state, task.width)
    monkeypatch.setattr(history, "SMALL_BYTES", 64)
    monkeypatch.setattr(history, "free_memory", lambda: 1)
    assert isinstance(history.spilled(np.arange(100)), np.memmap)
    solver.checkpoints = tmp_path
    assert solver.solve(task.state, task.width) == in_memory


@pytest.mark.parametrize("depth", range(7))
def test_pruning_keeps_every_path_that_matters(monkeypatch, depth):
    monkeypatch.setattr(history, "BLOCK", 64)
    rng = np.random.default_rng(depth)
    links = [rng.integers(300 * 12, size=300).astype(np.uint32) for _ in range(6)]
    paths = [_trace(links, index, 12) for index in range(300)], _trace(links[:depth], 299, 12)
    best = history.prune(links, 12, depth, 299)
    assert ([_trace(links, index, 12) for index in range(300)], _trace(links[:depth], best, 12)) == paths
    assert len(links[0]) < 120


def test_a_path_is_traced_through_indices_beyond_2_31():
    first = np.broadcast_to(np.uint32(7), (2**31 + 9,))
    assert _trace([first, np.array([(2**31 + 8) * 12 + 3])], 0, 12) == (0, [7, 3])


def test_a_run_resumes_after_a_killed_rank(cube, rl, monkeypatch, always_saving):
    whole = rl(*SOLVE, "--device", "cpu", "--devices", 1, "--json")
    depths = []

    def show_step(log, task, depth):
        depths.append(depth)
        if depths == list(range(7)):
            (follower,) = next(iter(hardware._open.values())).ranks.followers
            kill_after_saving.append(follower)
        elif kill_after_saving:
            kill_after_saving.pop().kill()

    kill_after_saving = []
    monkeypatch.setattr(SearchLog, "show_step", show_step)
    output = rl(*SOLVE, "--device", "cpu", "--devices", 2, code=130).output
    run = list_runs(cube)[-1]
    assert run.state == "interrupted"
    assert f"--resume {run.id}" in output and "is gone" in output
    resumed = rl("solve", "cube", "--resume", run.id, "--json")
    assert depths[7:9] == [7, 6]
    assert (resumed["total"], resumed["expanded"]) == (whole["total"], whole["expanded"])
    assert not list(run.folder.glob("checkpoint*"))
    hardware.close_mesh()
    assert not [
        child
        for child in psutil.Process().children()
        if "follower" in " ".join(child.as_dict(["cmdline"])["cmdline"] or [])
    ]


def test_torchrun(cube):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    torchrun = [
        "-m",
        "torch.distributed.run",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        port,
    ]
    command = [sys.executable, *torchrun, "-m", "commands.ranks", *SOLVE, "--device", "cpu", "--devices", 2]
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    subprocess.run(list(map(str, command)), check=True, env=os.environ | loopback, timeout=120)
    (run,) = list_runs(cube)
    assert run.record["searched_on"] == "2 × cpu (torch)"
    assert read_solutions(run)[0].length


def test_width_auto_fills_the_memory(cube, rl, monkeypatch):
    settings = SearchSettings(device="cpu", devices=1)
    hardware.choose_mesh(settings).memory = shape.CHUNK_BYTES * shape.CPU_CHUNK + 2**19
    solve = ["solve", "cube", "--ball", 20_000, "--device", "cpu", "--devices", 1]
    width = int(re.search(r"Width: ([\d,]+)", rl(*solve, "--width", "auto").output)[1].replace(",", ""))
    assert 0.5 < list_runs(cube)[-1].summary["expanded"] / width / list_runs(cube)[-1].summary["total"] < 1
    assert "does not fit on the devices" in rl(*solve, "--width", 2 * width, code=2).output


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--device", "tpu"], "this machine has none"),
        (["--device", "jax", "--devices", 9], "only 8 can be used"),
        (["--width", 0], "at least 1"),
    ],
)
def test_what_the_machine_lacks_is_named(cube, rl, options, cause):
    assert cause in rl("solve", "cube", *options, code=2).output
    assert not list_runs(cube)
