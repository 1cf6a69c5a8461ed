"""What can be shown of the GPU path without a GPU."""

import dataclasses
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
import torch

from pipelines.cayley.model import Model, shipped_model
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.scorers import EnsembleScorer, model_scorer
from pipelines.cayley.settings import ScoringSettings, SearchSettings
from pipelines.cayley.wide import hardware, kernels, scoring, shape
from pipelines.cayley.wide.accelerator import members_of
from pipelines.cayley.wide.ranks import Ranks
from pipelines.cayley.wide.torch_ops import TorchOps
from pipelines.errors import InputError
from tests.pipelines.cayley.families import public
from tests.pipelines.cayley.wide.exact import ExactScorer, check_steps, plain_beams, roots_of, whole_number_model


@pytest.fixture(scope="module")
def model(cube_ball):
    return Model.load(shipped_model(cube_ball.pieces.puzzle), cube_ball.pieces.puzzle)


def device_costs(settings, scorer, pieces, states, **mesh_changes):
    mesh = hardware.choose_mesh(settings)
    vars(mesh).update(mesh_changes)

    def place(array, fast=False):
        return mesh.spread([array], fast=fast)

    def kernel(xp, shape, *arguments):
        return xp.compiled(scoring.costs)(xp, *arguments)

    members = tuple(member.placed(place) for member in members_of(scorer))
    costs = mesh.read(mesh.run(kernel, None, members, place(pieces.step), place(states), updates=False))
    hardware.close_mesh()
    return costs


@pytest.mark.parametrize("device", ["cpu", "jax"])
@pytest.mark.parametrize("way", ["q", "value", "shortlist", "ensemble"])
def test_every_way_of_scoring_matches_the_integer_network(cube_ball, model, device, way):
    pieces, states = cube_ball.pieces, roots_of(cube_ball.pieces, 64)
    scorer = model_scorer(
        dataclasses.replace(model, scoring="value") if way == "value" else model,
        pieces,
        ScoringSettings(shortlist=3 if way == "shortlist" else None),
    )
    if way == "ensemble":
        scorer = EnsembleScorer([scorer, model_scorer(model, pieces, ScoringSettings(q_weight=0.1))])
    expected = np.empty((len(states), 12), np.float32)
    scorer.costs(states, expected)
    costs = device_costs(SearchSettings(device=device, devices=1), scorer, pieces, states)
    assert np.isfinite(costs).sum() == np.isfinite(expected).sum()
    assert np.isclose(costs, expected, atol=0.25).mean() > 0.95
    assert np.ptp(expected[np.isfinite(expected)]) > 1


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_16_bit_formats_keep_the_costs(on_torch, cube_ball, model, dtype):
    inputs = (on_torch.settings, model_scorer(model, cube_ball.pieces, ScoringSettings()), cube_ball.pieces)
    states = roots_of(cube_ball.pieces, 64)
    assert 0 < abs(device_costs(*inputs, states, fast=dtype) - device_costs(*inputs, states)).max() < 0.1


def test_the_network_compiles_as_one_graph_or_else_runs_uncompiled(on_torch, cube_ball, model):
    inputs = (on_torch.settings, model_scorer(model, cube_ball.pieces, ScoringSettings()), cube_ball.pieces)
    states, graphs = roots_of(cube_ball.pieces, 4), []
    plain = device_costs(*inputs, states)

    def compiled_by(compiler):
        return device_costs(*inputs, states, ops=TorchOps(torch.device("cpu"), Ranks(), compiler))

    assert np.array_equal(compiled_by(lambda graph, _: graphs.append(graph) or graph), plain)
    assert len(graphs) == 1
    with pytest.warns(UserWarning, match="runs uncompiled"):
        assert np.array_equal(compiled_by(lambda graph, _: 1 / 0), plain)


