"""Exact windows: any stretch of a path whose effect lies in the ball is replaced by a shortest word for it."""

import numpy as np
from numba import njit

from pipelines.cayley.ball import Ball, look_up, write_child
from pipelines.cayley.polish.toolkit import Attempt, Toolkit, states_along
from pipelines.cayley.puzzle import Moves

SPAN_IN_DEPTHS = 8
"""The longest window looked at, as a multiple of the ball's depth."""


def windows(kit: Toolkit, attempt: Attempt) -> Moves:
    return exact_windows(kit, attempt.path, SPAN_IN_DEPTHS * (kit.window_ball.depth + 1))


def exact_windows(kit: Toolkit, path: Moves, span: int) -> Moves:
    """Repeats until no window of up to `span` moves, and no tail, can be shortened."""
    while len(shorter := _best_tail(kit.goal_ball, _best_windows(kit.window_ball, path, span))) < len(path):
        path = shorter
    return path


def _best_tail(ball: Ball, path: Moves) -> Moves:
    """At the end of a path, unlike inside it, alike pieces may change places."""
    states = states_along(ball.pieces, path)
    distances = ball.distances(states)
    cut = int(np.where(distances >= 0, np.arange(len(states)) + distances, len(states)).argmin())
    tail = ball.path_to_goal(states[cut]) if cut + distances[cut] < len(path) else None
    return path if tail is None else path[:cut] + tail


def _best_windows(ball: Ball, path: Moves, span: int) -> Moves:
    """Replaces the set of disjoint windows that saves most."""
    pieces, span = ball.pieces, min(span, len(path))
    hashes = _window_hashes(np.array(path, np.int64), span, pieces.step_back, pieces.keys, pieces.home)
    distances = look_up(ball.table, hashes.reshape(-1)).reshape(hashes.shape)
    lengths = np.arange(1, span + 1)
    fits = lengths <= np.arange(len(path) + 1)[:, None]
    savings = np.where(fits & (distances >= 0), lengths - distances, 0)

    saved, last_window = np.zeros(len(path) + 1, np.int64), {}
    for end in np.flatnonzero(savings.any(axis=1)).tolist():
        totals = savings[end, :end] + saved[end - lengths[:end]]
        if totals.max() > saved[end]:
            saved[end:], last_window[end] = totals.max(), end - 1 - int(totals.argmax())
    path, start = list(path), len(path)
    for end in reversed(last_window):
        if end <= start:
            start = last_window[end]
            if (word := ball.path_to_goal(states_along(pieces, path[start:end])[0])) is not None:
                path[start:end] = word
    return path


@njit(cache=True, nogil=True)
def _window_hashes(
    path: np.ndarray, span: int, step_back: np.ndarray, keys: np.ndarray, home: np.ndarray
) -> np.ndarray:
    """uint64 [len(path) + 1, span]: at [end, k], the hash of the state that the k + 1 moves before `end` solve."""
    hashes = np.zeros((len(path) + 1, span), np.uint64)
    state = np.empty((1, len(home)), home.dtype)
    for end in range(len(path) + 1):
        for piece in range(len(home)):
            state[0, piece] = home[piece]
        for k in range(min(span, end)):
            hashes[end, k] = write_child(state, 0, step_back, path[end - 1 - k], keys, state, 0)
    return hashes
