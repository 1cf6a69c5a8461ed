"""Monte Carlo tree search for one player, shared by the grid problems and the Hamiltonian cycles.

The tree holds actions and statistics, never states, so it serves any deterministic environment, from compiled code
or from Python. One iteration, on a copy of the root's state:

    leaf = select(tree, exploration)
    for action in path_to(tree, leaf): play(action)
    if there are legal actions:
        leaf = expand_one(tree, leaf, legal, rng); play(action_of(tree, leaf))      # UCT
        expand_all(tree, leaf, legal, priors)                                       # or PUCT, in a guided tree
    backup(tree, leaf, reward of a rollout, or a learned value)

After enough iterations, play one of `most_visited(tree)` and `advance` the root.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

ROOT = 0
NOBODY = -1

# Left unsaid, reference counting would follow whichever caller compiled first, and be cached that way for all.
kernel = njit(cache=True, _nrt=True)

NODE = np.dtype(
    [
        ("mean", np.float64),
        ("uncertainty", np.float32),  # the node's own factor of the exploration bonus
        ("prior", np.float32),
        ("visits", np.int32),
        ("action", np.int32),
        ("parent", np.int32),
        ("first_child", np.int32),
        ("next_sibling", np.int32),
        ("untried", np.int32),
        ("cursor", np.int32),  # untried actions come in the order cursor, cursor + stride, ... of the legal ones
        ("stride", np.int32),
    ],
    align=True,
)


class Tree(NamedTuple):
    nodes: np.ndarray  # NODE [capacity]; a parent comes before its children
    used: np.ndarray  # int64 [1]
    scratch: np.ndarray  # int32 [capacity]
    guided: bool


def new_tree(capacity: int, *, guided: bool = False) -> Tree:
    """A tree of at most `capacity` nodes. A full tree stops growing and goes on refining its statistics.

    A plain tree selects by mean + c·√(ln N / visits), a guided one by mean + c·prior·√N / (1 + visits).
    """
    tree = Tree(np.zeros(capacity, NODE), np.zeros(1, np.int64), np.zeros(capacity, np.int32), guided)
    clear(tree)
    return tree


@kernel
def clear(tree: Tree) -> None:
    tree.used[0] = 0
    _attach(tree, NOBODY, NOBODY, 1.0)


@kernel
def _attach(tree: Tree, parent: int, action: int, prior: float) -> int:
    index = tree.used[0]
    tree.used[0] += 1
    node = tree.nodes[index]
    node.parent, node.action, node.prior, node.uncertainty = parent, action, prior, prior
    node.mean, node.visits, node.first_child, node.next_sibling = 0.0, 0, NOBODY, NOBODY
    if parent != NOBODY:
        node.next_sibling, tree.nodes[parent].first_child = tree.nodes[parent].first_child, index
    return index


@kernel
def select(tree: Tree, exploration: float) -> int:
    """Follows the best upper bounds to a node that has an untried action, or no action at all."""
    index = ROOT
    while tree.nodes[index].first_child != NOBODY and tree.nodes[index].untried == 0:
        parent = tree.nodes[index]
        visits = max(parent.visits, 1)
        scale = exploration * math.sqrt(visits if tree.guided else math.log(visits))
        highest, child = -math.inf, parent.first_child
        while child != NOBODY:
            node = tree.nodes[np.uint32(child)]
            bound = (node.mean if node.visits else parent.mean) + scale * node.uncertainty
            if bound > highest:
                highest, index = bound, child
            child = node.next_sibling
    return index


@kernel
def path_to(tree: Tree, index: int) -> np.ndarray:
    """The actions from the root to a node, int32, in a buffer that the next call overwrites."""
    start = len(tree.scratch)
    while index != ROOT:
        start -= 1
        tree.scratch[start], index = tree.nodes[index].action, tree.nodes[index].parent
    return tree.scratch[start:]


@kernel
def action_of(tree: Tree, index: int) -> int:
    return tree.nodes[index].action


@kernel
def expand_one(tree: Tree, index: int, legal: np.ndarray, rng: np.random.Generator) -> int:
    """Adds a child for a random untried action and returns it; a full tree returns `index` itself.

    `legal` must be the same, in the same order, whenever this node is expanded. Walking it by a random stride spares
    each node a list of its own, which on a large grid would take gigabytes.
    """
    if tree.used[0] == len(tree.nodes):
        return index
    node, count = tree.nodes[index], len(legal)
    if node.first_child == NOBODY:
        node.untried, node.cursor, node.stride = count, int(rng.random() * count), int(rng.random() * count)
        while math.gcd(node.stride, count) != 1:
            node.stride += 1
    node.untried -= 1
    node.cursor = (node.cursor + node.stride) % count
    return _attach(tree, index, legal[node.cursor], 1.0)


@kernel
def expand_all(tree: Tree, index: int, legal: np.ndarray, priors: np.ndarray) -> None:
    """Gives a leaf of a guided tree all its children, if they fit. `priors[i]` belongs to `legal[i]`."""
    if tree.used[0] + len(legal) <= len(tree.nodes):
        tree.nodes[index].untried = 0
        for choice in range(len(legal)):
            _attach(tree, index, legal[choice], priors[choice])


@kernel
def backup(tree: Tree, index: int, reward: float) -> None:
    while index != NOBODY:
        node = tree.nodes[index]
        node.visits += 1
        node.mean += (reward - node.mean) / node.visits
        node.uncertainty = node.prior / (1 + node.visits) if tree.guided else 1 / math.sqrt(node.visits)
        index = node.parent


@kernel
def root_visits(tree: Tree) -> int:
    """Iterations behind the next decision, with those that a reused subtree brought along."""
    return tree.nodes[ROOT].visits


@kernel
def most_visited(tree: Tree) -> np.ndarray:
    """The root's actions that tie for the most visits, in the buffer that `path_to` uses."""
    most, count, child = 0, 0, tree.nodes[ROOT].first_child
    while child != NOBODY:
        node = tree.nodes[child]
        if node.visits > most:
            most, count = node.visits, 0
        if node.visits == most:
            tree.scratch[count] = node.action
            count += 1
        child = node.next_sibling
    return tree.scratch[:count]


@kernel
def advance(tree: Tree, action: int) -> None:
    """Makes the root's child for `action` the root, keeps its subtree and frees the rest. To keep nothing, `clear`."""
    nodes, moved_to = tree.nodes, tree.scratch
    kept = 0
    moved_to[ROOT] = NOBODY
    for index in range(1, tree.used[0]):
        parent = nodes[index].parent
        stays = nodes[index].action == action if parent == ROOT else moved_to[parent] != NOBODY
        moved_to[index] = kept if stays else NOBODY
        if stays:
            nodes[kept] = nodes[index]
            node = nodes[kept]
            node.parent, node.first_child, node.next_sibling = moved_to[parent], NOBODY, NOBODY
            if parent != ROOT:
                node.next_sibling, nodes[node.parent].first_child = nodes[node.parent].first_child, kept
            kept += 1
    tree.used[0] = kept
    if kept == 0:
        clear(tree)