def test_a_round_at_width_2_28_needs_no_value_from_the_device(on_torch, cube_ball, model):
    """Tensors on the meta device have no values, so any wait for one fails, as does a tensor left on the host."""
    accelerator = hardware.choose_accelerator(
        on_torch.settings, cube_ball, model_scorer(model, cube_ball.pieces, ScoringSettings())
    )
    mesh = accelerator.mesh
    mesh.device = mesh.ops.device = torch.device("meta")
    with accelerator.backend() as backend:
        backend.start(roots_of(cube_ball.pieces, 1), 2**28)
        beams = backend.batch.beams
        per_lane = mesh.zeros((1,), np.int64)
        beams._score()
        assert beams._round(per_lane, per_lane).is_meta
        assert beams.work.waiting.numel() > 2**31
        mesh.run(kernels.commit, beams.shape, (beams.beam, beams.visited[0]), beams.tables, beams.work.pool)


@pytest.mark.parametrize(("operation", "limit"), [("sum_rows", 100), ("order", 250)])
def test_running_out_of_memory_shrinks_the_work_and_not_the_beam(on_torch, cube_ball, monkeypatch, operation, limit):
    original, refused = getattr(TorchOps, operation), []

    def tight(ops, *arrays):
        if (len(arrays[1]) if operation == "sum_rows" else arrays[0].shape[1]) > limit:
            refused.append(True)
            raise torch.OutOfMemoryError
        return original(ops, *arrays)

    monkeypatch.setattr(TorchOps, operation, tight)
    pieces, roots = cube_ball.pieces, roots_of(cube_ball.pieces, 2)
    scorer = ExactScorer(whole_number_model(pieces))
    with on_torch.backend(cube_ball, scorer) as backend:
        backend.start(roots, 100)
        check_steps(backend, pieces, plain_beams(pieces, scorer, roots, 100), roots, 3)
    assert refused


def test_a_beam_that_fills_the_memory_waits_for_the_others(on_torch, cube_ball):
    hardware.choose_mesh(on_torch.settings).memory = shape.CHUNK_BYTES * shape.CPU_CHUNK + 2**20
    accelerator = hardware.choose_accelerator(
        on_torch.settings, cube_ball, ExactScorer(whole_number_model(cube_ball.pieces))
    )
    assert 1000 < accelerator.widest < 4000
    assert accelerator.side_by_side(accelerator.widest, 10) == 1
    with ThreadPoolExecutor(1) as pool:
        batch, lane = accelerator.seat(accelerator.widest, 1)
        second = pool.submit(accelerator.seat, accelerator.widest // 2, 1)
        assert not wait([second], timeout=0.1).done
        batch.leave(lane)
        assert accelerator.batches == [second.result()[0]] != [batch]


def test_two_tpus_hold_twice_the_published_megaminx_beams(shared_data):
    pieces = Pieces.of(public(shared_data, "megaminx").puzzle)
    for gigabytes, published in [(15.75, 48 << 20), (31.25, 256 << 20)]:
        memory = int(shape.TPU_SHARE * gigabytes * 2**30)
        assert shape.widest(pieces, 8, memory, shape.chunk_for(memory), 2**31 - 1) >= 2 * published


def test_a_scorer_of_ones_own_stays_on_the_host_or_is_refused(on_torch, cube_ball, monkeypatch):
    own = object()
    with pytest.raises(InputError, match="only the built-in network"):
        hardware.choose_accelerator(on_torch.settings, cube_ball, own)
    monkeypatch.setattr(hardware, "_best_kind", lambda: "jax")
    assert hardware.choose_accelerator(SearchSettings(), cube_ball, own) is None
    accelerator = hardware.choose_accelerator(
        SearchSettings(), cube_ball, ExactScorer(whole_number_model(cube_ball.pieces))
    )
    assert accelerator.mesh.shards == 8


def test_a_cpu_solve_imports_neither_torch_nor_jax():
    program = """
import sys
from pipelines.cayley import settings, solver
from pipelines.cayley.wide.hardware import choose_mesh
assert choose_mesh(settings.SearchSettings()) is None and not {"torch", "jax"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True, env={"PATH": ""})
