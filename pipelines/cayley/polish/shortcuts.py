"""Shortcuts between nearby states of one path, or of several paths for the same state.

The states a few moves after each path state, and those a few moves before each, are matched by hash. The shortest route
through all the matches may cross from path to path many times. States are compared by their colours, so this also finds
what windows cannot: stretches that only exchange alike pieces.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from pipelines.cayley.polish.toolkit import Attempt, Toolkit, hashes_after, states_along
from pipelines.cayley.puzzle import Moves

MAX_NEIGHBOURS = 400_000
"""In each direction, shared among all the paths' states."""
HOP = 1e-6
"""Added to every edge, since a sparse matrix cannot hold one that costs nothing."""


def shortcuts(kit: Toolkit, attempt: Attempt) -> Moves:
    macros, keys = kit.macros, kit.pieces.keys
    states = np.vstack([states_along(kit.pieces, path) for path in (attempt.path, *attempt.others)])
    reach = max(MAX_NEIGHBOURS // len(states), int(np.searchsorted(macros.lengths, 2)))
    hashes = np.stack([hashes_after(states, steps[:reach], keys) for steps in (macros.forward, macros.backward)])
    backward, state, macro, meeting = _meetings(hashes)

    meeting += len(states)
    ends = np.where(backward, meeting, state), np.where(backward, state, meeting)
    size = int(meeting.max(initial=len(states))) + 1
    # Where two macros link the same pair, keep the first, which is the shorter.
    edges, first = np.unique(ends[0] * size + ends[1], return_index=True)
    graph = csr_array((macros.lengths[macro[first]] + HOP, np.divmod(edges, size)), shape=(size, size))
    lengths, previous = dijkstra(graph, indices=0, return_predecessors=True)

    node = len(attempt.path)
    if lengths[node] > len(attempt.path) - 0.5:
        return attempt.path
    route: Moves = []
    while node:
        edge = np.searchsorted(edges, int(previous[node]) * size + node)
        route[:0], node = macros.words[macro[first[edge]]], int(previous[node])
    return route


def _meetings(hashes: np.ndarray) -> tuple[np.ndarray, ...]:
    """The indices into hashes [direction, state, macro] of those that occur more than once, and a number for each hash.

    A neighbour that only one path state has leads nowhere, and is left out.
    """
    order = np.argsort(hashes, axis=None)
    ordered = hashes.reshape(-1)[order]
    state = order // hashes.shape[2] % hashes.shape[1]
    repeats = ordered[1:] == ordered[:-1]
    meeting = np.append(0, np.cumsum(~repeats))
    shared = np.zeros(len(order), bool)
    shared[meeting[1:][repeats & (state[1:] != state[:-1])]] = True
    kept = np.sort(order[shared[meeting]])
    return *np.unravel_index(kept, hashes.shape), np.unique(hashes.reshape(-1)[kept], return_inverse=True)[1]
