import numpy as np

from pipelines import mcts

SECRET = [2, 0, 1, 1, 2]
ACTIONS = np.arange(3, dtype=np.int32)


def reward(guess):
    return np.mean(np.equal(guess, SECRET))


def iterate(tree, played, rng):
    leaf = mcts.select(tree, 0.5)
    guess = [*played, *mcts.path_to(tree, leaf)]
    if len(guess) < len(SECRET):
        leaf = mcts.expand_one(tree, leaf, ACTIONS, rng)
        guess = [*played, *mcts.path_to(tree, leaf)]
    mcts.backup(tree, leaf, reward([*guess, *rng.integers(3, size=len(SECRET) - len(guess))]))


def statistics(tree):
    nodes = tree.nodes[: tree.used[0]]
    return {tuple(mcts.path_to(tree, index)): (node["visits"], node["mean"]) for index, node in enumerate(nodes)}


def test_finds_the_best_sequence_even_when_the_tree_is_full():
    for capacity in (1000, 12):
        tree, rng, played = mcts.new_tree(capacity), np.random.default_rng(0), []
        for _ in SECRET:
            while mcts.root_visits(tree) < 300:
                iterate(tree, played, rng)
            played.append(int(mcts.most_visited(tree)[0]))
            mcts.advance(tree, played[-1])
        assert played == SECRET


def test_every_action_is_tried_once_before_any_is_repeated():
    rng = np.random.default_rng(0)
    for count in (1, 2, 12, 30):
        tree, legal = mcts.new_tree(100), np.arange(count, dtype=np.int32) + 7
        for _ in legal:
            assert mcts.select(tree, 1.0) == mcts.ROOT
            mcts.backup(tree, mcts.expand_one(tree, mcts.ROOT, legal, rng), 0.0)
        assert sorted(mcts.most_visited(tree)) == list(legal)
        assert mcts.select(tree, 1.0) != mcts.ROOT


def test_advancing_keeps_exactly_the_subtree():
    tree, rng = mcts.new_tree(1000), np.random.default_rng(0)
    for _ in range(200):
        iterate(tree, [], rng)
    expected = {path[1:]: value for path, value in statistics(tree).items() if path[:1] == (2,)}
    mcts.advance(tree, 2)
    assert len(expected) > 10
    assert statistics(tree) == expected
    mcts.advance(tree, 99)
    assert statistics(tree) == {(): (0, 0.0)}


def test_with_equal_rewards_visits_follow_the_priors():
    tree, priors = mcts.new_tree(4, guided=True), np.array([0.1, 0.7, 0.2])
    for _ in range(201):
        leaf = mcts.select(tree, 1.0)
        mcts.expand_all(tree, leaf, ACTIONS, priors)
        mcts.backup(tree, leaf, 0.5)
    visits = [statistics(tree)[action,][0] for action in ACTIONS]
    assert np.allclose(visits, 200 * priors, atol=2)
