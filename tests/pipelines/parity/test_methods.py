import numpy as np
import pytest

from pipelines.errors import InputError
from pipelines.parity.problems import Problem, generate
from pipelines.parity.samples import Samples
from pipelines.parity.settings import ParitySettings
from pipelines.parity.solver import METHODS, solve, stages


def attempt(n, k, noise=0.0, seed=42, **settings):
    problem = generate(n, k, noise, seed=seed)
    return problem, solve(problem, ParitySettings(seed=seed, **settings))


@pytest.mark.parametrize(
    ("n", "secrets", "pulls"),
    [(10, [(1, 5, 8), (3, 6, 9), (2, 7, 9)], 120), (20, [(0, 15, 17), (6, 9, 19), (9, 14, 15)], 1140)],
)
def test_the_bandit_finds_the_original_secrets_after_one_sweep(n, secrets, pulls):
    for seed, secret in zip((42, 43, 44), secrets, strict=True):
        _, result = attempt(n, 3, seed=seed, method="bandit")
        assert (result.verdict.secret, result.converged) == (secret, pulls)
        assert (result.reads_per_prediction, result.reuse_distance, result.held_out_accuracy) == (150, 150, 1)


@pytest.mark.parametrize("noise", [0.0, 0.1])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_finds_the_secret(method, noise):
    problem, result = attempt(8, 2, noise, method=method, epsilon_decay=0.98 if method == "dqn" else 0.999)
    assert result.verdict.secret == problem.planted
    assert result.held_out_accuracy == pytest.approx(1 - noise, abs=0.1 if method == "sgd" else 0.03)


def test_q_learning_reads_k_bits_and_is_slowed_by_seeing_their_values():
    blind, aware = (attempt(12, 5, method=method)[1] for method in ("q-learning", "value-aware"))
    assert (blind.reads_per_prediction, blind.reuse_distance) == (5, 1)
    assert 3 * blind.converged < (aware.converged or aware.episodes)


@pytest.mark.parametrize(("method", "episodes"), [("bandit", 3000), ("q-learning", 20_000)])
def test_a_whole_budget_can_be_run(method, episodes):
    _, result = attempt(10, 3, method=method, episodes=episodes, stop=False)
    assert result.episodes == episodes > result.converged and result.held_out_accuracy == 1


@pytest.mark.parametrize("method", METHODS)
def test_a_method_that_was_cut_short_returns_no_guess(method):
    _, result = attempt(40, 4, 0.2, method=method, episodes=1)
    assert result.verdict.secret is None and "No 4-subset" in result.verdict.note
    assert result.held_out_accuracy < 0.6


@pytest.mark.parametrize(
    ("n", "k", "noise", "method"),
    [(1000, 10, 0.0, "gf2"), (100, 5, 0.1, "gf2"), (40, 3, 0.3, "exhaustive"), (5, 5, 0.0, None), (70, 1, 0.4, None)],
)
def test_the_default_suits_the_noise(n, k, noise, method):
    problem, result = attempt(n, k, noise)
    assert result.verdict.secret == problem.planted and method in (result.method, None)


def test_elimination_copes_with_fewer_samples_than_inputs():
    problem = generate(300, 4, size=100)
    assert solve(problem, ParitySettings(method="gf2")).verdict.secret == problem.planted


@pytest.mark.parametrize("method", ["bandit", "q-learning", "value-aware", "hybrid"])
def test_a_size_beyond_memory_is_refused_with_what_it_needs(method):
    with pytest.raises(InputError, match=r"would need \d.* GB"):
        stages(generate(1000, 10), ParitySettings(method=method))


def test_samples_beyond_memory_are_refused():
    with pytest.raises(InputError, match="would need"):
        generate(10**8, 3)


def test_random_labels_are_never_given_a_secret():
    rng = np.random.default_rng(0)
    for size in rng.integers(25, 400, 60):
        samples = Samples.of(rng.random((size, 15)) < 0.5, rng.random(size) < 0.5)
        assert solve(Problem(samples, samples, 3, None), ParitySettings()).verdict.secret is None
