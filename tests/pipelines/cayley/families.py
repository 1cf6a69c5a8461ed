"""Puzzles whose groups are known, random small ones, and brute force to check against."""

import itertools

import numpy as np
from hypothesis import strategies as st

from pipelines.cayley.competition import read_competition
from pipelines.cayley.puzzle import Puzzle


def puzzle_of(generators, goal=None):
    goal = range(len(generators[0])) if goal is None else goal
    return Puzzle.from_generators(list(goal), {f"m{m}": list(move) for m, move in enumerate(generators)})


def public(shared_data, name):
    return read_competition(shared_data / name)


def swap(n, i, j):
    return [{i: j, j: i}.get(k, k) for k in range(n)]


def transpositions(n):
    return puzzle_of([swap(n, i, j) for i, j in itertools.combinations(range(n), 2)])


def neighbour_swaps(n, goal=None):
    """The distance of a state is its number of inversions."""
    return puzzle_of([swap(n, k, k + 1) for k in range(n - 1)], goal)


def lrx(n, goal=None):
    return puzzle_of([[*range(1, n), 0], [n - 1, *range(n - 1)], swap(n, 0, 1)], goal)


def lx(n):
    """LRX without the inverse of its rotation."""
    return puzzle_of([[*range(1, n), 0], swap(n, 0, 1)])


def pancakes(n):
    return puzzle_of([[*reversed(range(k)), *range(k, n)] for k in range(2, n + 1)])


def three_cycles(n, goal=None):
    """Generates the alternating group."""
    return puzzle_of([[*range(k), k + 1, k + 2, k, *range(k + 3, n)] for k in range(n - 2)], goal)


def word(puzzle, text):
    return [puzzle.names.index(name) for name in text.split()]


def walk(puzzle, length, seed=0):
    return np.random.default_rng(seed).integers(len(puzzle.moves), size=length).tolist()


def scramble(puzzle, path):
    """The state that `path` solves."""
    state = puzzle.goal
    for move in reversed(path):
        state = state[puzzle.undo_moves[move]]
    return state


def solves(puzzle, state, path):
    return np.array_equal(puzzle.apply(state, path), puzzle.goal)


def distances(puzzle):
    """The distance to the goal of every state that can reach it."""
    found = {tuple(puzzle.goal.tolist()): 0}
    queue, undo_moves = list(found), puzzle.undo_moves.tolist()
    for state in queue:
        for undo in undo_moves:
            if (parent := tuple(state[i] for i in undo)) not in found:
                found[parent] = found[state] + 1
                queue.append(parent)
    return found


@st.composite
def small_puzzles(draw, stickers=6):
    """Any generators, repeats and the identity among them, with or without inverses, and any colours."""
    n = draw(st.integers(2, stickers))
    moves = draw(st.lists(st.permutations(range(n)), min_size=1, max_size=3))
    if draw(st.booleans()):
        moves += [np.argsort(move).tolist() for move in moves]
    colours = draw(st.just(list(range(n))) | st.lists(st.integers(0, 2), min_size=n, max_size=n))
    return puzzle_of(moves, np.unique(colours, return_inverse=True)[1].tolist())
