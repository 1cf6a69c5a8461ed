"""Short words for every entry of a stabiliser chain.

After Minkwitz, "An algorithm for solving the factorization problem in permutation groups" (1998): sift words through
the table, keep whichever is shorter, and recombine what is kept. Here an entry holds several words, so that the solver
has a choice, and conjugates and commutators are tried besides products.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from pipelines.cayley.chain import Chain
from pipelines.cayley.short_words import Alphabet, Words, filling_order, useful_words
from pipelines.errors import RefusedError

EMPTY = 1 << 60
MAX_CHOICES = 64
MAX_ROWS = 40_000
MIN_WIDTH = 48
MAX_LETTERS = 1 << 28
MAX_STALLS = 100
TRIES_PER_ROW = 4
MAX_ROUNDS = 24
MIN_GAIN_PER_ROUND = 0.008
RECIPES = np.array(
    [[1, 2, 0, 0], [1, -2, 0, 0], [-1, 0, 0, 0], [3, 1, 0, 0], [3, 1, -3, 0], [2, 1, -2, 0], [1, 2, -1, -2]]
)
"""New words from old: 1 and 2 are words of the table, 3 is a letter, and a minus inverts."""


class WordTable(NamedTuple):
    """Positions are renumbered in the order in which they are filled: position i here is `positions[i]`.

    entry: int32 [stickers, stickers], the entry whose words keep all positions before i and bring j to i, or -1.
    Entry e owns the rows from `first_row[e]` to `first_row[e + 1]`.
    elements: uint16 [rows, stickers]. costs: int64 [rows], in moves.
    letters: int16, the rows' words end to end; row r begins at `first_letter[r]`.
    """

    positions: np.ndarray
    entry: np.ndarray
    first_row: np.ndarray
    elements: np.ndarray
    costs: np.ndarray
    first_letter: np.ndarray
    letters: np.ndarray


class _Draft(NamedTuple):
    """A table in the making. The letters follow the entries' rows, as rows that never change.

    ranked: int64 [entries, choices], each entry's rows, the cheapest first.
    ceilings: int64 [stickers], the cost beyond which a word is of no use at a position or after it.
    """

    entry: np.ndarray
    elements: np.ndarray
    words: np.ndarray
    lengths: np.ndarray
    costs: np.ndarray
    ranked: np.ndarray
    ceilings: np.ndarray
    inverse: np.ndarray


def build_word_table(alphabet: Alphabet, orbit: np.ndarray) -> WordTable:
    words = useful_words(alphabet, orbit)
    positions = filling_order(words)
    renumber = np.argsort(positions).astype(np.uint16)
    words = [Words(renumber[each.elements.take(positions, axis=1)], each.letters) for each in words]
    draft = _empty_draft(alphabet, renumber[alphabet.elements[:, positions]], max(w.letters.shape[1] for w in words))
    for each in sorted(words, key=lambda each: each.letters.shape[1]):
        _offer_all(draft, each.elements, np.ascontiguousarray(each.letters))
    draft = _improved(draft)
    rows = draft.ranked[filled := draft.costs[draft.ranked] < EMPTY]
    letters = draft.words[rows][np.arange(draft.words.shape[1]) < draft.lengths[rows, None]]
    first_row, first_letter = (np.append(0, np.cumsum(sizes)) for sizes in (filled.sum(axis=1), draft.lengths[rows]))
    # One more entry, the empty word, serves every sticker that is in place already.
    points = np.flatnonzero((draft.entry >= 0).any(axis=1))
    draft.entry[points, points] = len(draft.ranked)
    return WordTable(
        positions=positions,
        entry=draft.entry,
        first_row=np.append(first_row, len(rows) + 1),
        elements=np.vstack([draft.elements[rows], np.arange(len(positions), dtype=np.uint16)]),
        costs=np.append(draft.costs[rows], 0),
        first_letter=np.append(first_letter, len(letters)),
        letters=letters,
    )


def _empty_draft(alphabet: Alphabet, letters: np.ndarray, longest_word: int) -> _Draft:
    stickers = letters.shape[1]
    entry = np.full((stickers, stickers), -1, np.int32)
    for level in Chain(letters.astype(np.int64), np.arange(stickers)).levels:
        entry[level.point, level.sources[1:]] = 0
    entries = int((entry == 0).sum())
    entry[entry == 0] = np.arange(entries)
    choices = int(np.clip(MAX_ROWS // max(entries, 1), 1, MAX_CHOICES))
    rows = entries * choices
    words = np.zeros((rows + len(letters), max(longest_word, MIN_WIDTH)), np.int16)
    words[rows:, 0] = np.arange(len(letters))
    return _Draft(
        entry=entry,
        elements=np.vstack([np.zeros((rows, stickers), np.uint16), letters]),
        words=words,
        lengths=np.repeat([0, 1], [rows, len(letters)]),
        costs=np.append(np.full(rows, EMPTY), alphabet.costs),
        ranked=np.arange(rows).reshape(entries, choices),
        ceilings=np.full(stickers, EMPTY),
        inverse=alphabet.inverse,
    )


def _improved(draft: _Draft) -> _Draft:
    """Recombines words until every entry has one, allowing longer words whenever that stalls, then while it pays."""
    rng = np.random.default_rng(0)
    level_of_entry = np.nonzero(draft.entry >= 0)[0]
    rounds, stalls, missing, total = 0, 0, len(draft.ranked), np.inf
    while len(draft.ranked) and rounds < MAX_ROUNDS:
        filled = draft.ranked[draft.costs[draft.ranked] < EMPTY]
        tries = TRIES_PER_ROW * draft.ranked.size
        first = rng.integers(len(filled), size=tries)
        # A partner from about the same level, as otherwise the product is stuck at the shallower one.
        reach = len(filled) ** rng.random(tries) * rng.choice([-1, 1], tries)
        second = (first + reach.astype(int)) % len(filled)
        letter = rng.integers(draft.ranked.size, len(draft.costs), size=tries)
        factors = np.column_stack([filled[first], filled[second], letter])
        _recombine(draft, factors, RECIPES[rng.integers(len(RECIPES), size=tries)])

        cheapest = draft.costs[draft.ranked[:, 0]]
        draft.ceilings[:] = 0
        np.maximum.at(draft.ceilings, level_of_entry, cheapest + cheapest // 4)
        draft.ceilings[:] = np.maximum.accumulate(draft.ceilings[::-1])[::-1]
        missing, were_missing = int((cheapest == EMPTY).sum()), missing
        if missing > 0.8 * were_missing:
            if (stalls := stalls + (missing == were_missing)) > MAX_STALLS:
                raise RefusedError(f"the classical solver needs words of over {draft.words.shape[1]:,} moves here")
            if draft.words.size < MAX_LETTERS:
                draft = draft._replace(words=np.pad(draft.words, [(0, 0), (0, draft.words.shape[1] // 2)]))
        elif not missing:
            rounds, total, earlier_total = rounds + 1, draft.costs[filled].mean(), total
            if abs(total / earlier_total - 1) < MIN_GAIN_PER_ROUND:
                break
    return draft


@njit(cache=True, nogil=True)
def _offer_all(draft: _Draft, elements: np.ndarray, letters: np.ndarray) -> None:
    word, spare = np.empty(draft.words.shape[1], np.int16), np.empty_like(elements[0])
    for i in range(len(elements)):
        _copy(letters[i], word, letters.shape[1])
        _sift(draft, elements[i], word, letters.shape[1], spare)


@njit(cache=True, nogil=True)
def _recombine(draft: _Draft, factors: np.ndarray, recipes: np.ndarray) -> None:
    word = np.empty(draft.words.shape[1], np.int16)
    element, spare = np.empty_like(draft.elements[0]), np.empty_like(draft.elements[0])
    for i in range(len(factors)):
        for position in range(len(element)):
            element[position] = position
        length = np.int64(0)
        for part in recipes[i]:
            if part and length >= 0:
                length = _append(draft, factors[i, abs(part) - 1], part < 0, element, word, length, spare)
        _sift(draft, element, word, length, spare)


@njit(cache=True, _nrt=False)  # counting references to the draft's arrays would take most of the time
def _sift(draft: _Draft, element: np.ndarray, word: np.ndarray, length: int, spare: np.ndarray) -> None:
    """Offers the word to its entry, then follows it by the word that undoes it there, and so on down the chain."""
    first_letter = draft.ranked.size
    for position in range(len(element)):
        if length <= 0:
            return
        if element[position] == position:
            continue
        cost = 0
        for i in range(length):
            cost += draft.costs[first_letter + word[i]]
        if cost > draft.ceilings[position]:
            return
        _keep(draft, draft.ranked[draft.entry[position, element[position]]], element, word, length, cost)
        source = position
        while element[source] != position:
            source += 1
        undo = draft.ranked[draft.entry[position, source], 0]
        if draft.costs[undo] == EMPTY:
            return
        length = _append(draft, undo, np.bool_(False), element, word, length, spare)


@njit(inline="always")
def _keep(draft: _Draft, rows: np.ndarray, element: np.ndarray, word: np.ndarray, length: int, cost: int) -> None:
    """Puts the word in place of a dearer one for the same permutation, or else of the entry's dearest."""
    if cost >= draft.costs[rows[-1]]:
        return
    rank = 0
    while rank < len(rows) - 1 and draft.costs[rows[rank]] < EMPTY:
        position = len(element) - 1
        while position >= 0 and draft.elements[rows[rank], position] == element[position]:
            position -= 1
        if position < 0:
            break
        rank += 1
    row = rows[rank]
    if cost < draft.costs[row]:
        _copy(element, draft.elements[row], len(element))
        _copy(word, draft.words[row], length)
        draft.lengths[row], draft.costs[row] = length, cost
        while rank and draft.costs[rows[rank - 1]] > cost:
            rows[rank], rows[rank - 1] = rows[rank - 1], row
            rank -= 1


@njit(cache=True, _nrt=False)
def _append(
    draft: _Draft, row: int, inverted: bool, element: np.ndarray, word: np.ndarray, length: int, spare: np.ndarray
) -> int:
    """Follows the word by a row's, cancelling at the joint. Returns the new length, or -1 if it is too long."""
    count = draft.lengths[row]
    for i in range(count):
        letter = draft.inverse[draft.words[row, count - 1 - i]] if inverted else draft.words[row, i]
        if length and word[length - 1] == draft.inverse[letter]:
            length -= 1
        elif length + count - i > len(word):
            return -1
        else:
            word[length] = letter
            length += 1
    _copy(element, spare, len(element))
    factor = draft.elements[row]
    if inverted:
        for position in range(len(element)):
            element[factor[position]] = spare[position]
    else:
        for position in range(len(element)):
            element[position] = spare[factor[position]]
    return length


@njit(inline="always")
def _copy(source: np.ndarray, target: np.ndarray, count: int) -> None:
    """Slice assignment takes seconds to compile."""
    for i in range(count):
        target[i] = source[i]
