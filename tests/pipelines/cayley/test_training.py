import dataclasses

import numpy as np
import pytest
import torch
from safetensors import safe_open

from pipelines.cayley import training, validation
from pipelines.cayley.ball import Ball
from pipelines.cayley.builtin import cube3, scrambled
from pipelines.cayley.checkpoint import CHECKPOINT_FILE
from pipelines.cayley.features import derive_features
from pipelines.cayley.mixture import Mixture
from pipelines.cayley.model import MODEL_FILE, Model
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.plan import make_plan
from pipelines.cayley.scorers import IntegerValue, model_scorer
from pipelines.cayley.settings import RECIPES, SearchSettings, TrainSettings
from pipelines.cayley.solver import Solver
from pipelines.cayley.training import Trainer
from pipelines.errors import InputError
from pipelines.reporting import Reporter
from tests.pipelines.cayley.families import neighbour_swaps, pancakes

PUZZLE = pancakes(14)
STATES = list(scrambled(PUZZLE, 20, np.random.default_rng(3)).states.values())
LONGEST = 60


@pytest.fixture(scope="module", autouse=True)
def small_validation():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(validation, "SCRAMBLES", 8)
        yield


def trainer(parent=None, puzzle=PUZZLE, **settings):
    shape = {} if parent else {"hidden": 64, "layers": 1}
    return Trainer(puzzle, TrainSettings(**{"steps": 150, "batch": 256, "device": "cpu"} | shape | settings), parent)


def mean_length(model):
    settings = SearchSettings(ball=1000, device="cpu")
    solver = Solver(PUZZLE, model_scorer(model, Pieces.of(PUZZLE), settings), settings)
    paths = [solver.solve(state, 32, LONGEST) for state in STATES]
    return np.mean([LONGEST if path is None else len(path) for path in paths])


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return trainer().run(tmp_path_factory.mktemp("trained"))


def test_training_shortens_paths(trained):
    assert mean_length(trainer().recipe.model()) > 50
    assert mean_length(trained) < 17  # the diameter is 16


@pytest.mark.parametrize("recipe", sorted(set(RECIPES) - {"walks"}))
def test_every_recipe_learns(recipe, trained, tmp_path):
    learner = trainer(
        None if recipe == "value" else trained,
        recipe=recipe,
        walk_length=16,
        **({"hidden": 64, "steps": 150} if recipe in ("value", "distill") else {"steps": 20}),
    )
    learner.run(tmp_path)
    final = learner.recipe.model()
    assert not np.array_equal(final.head, trained.head)
    assert mean_length(final) < 22


def test_bellman_brings_values_nearer_to_the_true_distances(tmp_path):
    puzzle = neighbour_swaps(8)
    start = trainer(puzzle=puzzle, recipe="value", walk_length=60).run(tmp_path / "start")
    refiner = trainer(start, puzzle, recipe="bellman", learning_rate=0.005)
    refiner.run(tmp_path / "refined")
    states = refiner.recipe.fresh_scrambles(200)
    exact = refiner.recipe.ball.distances(states)
    before, after = (np.abs(IntegerValue(model)(states) - exact).mean() for model in (start, refiner.recipe.model()))
    assert after < before / 3


def test_an_interrupted_training_goes_on_from_its_step(tmp_path):
    class Interrupt(Reporter):
        def progress(self, done, total, note=""):
            if done > 0.5:
                raise KeyboardInterrupt

    class Curve(Reporter):
        steps = ()

        def metric(self, step, **values):
            self.steps += (step,)

    with pytest.raises(KeyboardInterrupt):
        trainer().run(tmp_path, Interrupt())
    with safe_open(tmp_path / CHECKPOINT_FILE, "numpy") as file:
        assert file.metadata()["format"] == "1"
    curve = Curve()
    model = trainer().run(tmp_path, curve)
    assert min(curve.steps) > 75 and max(curve.steps) == 150
    assert mean_length(model) < 17 and not (tmp_path / CHECKPOINT_FILE).exists()


def test_the_checkpoint_with_the_shortest_paths_is_kept(tmp_path, monkeypatch):
    verdicts = iter([[30, 31] * 4, [20, 21] * 4, [25, 27] * 4, [20, 21] * 4, [22, 21] * 4])
    monkeypatch.setattr(training.Validator, "lengths", lambda self, model: next(verdicts))
    trainer(steps=10).run(tmp_path)
    facts = Model.load(tmp_path / MODEL_FILE, PUZZLE).facts
    assert (facts["samples"], facts["validation"]) == (7 * 256, 20.5)


def test_the_plan_follows_the_puzzle_the_budget_and_the_settings():
    pieces = Pieces.of(cube3())
    ball, features = Ball.build(pieces, 120_000), derive_features(pieces)

    def plan(gpu=False, **settings):
        return make_plan(ball, features, TrainSettings(**settings), gpu=gpu, start=None)

    assert (plan().walk_length, plan().symmetries, plan().hidden) == (21, 48, 768)
    assert plan(budget=10).hidden < plan().hidden < plan(gpu=True).hidden
    chosen = {"hidden": 96, "layers": 1, "symmetries": 4, "walk_length": 9, "batch": 100, "learning_rate": 0.5}
    assert vars(plan(**chosen)) == chosen


@pytest.mark.parametrize("change", [{"seed": 1}, {"pairs": False}, {"augment": True}, {"learning_rate": 0.001}])
def test_steps_repeat_exactly_and_each_setting_matters(change, tmp_path):
    def head(folder, **settings):
        return trainer(puzzle=neighbour_swaps(6), steps=6, symmetries=1, **settings).run(tmp_path / folder).head

    assert np.array_equal(head("a"), head("b"))
    assert not np.array_equal(head("a"), head("c", **change))


def test_a_start_that_does_not_fit_is_refused(trained):
    with pytest.raises(InputError, match="hidden is 128, but the model to go on from has 64"):
        trainer(trained, hidden=128)
    with pytest.raises(InputError, match="needs a trained model"):
        trainer(recipe="bellman")


def test_a_few_failures_do_not_hide_that_paths_are_shorter():
    assert validation.clearly_shorter([20] * 40 + [200], [22] * 40 + [30])
    assert not validation.clearly_shorter([20, 22] * 20, [22, 20] * 20)
    assert not validation.clearly_shorter([20] * 40, [20] * 40)
    assert validation.clearly_shorter(range(validation.MIN_SCRAMBLES), [100] * validation.MIN_SCRAMBLES)


def test_a_shift_of_all_logits_costs_something():
    learner = trainer()
    targets = next(iter(learner.recipe.batches()))
    heads = learner.network(targets.states)
    plain, shifted = (learner.recipe.losses(heads._replace(logits=heads.logits + by), targets) for by in (0, 30))
    assert shifted["policy"].item() == pytest.approx(plain["policy"].item(), abs=1e-3)
    assert sum(shifted.values()) > sum(plain.values()) + 0.5


def test_going_on_from_a_model_keeps_its_mixture(trained):
    parent = dataclasses.replace(trained, mixture=Mixture(0.1, 0.2, 0.3))
    assert trainer(parent).recipe.model().mixture == parent.mixture
    assert trainer(parent, recipe="distill").recipe.model().mixture != parent.mixture


def test_recentring_changes_no_output():
    learner = trainer()
    states = learner.recipe.walk_batches(1)[0].states
    before = learner.network(states)
    learner.network.recentre(states)
    assert learner.network.means.min() > 0
    torch.testing.assert_close(learner.network(states), before, atol=1e-4, rtol=1e-4)
