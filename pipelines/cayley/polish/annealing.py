"""Simulated annealing over the paths that solve one state. Each proposal is cancelled and windowed, then judged."""

import time

import numpy as np

from pipelines.cayley.ball import look_up
from pipelines.cayley.cancellation import cancel
from pipelines.cayley.polish.resolving import tails
from pipelines.cayley.polish.toolkit import Attempt, Toolkit, hashes_after, states_along
from pipelines.cayley.polish.windows import exact_windows
from pipelines.cayley.puzzle import Moves

SLACK = 2
"""How many moves longer a proposal may be."""
MAX_MACROS = 4096
REJOINING_POINTS = 6


def commuting_swap(kit: Toolkit, attempt: Attempt) -> Moves:
    """Swaps about half of the neighbours that commute, which gives the windows other stretches to look at."""
    path, commutes = list(attempt.path), kit.puzzle.commutes
    for i in np.flatnonzero(attempt.rng.random(len(path) - 1) < 0.5).tolist():
        if commutes[path[i], path[i + 1]]:
            path[i], path[i + 1] = path[i + 1], path[i]
    return path


def macro_insert(kit: Toolkit, attempt: Attempt) -> Moves:
    """Inserts a short word at a random place, and rejoins the path further on by the ball's shortest way.

    Trying every short word against every point of return covers all the identities of that size, commutators among
    them, with no library of them to supply.
    """
    path, ball, macros = attempt.path, kit.window_ball, kit.macros
    start = int(attempt.rng.integers(max(len(path) - ball.depth, 1)))
    ends = np.unique(np.minimum(start + ball.depth + 1 + np.arange(REJOINING_POINTS), len(path)))
    states = np.array([states_along(ball.pieces, path[start:end])[0] for end in ends])
    hashes = hashes_after(states, macros.forward[:MAX_MACROS], ball.pieces.keys)
    distances = look_up(ball.table, hashes.reshape(-1)).reshape(hashes.shape)
    point, macro = np.nonzero(distances >= 0)
    excess = macros.lengths[macro] + distances[point, macro] - (ends[point] - start)
    for choice in np.argsort(excess + attempt.rng.random(len(excess))).tolist():
        if excess[choice] > SLACK:
            break
        word, end = macros.words[macro[choice]], ends[point[choice]]
        # A word that holds the path's next move is nearly always the path itself, in another order.
        if excess[choice] < 0 or (word and path[start] not in word):
            rejoin = ball.path_to_goal(macros.forward[macro[choice]][states[point[choice]]])
            return path if rejoin is None else path[:start] + word + rejoin + path[end:]
    return path


def tail_resolve(kit: Toolkit, attempt: Attempt) -> Moves:
    return tails(kit, attempt, SLACK)


PROPOSALS = {commuting_swap: 0.29, macro_insert: 0.7, tail_resolve: 0.01}
"""Each one's share of the steps. A search takes as long as hundreds of the others."""


def anneal(kit: Toolkit, attempt: Attempt) -> Moves:
    """The shortest path met on the way."""
    rng, depth = attempt.rng, kit.window_ball.depth
    best = current = attempt.path
    for temperature in np.linspace(kit.settings.temperature, 0, kit.settings.anneal_steps):
        if len(best) < 2 or time.monotonic() > attempt.deadline:
            break
        propose = list(PROPOSALS)[rng.choice(len(PROPOSALS), p=list(PROPOSALS.values()))]
        if (proposal := propose(kit, attempt._replace(path=current))) == current:
            continue
        proposal = exact_windows(kit, cancel(kit.puzzle, proposal), 2 * depth + 2)
        if len(proposal) - len(current) <= temperature * rng.exponential():
            current, best = proposal, min(best, proposal, key=len)
    return best
