"""Cancels moves against each other, through the moves that commute with them and modulo their orders.

Powers of one move form a family, and a path is a sequence of syllables, each a power within one family. Merging two
syllables whenever only commuting ones lie between them gives the shortest word that those rules allow (Green, "Graph
products of groups", 1990), in one pass.
"""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from pipelines.cayley.permutations import cycle_order
from pipelines.cayley.puzzle import Moves, Puzzle

MAX_POWERS = 1024
"""A move's order can be astronomical. Powers beyond these many are left as they are spelt."""


@dataclass(frozen=True, eq=False)
class _Family:
    root: int
    order: int
    spellings: dict[int, Moves]
    commutes: list[bool]


def cancel(puzzle: Puzzle, moves: Iterable[int]) -> Moves:
    """The same permutation, in no more moves."""
    powers = _powers(puzzle)
    syllables: list[tuple[_Family, int, Moves]] = []
    for move in moves:
        family, exponent = powers[move]
        at, word = len(syllables) - 1, [int(move)]
        while at >= 0 and syllables[at][0] is not family and family.commutes[syllables[at][0].root]:
            at -= 1
        if at >= 0 and syllables[at][0] is family:
            _, earlier_exponent, earlier_word = syllables.pop(at)
            exponent = (exponent + earlier_exponent) % family.order
            word = family.spellings.get(exponent) or earlier_word + word
        else:
            at = len(syllables)
        if exponent:
            syllables.insert(at, (family, exponent, word))
    return [move for _, _, word in syllables for move in word]


@functools.lru_cache(maxsize=8)
def _powers(puzzle: Puzzle) -> dict[int, tuple[_Family, int]]:
    """Each move's family, and which power of the family's root it is."""
    orders = [cycle_order(move) for move in puzzle.moves]
    powers: dict[int, tuple[_Family, int]] = {}
    for root in sorted(range(len(orders)), key=lambda move: -orders[move]):
        if root in powers:
            continue
        order, element = orders[root], np.arange(len(puzzle.goal))
        exponent_of = {puzzle.undo_moves[root].tobytes(): order - 1}
        for exponent in range(min(order, MAX_POWERS)):
            exponent_of[element.tobytes()] = exponent
            element = element[puzzle.moves[root]]
        members = {m: exponent_of[key] for m, move in enumerate(puzzle.moves) if (key := move.tobytes()) in exponent_of}
        family = _Family(root, order, _spellings(members, order), puzzle.commutes[root].tolist())
        powers = {move: (family, exponent) for move, exponent in members.items()} | powers
    return powers


def _spellings(exponents: dict[int, int], order: int) -> dict[int, Moves]:
    """The shortest word for each power, breadth first."""
    spellings: dict[int, Moves] = {0: []}
    queue = [0]
    for reached in queue:
        for move, exponent in exponents.items():
            if (total := (reached + exponent) % order) not in spellings and len(queue) < MAX_POWERS:
                spellings[total] = [*spellings[reached], move]
                queue.append(total)
    return spellings
