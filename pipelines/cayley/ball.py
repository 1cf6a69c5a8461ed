"""The breadth-first ball around the goal: exact distances, and the end of every search."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from pipelines.cayley.pieces import Pieces
from pipelines.cayley.puzzle import Moves
from pipelines.cayley.simd import prefetch
from pipelines.files import cache_folder, replacing

DEFAULT_STATES = 12_000_000
MAX_DEPTH = 254
MAX_LOAD = 0.75
MAX_LAYER_BYTES = 1 << 30
MAX_CHILDREN_PER_STATE = 8
DEPTH_BITS = np.uint64(255)
AHEAD = 16
"""How many look-ups before its turn an entry is prefetched."""


@dataclass(frozen=True, eq=False)
class Ball:
    """table: uint64 [a power of two], open addressing. An entry is a state's hash, its low byte replaced by depth + 1.

    layers: the number of states at each distance. The table may also hold part of the next layer.
    """

    pieces: Pieces
    table: np.ndarray
    layers: list[int]

    @classmethod
    def build(cls, pieces: Pieces, max_states: int = DEFAULT_STATES) -> "Ball":
        """The deepest ball of at most `max_states` states."""
        max_states = min(max_states, MAX_LAYER_BYTES // max(pieces.home.nbytes, 1))
        frontier, layers = pieces.home[None], [1]
        table = _rehash(state_hashes(frontier, pieces.keys) & ~DEPTH_BITS | np.uint64(1), 16)
        while len(layers) <= MAX_DEPTH:
            children, room = len(frontier) * len(pieces.step), max_states - sum(layers)
            expected = layers[-1] ** 2 / layers[-2] if len(layers) > 1 else 0
            if expected > room or children > MAX_CHILDREN_PER_STATE * max_states:
                break
            room = min(room, children)
            if (sum(layers) + room) > MAX_LOAD * len(table):
                table = _rehash(table, 1 << int((sum(layers) + room) / MAX_LOAD).bit_length())
            layer = np.empty((room, pieces.count), frontier.dtype)
            size = _add_layer(table, frontier, pieces.step_back, pieces.keys, len(layers), layer)
            if size <= 0:
                break
            frontier = layer[:size]
            layers.append(size)
        table.flags.writeable = False  # as when mapped from the cache, so that both use one compiled kernel
        return cls(pieces, table, layers)

    @classmethod
    def cached(cls, pieces: Pieces, max_states: int = DEFAULT_STATES) -> "Ball":
        """As `build`, but mapped from a file that all workspaces and processes share."""
        path = cache_folder() / f"ball-2-{pieces.puzzle.fingerprint}-{max_states}.npy"
        if not path.exists():
            ball = cls.build(pieces, max_states)
            with replacing(path) as scratch:
                layers = np.array(ball.layers + [0] * (MAX_DEPTH + 2 - len(ball.layers)), np.uint64)
                np.save(scratch, np.concatenate([layers, ball.table]))
        layers, table = np.split(np.asarray(np.load(path, mmap_mode="r")), [MAX_DEPTH + 2])
        return cls(pieces, table, layers[layers > 0].tolist())

    @property
    def depth(self) -> int:
        """Every state this near the goal is in the ball."""
        return len(self.layers) - 1

    @property
    def growth(self) -> float:
        """How many times larger each further layer is taken to be."""
        return max(self.layers[-1] / self.layers[-2] if self.depth else 1, 1.1)

    def distances(self, states: np.ndarray) -> np.ndarray:
        """int16 [n]: the distance of each piece state [n, pieces] to the goal, or -1 outside the ball."""
        return look_up(self.table, state_hashes(states, self.pieces.keys))

    def path_to_goal(self, state: np.ndarray) -> Moves | None:
        """A shortest path from a piece state. None outside the ball, and where the hit was a hash collision."""
        path: Moves = []
        distance = self.distances(state[None])[0]
        if distance < 0:
            return None
        for left in reversed(range(distance)):
            children = self.pieces.step.take(state, axis=1)
            closer = np.flatnonzero(self.distances(children) == left)
            if not len(closer):
                return None
            path.append(int(closer[0]))
            state = children[closer[0]]
        return path if np.array_equal(self.pieces.decode(state[None])[0], self.pieces.puzzle.goal) else None


@njit(cache=True, nogil=True)
def state_hashes(states: np.ndarray, keys: np.ndarray) -> np.ndarray:
    hashes = np.zeros(len(states), np.uint64)
    for i in range(len(states)):
        for piece in range(states.shape[1]):
            hashes[i] ^= keys[piece, states[i, piece]]
    return hashes


@njit(inline="always")
def write_child(
    parents: np.ndarray, parent: int, step: np.ndarray, move: int, keys: np.ndarray, out: np.ndarray, row: int
) -> np.uint64:
    """Writes a child into `out[row]` and returns its hash."""
    child_hash = np.uint64(0)
    for piece in range(parents.shape[1]):
        position = step[move, parents[parent, piece]]
        out[row, piece] = position
        child_hash ^= keys[piece, position]
    return child_hash


@njit(cache=True, nogil=True)
def look_up(table: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    distances = np.empty(len(hashes), np.int16)
    for i in range(len(hashes)):
        prefetch(table, _first_slot(table, hashes[min(i + AHEAD, len(hashes) - 1)]))
        distances[i] = np.int16(table[_slot(table, hashes[i])] & DEPTH_BITS) - 1
    return distances


@njit(inline="always")
def _first_slot(table: np.ndarray, state_hash: np.uint64) -> np.int64:
    return np.int64(state_hash >> np.uint64(8)) & (len(table) - 1)


@njit(inline="always")
def _slot(table: np.ndarray, state_hash: np.uint64) -> np.int64:
    """Where the state is, or the empty slot where it would go."""
    slot = _first_slot(table, state_hash)
    while table[slot] and table[slot] ^ state_hash > DEPTH_BITS:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@njit(cache=True)
def _rehash(entries: np.ndarray, size: int) -> np.ndarray:
    table = np.zeros(size, np.uint64)
    for entry in entries:
        if entry:
            table[_slot(table, entry)] = entry
    return table


@njit(cache=True, nogil=True)
def _add_layer(
    table: np.ndarray, frontier: np.ndarray, step: np.ndarray, keys: np.ndarray, depth: int, layer: np.ndarray
) -> int:
    """Fills `layer` with the unseen neighbours of the frontier. Returns their number, or -1 if they do not fit."""
    children = np.empty((len(step), frontier.shape[1]), frontier.dtype)
    hashes = np.empty(len(step), np.uint64)
    size = 0
    for parent in range(len(frontier)):
        for move in range(len(step)):
            hashes[move] = write_child(frontier, parent, step, move, keys, children, move)
            prefetch(table, _first_slot(table, hashes[move]))
        for move in range(len(step)):
            slot = _slot(table, hashes[move])
            if table[slot]:
                continue
            if size == len(layer):
                return -1
            table[slot] = hashes[move] & ~DEPTH_BITS | np.uint64(depth + 1)
            for piece in range(layer.shape[1]):
                layer[size, piece] = children[move, piece]
            size += 1
    return size
