import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import assume, given

from pipelines.cayley import simd
from pipelines.cayley.augmentation import augmented
from pipelines.cayley.ball import Ball
from pipelines.cayley.builtin import cube3
from pipelines.cayley.features import derive_features
from pipelines.cayley.integer_network import IntegerScorer
from pipelines.cayley.mixture import Mixture
from pipelines.cayley.model import Model
from pipelines.cayley.network import Network
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.recipes.walks import walk_targets
from pipelines.cayley.scorers import IntegerValue
from pipelines.cayley.symmetries import find_symmetries
from pipelines.cayley.tying import Tying
from pipelines.cayley.walks import Walker
from pipelines.errors import InputError
from tests.pipelines.cayley.families import lrx, lx, public, small_puzzles

CPU = torch.device("cpu")


def random_network(puzzle, symmetries=24, channels=5, layers=2):
    torch.manual_seed(0)
    pieces, tying = Pieces.of(puzzle), Tying(find_symmetries(puzzle).subgroup(symmetries))
    network = Network(pieces, derive_features(pieces), tying, hidden=tying.order * channels, layers=layers, depth=16)
    for parameter in network.parameters():
        parameter.data += 0.05 * torch.randn_like(parameter)
    return network, tying, Walker(pieces, CPU, 0).walks(40, 20).states


def assert_equivariant(puzzle, symmetries):
    network, tying, states = random_network(puzzle, symmetries, channels=2)
    plain, pieces = network(states), network.pieces
    for stickers, moves in list(zip(tying.symmetries.stickers, tying.symmetries.moves, strict=True))[-5:]:
        source, table = pieces.under_symmetry(stickers)
        turned = network(torch.tensor(table[np.arange(pieces.count), states.numpy()[:, source]].astype(np.int16)))
        torch.testing.assert_close(turned.q[:, moves], plain.q, atol=1e-3, rtol=1e-4)
        torch.testing.assert_close(turned.logits[:, moves], plain.logits, atol=1e-3, rtol=1e-4)
        torch.testing.assert_close(turned.value, plain.value, atol=1e-3, rtol=1e-4)
    return plain, tying.order


def test_a_rotated_cube_gets_the_rotated_answer():
    heads, order = assert_equivariant(cube3(), 48)
    assert order == 48 and heads.q.std(dim=0).min() > 0.01 and heads.q.std(dim=1).mean() > 0.01


@pytest.mark.parametrize(("name", "order"), [("ihes", 48), ("megaminx", 60), ("cube444", 24)])
def test_the_competitions_are_tied_too(shared_data, name, order):
    assert assert_equivariant(public(shared_data, name).puzzle, order)[1] == order


@given(small_puzzles())
def test_any_puzzle_is_tied(puzzle):
    assume(Pieces.of(puzzle).count)
    assert_equivariant(puzzle, 8)


def test_the_cube_first_pairs_each_corner_with_its_edges_in_one_table():
    features = derive_features(Pieces.of(cube3()))
    rows = features.rows(Walker(Pieces.of(cube3()), CPU, 0).walks(500, 20).states.numpy())
    assert (features.a[:20] == features.b[:20]).all() and len(np.unique(rows[:, :20])) == 20 * 24
    assert len(np.unique(rows[:, 20:44])) == 24 * 24 and rows[:, 44:].min() > rows[:, :44].max()


@pytest.mark.parametrize(("symmetries", "channels", "blocks"), [(48, 5, 8), (12, 7, 4), (1, 50, 1)])
def test_integer_sums_and_their_gradient_are_the_true_ones(symmetries, channels, blocks):
    network, tying, states = random_network(cube3(), symmetries, channels)
    embedding, rows = network.embedding, torch.tensor(network.features.rows(states.numpy()))
    quick, true = embedding.sums(states, torch.float32), embedding.by_block(embedding()[rows].sum(dim=1))
    direction = torch.randn_like(true) + 1
    gradients = [torch.autograd.grad(sums, embedding.runs, direction)[0] for sums in (quick, true)]
    assert tying.blocks >= blocks
    assert (quick - true).norm() < 0.02 * true.norm()
    assert (gradients[0] - gradients[1]).norm() < 0.01 * gradients[1].norm()


def test_small_gradients_survive_beside_a_large_one():
    network, _, states = random_network(cube3())
    embedding, rows = network.embedding, torch.tensor(network.features.rows(states.numpy()))
    quick, true = embedding.sums(states, torch.float32), embedding.by_block(embedding()[rows].sum(dim=1))
    direction = torch.ones_like(true)
    direction[:, 0] = 400
    totals = [torch.autograd.grad(sums, embedding.runs, direction)[0].sum().item() for sums in (quick, true)]
    assert totals[0] == pytest.approx(totals[1], rel=0.1)


