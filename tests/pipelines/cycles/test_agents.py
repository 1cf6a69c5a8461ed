import numpy as np
import pytest
import torch

from pipelines.cycles.baselines import make_torus
from pipelines.cycles.environment import Environment
from pipelines.cycles.learning import Learner
from pipelines.cycles.policy import Policy
from pipelines.cycles.rollouts import play
from pipelines.cycles.settings import TrainSettings
from pipelines.cycles.torus import Torus
from pipelines.cycles.training import starting_policy, train
from pipelines.cycles.verifier import find_fault
from pipelines.errors import InputError


def run(m, source=None, **settings):
    settings = TrainSettings(**settings)
    policy = starting_policy(m, settings, source)
    return train(Torus(m), settings, policy), policy


def observations(torus, episode):
    game = Environment(torus)
    for action, mask, reward in zip(episode.actions, episode.masks, episode.rewards, strict=True):
        assert (game.masks()[0] == mask).all()
        yield game.observations()[0], game.vertices[0]
        assert game.step([action])[0] == reward


@pytest.fixture(scope="module")
def trained():
    return run(3, episodes=300, stop=False)


@pytest.mark.parametrize("architecture", ["mlp", "gnn", "local"])
def test_compiled_play_follows_the_torch_network(architecture):
    torus, rng = make_torus(4, 0.3, 0), np.random.default_rng(0)
    policy = Policy(architecture, 4, None, rng)
    episodes = [play(torus, policy.network(), rng) for _ in range(3)]
    masks = np.concatenate([episode.masks for episode in episodes])
    expected = policy(episodes)[0].masked_fill(torch.from_numpy(~masks), -1e9).softmax(1).detach().numpy()
    chances = np.concatenate([episode.chances for episode in episodes])
    assert chances[masks.any(axis=1)] == pytest.approx(expected[masks.any(axis=1)], abs=1e-5)


def test_the_running_sum_is_a_plain_mlp_on_the_observation_with_its_gradient():
    torus, rng = Torus(3), np.random.default_rng(1)
    policy = Policy("mlp", 3, None, rng)
    episodes = [play(torus, policy.network(), rng) for _ in range(2)]
    inputs = torch.tensor(np.array([seen for episode in episodes for seen, _ in observations(torus, episode)]))
    inner = (inputs @ torch.cat([policy.first, policy.visited]) + policy.first_bias).relu()
    plain = ((inner @ policy.second + policy.second_bias).relu() @ policy.head + policy.head_bias)[:, :3]
    fast = policy(episodes)[0]
    torch.testing.assert_close(fast, plain)
    gradients = [torch.autograd.grad(logits.square().sum(), [policy.visited, policy.first]) for logits in (fast, plain)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("removed", [0, 0.3])
def test_the_gnn_equals_message_passing_on_the_whole_graph(removed):
    torus, rng = make_torus(5, removed, 0), np.random.default_rng(2)
    policy = Policy("gnn", 5, None, rng)
    network, episode = policy.network(), play(torus, policy.network(), rng)
    mean = np.zeros((125, 125))
    for tail, axis in np.argwhere(torus.tables.successors >= 0):
        head = torus.tables.successors[tail, axis]
        mean[tail, head] = mean[head, tail] = 1
    mean /= mean.sum(axis=1, keepdims=True)
    nodes, fiber, expected = np.arange(125), np.indices((5, 5, 5)).sum(axis=0).ravel() % 5 / 5, []
    for seen, vertex in observations(torus, episode):
        features = np.column_stack([nodes == vertex, seen[5:], nodes == 0, fiber])
        states = np.maximum(np.hstack([features, mean @ features]) @ network.first + network.first_bias, 0)
        states += np.maximum(np.hstack([states, mean @ states]) @ network.second + network.second_bias, 0)
        expected.append((states[vertex] @ network.head + network.head_bias)[:3])
    assert policy([episode])[0].detach().numpy() == pytest.approx(np.array(expected), abs=1e-5)


def test_ppo_learns(trained):
    history, _ = trained
    assert sum(history.successes[:10]) <= 5 and history.figures()["final_success"] >= 0.9
    assert find_fault(3, [history.cycle]) is None


@pytest.mark.parametrize("agent", ["gnn-ppo", "local-ppo"])
def test_a_network_of_fixed_size_converges_and_stops(agent):
    history, _ = run(5, agent=agent, episodes=1000)
    assert history.converged == history.episodes and sum(history.successes[-100:]) >= 99


def test_reinforce_favours_the_actions_with_the_higher_returns():
    rng = np.random.default_rng(0)
    policy = Policy("mlp", 3, None, rng)
    episode = play(Torus(3), policy.network(), rng)

    def early_over_late():
        logits = policy([episode])[0].masked_fill(torch.from_numpy(~episode.masks), -1e9)
        chosen = logits.log_softmax(1)[range(len(logits)), episode.actions]
        return (chosen[:5].sum() - chosen[-5:].sum()).item()

    before = early_over_late()
    Learner(policy, TrainSettings(agent="reinforce")).learn_from(episode)
    assert episode.cycle is None and early_over_late() > before


@pytest.mark.parametrize("transfer", ["zero-padded", "partial"])
def test_transfer_keeps_what_it_should_and_solves_a_larger_m_early(trained, transfer):
    _, source = trained
    policy = starting_policy(7, TrainSettings(transfer=transfer), source)
    assert policy.visited.shape == (343, 128) and policy.second.equal(source.second)
    assert policy.visited[:27].equal(source.visited) == (transfer == "zero-padded")
    assert sum(run(7, source, transfer=transfer, episodes=10)[0].successes) >= 5


def test_a_network_goes_only_to_an_agent_of_its_kind(trained):
    with pytest.raises(InputError, match="ppo, reinforce or mcts"):
        starting_policy(5, TrainSettings(agent="gnn-ppo"), trained[1])


def test_plain_search_beats_random_play_at_three():
    history, _ = run(3, agent="mcts", anytime=False, episodes=30)
    assert 3 <= sum(history.successes) < 30 and find_fault(3, [history.cycle]) is None


def test_a_weak_guide_lets_search_solve_five():
    alone, guide = run(5, agent="local-ppo", episodes=20)
    guided, _ = run(5, guide, agent="mcts", episodes=5)
    assert alone.figures()["final_success"] < 0.5 and guided.successes == [1] * 5
    assert find_fault(5, [guided.cycle]) is None
    assert run(5, agent="mcts", episodes=1)[0].cycle is None


def test_a_budget_cuts_a_search_short():
    history, _ = run(21, agent="mcts", simulations=10**6, budget=0.05)
    assert history.episodes == 0 and history.figures()["final_success"] == 0
