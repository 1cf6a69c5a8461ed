import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from pipelines.cycles.baselines import RANDOM, fixed_order_successes, make_torus
from pipelines.cycles.environment import Environment
from pipelines.cycles.gym import HamiltonianCycleEnv
from pipelines.cycles.rollouts import play
from pipelines.cycles.settings import TrainSettings
from pipelines.cycles.torus import Torus
from pipelines.cycles.training import train
from pipelines.cycles.verifier import find_fault
from pipelines.errors import InputError


def test_the_wrapper_passes_check_env():
    check_env(HamiltonianCycleEnv(Torus(3)), skip_render_check=True)


def test_a_cycle_earns_one_a_vertex_and_a_hundred():
    game, rewards, ended = HamiltonianCycleEnv(Torus(3)), [], False
    game.reset()
    while not ended:
        _, reward, ended, _, info = game.step(game.action_masks().argmax())
        rewards.append(reward)
    assert rewards == [1] * 26 + [100] and info["is_success"]


def test_games_of_a_batch_observe_fail_and_reset_apart():
    games = Environment(Torus(3), 2)
    games.step([0, 2]), games.step([0, 1])
    assert games.masks().tolist() == [[False, True, True], [True, True, True]]
    observation = games.observations()[1]
    assert observation[:5] == pytest.approx([0, 1 / 3, 1 / 3, 2 / 27, 2 / 3])
    assert np.flatnonzero(observation[5:]).tolist() == [0, 1, 4]
    rewards, ended = games.step([0, 0])
    assert rewards.tolist() == [-10, 1] and ended.tolist() == [True, False]
    games.reset(ended)
    assert games.visited.sum(axis=1).tolist() == [1, 4]
    with pytest.raises(ValueError, match="0, 1 or 2"):
        games.step([0, 3])


@pytest.mark.parametrize("m", range(2, 22))
def test_every_fixed_order_solves_the_whole_torus(m):
    assert fixed_order_successes(Torus(m)) == 6


def test_random_play_succeeds_about_once_in_two_hundred():
    torus, rng = Torus(3), np.random.default_rng(0)
    assert 65 < sum(play(torus, RANDOM, rng).cycle is not None for _ in range(20_000)) < 135


@pytest.mark.parametrize("seed", range(3))
def test_a_planted_graph_defeats_the_fixed_orders_and_still_has_a_cycle(seed):
    torus = make_torus(3, 0.5, seed)
    assert fixed_order_successes(torus) == 0 and 40 < torus.arcs.sum() < 70
    cycle = train(torus, TrainSettings(agent="mcts", episodes=5, simulations=2000), None).cycle
    assert find_fault(3, [cycle]) is None
    game = Environment(torus)
    assert [game.step([int(axis)])[0][0] for axis in cycle][-1] == 100


def test_too_few_removed_arcs_are_refused():
    with pytest.raises(InputError, match="a fixed order solved"):
        make_torus(3, 1e-9, 0)