def test_a_layer_in_blocks_is_the_dense_layer():
    network, _, states = random_network(cube3(), 48, layers=1)
    model, size = network.export(states), network.embedding.size
    first, second = (x[..., :size].transpose(0, 1).flatten(1) for x in network._activations(states, torch.float32))
    dense = first + (first @ torch.tensor(model.layers[0]).T + torch.tensor(model.biases[1])).relu()
    assert model.blocks == 8
    torch.testing.assert_close(second, dense, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("shape", [(24, 5, 0), (24, 5, 2), (48, 7, 2), (2, 70, 1), (1, 300, 1)])
def test_integers_agree_with_torch(shape):
    network, _, states = random_network(cube3(), *shape)
    model, heads = network.export(states, mixture=Mixture(0.5, 0.7, 1.0)), network(states)
    expected = (0.7 * heads.q - heads.logits.log_softmax(dim=1)).detach().numpy()
    costs, encoded = np.empty_like(expected), states.numpy().astype(np.uint8)
    IntegerScorer(model).costs(encoded, costs)
    assert np.abs(costs - expected).mean() < 0.04 * expected.std()
    assert np.abs(IntegerValue(model)(encoded) - heads.value.detach().numpy()).mean() < 0.1 * heads.value.std()


OTHER_CPU = """
import sys, numpy as np
from pathlib import Path
from pipelines.cayley import builtin, integer_network, model, simd
folder = Path(sys.argv[1])
states = np.load(folder / "states.npy")
costs = np.empty((len(states), 12), np.float32)
integer_network.IntegerScorer(model.Model.load(folder / "model", builtin.cube3())).costs(states, costs)
np.save(folder / "costs.npy", costs)
print(simd.INSTRUCTIONS)
"""


@pytest.mark.parametrize(("features", "instructions"), [("+avx2,+fma", "avx2"), ("", "generic")])
def test_a_plainer_cpu_gets_the_same_costs(tmp_path, features, instructions):
    if features and "+avx2" not in simd.FEATURES:
        pytest.skip("this CPU cannot run AVX2")
    network, _, states = random_network(cube3())
    model, encoded = network.export(states), states.numpy().astype(np.uint8)
    model.save(tmp_path / "model")
    np.save(tmp_path / "states.npy", encoded)
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", OTHER_CPU, tmp_path], env=os.environ | plain).split() == [
        instructions.encode()
    ]
    costs = np.empty((len(states), 12), np.float32)
    IntegerScorer(model).costs(encoded, costs)
    assert np.abs(np.load(tmp_path / "costs.npy") - costs).mean() < 1e-3


@pytest.mark.parametrize("layers", [0, 2])
def test_a_model_survives_its_file_and_a_warm_start(tmp_path, layers):
    network, _, states = random_network(cube3(), layers=layers)
    model = network.export(states, mixture=Mixture(0.1, 0.2, 0.3), facts={"recipe": "walks"})
    model.save(tmp_path / "model")
    loaded = Model.load(tmp_path / "model", cube3())
    np.testing.assert_equal(dataclasses.asdict(loaded), dataclasses.asdict(model))
    expected = network(states)
    for parameter in network.parameters():
        parameter.data.zero_()
    network.assign(loaded)
    torch.testing.assert_close(network(states), expected)


def test_a_wrong_model_file_is_refused(tmp_path):
    network, _, states = random_network(cube3())
    network.export(states).save(tmp_path / "model")
    with pytest.raises(InputError, match="for another puzzle"):
        Model.load(tmp_path / "model", lrx(5))
    (tmp_path / "torn").write_bytes((tmp_path / "model").read_bytes()[:-100])
    with pytest.raises(InputError, match="torn: not a model file"):
        Model.load(tmp_path / "torn", cube3())


@pytest.mark.parametrize(("puzzle", "length"), [(cube3(), 4), (lx(12), 3)])
def test_short_walks_never_cancel_and_their_labels_are_exact(puzzle, length):
    pieces = Pieces.of(puzzle)
    ball, samples = Ball.build(pieces, 150_000), Walker(pieces, CPU, 0).walks(300, length)
    states, depths = samples.states.numpy().astype(np.uint8), samples.depths.numpy()
    assert (ball.distances(states) == depths).all()
    after = np.array([ball.distances(step[states]) for step in pieces.step]).T - depths[:, None]
    assert samples.homeward.any(dim=1).all()
    assert (after[samples.homeward] == -1).all() and (after[samples.outward] == 1).all()


def test_augmented_labels_still_lead_home():
    pieces = Pieces.of(cube3())
    ball, batch = Ball.build(pieces, 2000), walk_targets(Walker(pieces, CPU, 0).walks(50, 3))
    for turned in augmented([batch] * 5, pieces, np.random.default_rng(1)):
        assert not torch.equal(turned.states, batch.states)
        children = pieces.step[turned.policy.argmax(dim=1).numpy()[:, None], turned.states.numpy()]
        assert (ball.distances(children) == batch.value.numpy() - 1).all()
