"""The beam step for CPUs: score every child, then hash and build only the best."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
from numba import njit

from pipelines.cayley.ball import AHEAD, Ball, look_up, state_hashes, write_child
from pipelines.cayley.beam import Scorer, Step
from pipelines.cayley.pieces import Pieces
from pipelines.cayley.simd import aligned_zeros, prefetch
from pipelines.machine import free_memory

BUCKET = 8
"""Hashes in one cache line of the table of visited states. The oldest makes way, so about 8 steps stay banned."""
MIN_BUCKETS = 1 << 12
SAMPLE = 2048
OVERSHOOT = 1.5
MIN_STATES_PER_THREAD = 256
BATCH = 64
MAX_CHILDREN = 2**32


def bytes_needed(pieces: Pieces, width: int, steps: int) -> int:
    """Peak memory of one beam, its history included."""
    per_slot = 4 * len(pieces.step) + 2 * (pieces.home.nbytes + 4) + 24 + 4 * steps
    return width * per_slot + 8 * BUCKET * _bucket_count(width)


def widest(pieces: Pieces, steps: int) -> int:
    """The widest beam that the free memory holds, and whose children can be numbered in 32 bits."""
    per_slot = bytes_needed(pieces, 1 << 20, steps) >> 20
    return min(int(0.8 * free_memory()) // per_slot, MAX_CHILDREN // len(pieces.step))


def _bucket_count(width: int) -> int:
    return max(1 << (width - 1).bit_length(), MIN_BUCKETS)


class CpuBeam:
    """Holds one search at a time. Its kernels release the GIL, so beams in different threads run side by side."""

    def __init__(self, ball: Ball, scorer: Scorer, threads: int = 1) -> None:
        self.ball, self.pieces, self.scorer, self.threads = ball, ball.pieces, scorer, threads
        self.memory = float(scorer.memory)
        self.pool = ThreadPoolExecutor(threads)

    def start(self, roots: np.ndarray, width: int) -> None:
        self.width, self.states = width, roots
        self.scores = np.zeros(len(roots), np.float32)
        self.banned = np.full(len(roots), -1, np.int32)
        self.child_scores = np.empty((max(width, len(roots)), len(self.pieces.step)), np.float32)
        self.visited = aligned_zeros((_bucket_count(width), BUCKET), np.uint64)
        for root_hash in state_hashes(roots, self.pieces.keys):
            self.visited[root_hash % np.uint64(len(self.visited)), 0] = root_hash

    def step(self) -> Step:
        scores = self._score_children().reshape(-1)
        states = np.empty((self.width, self.pieces.count), self.states.dtype)
        links, hashes = np.empty(self.width, np.uint32), np.empty(self.width, np.uint64)
        size, floor, wanted = 0, np.float32(-np.inf), OVERSHOOT * self.width
        # Duplicates may leave the beam short, so take ever more candidates until it is full or none is left.
        while size < self.width and floor < np.inf:
            ceiling = _quantile(scores, wanted)
            candidates = _candidates(scores, floor, ceiling)
            candidates.sort()
            survivors = (states, links, hashes)
            size = _admit(candidates, self.states, self.pieces.step, self.pieces.keys, self.visited, survivors, size)
            floor, wanted = ceiling, wanted * OVERSHOOT
        self.states, links = states[:size], links[:size]
        self.scores, self.banned = _inherit(scores, links, self.pieces.puzzle.inverse)
        in_ball = np.flatnonzero(look_up(self.ball.table, hashes[:size]) >= 0)
        return Step(links, 0, float(self.scores[0]) if size else np.inf, in_ball, self.states[in_ball])

    def save(self) -> dict[str, np.ndarray]:
        return {"states": self.states, "scores": self.scores, "banned": self.banned, "buckets": self.visited}

    def restore(self, saved: Mapping[str, np.ndarray], width: int) -> None:
        self.start(np.asarray(saved["states"]), width)
        self.scores[:], self.banned[:] = saved["scores"], saved["banned"]
        self.visited[:] = saved.get("buckets", self.visited)

    def _score_children(self) -> np.ndarray:
        child_scores = self.child_scores[: len(self.states)]

        def score(part: slice) -> None:
            self.scorer.costs(self.states[part], child_scores[part])
            _add_parents(child_scores[part], self.scores[part], self.banned[part], self.memory)

        threads = min(self.threads, len(self.states) // MIN_STATES_PER_THREAD)
        if threads <= 1:
            score(slice(None))
        else:
            bounds = [len(self.states) * i // threads for i in range(threads + 1)]
            list(self.pool.map(score, [slice(*bound) for bound in pairwise(bounds)]))
        return child_scores


def _quantile(scores: np.ndarray, wanted: float) -> np.float32:
    """A score with about `wanted` others at or below it, judged from a sample."""
    if wanted >= len(scores):
        return np.float32(np.inf)
    sample = _sample(scores)
    rank = int(len(sample) * wanted / len(scores))
    sample.partition(rank)
    return sample[rank]


@njit(cache=True, nogil=True)
def _sample(scores: np.ndarray) -> np.ndarray:
    """Golden-ratio strides, since an even stride could meet the same move of every parent."""
    sample = np.empty(min(SAMPLE, len(scores)), np.float32)
    for i in range(len(sample)):
        sample[i] = scores[int(i * 0.6180339887498949 % 1 * len(scores))]
    return sample


@njit(cache=True, nogil=True)
def _add_parents(child_scores: np.ndarray, scores: np.ndarray, banned: np.ndarray, memory: float) -> None:
    for parent in range(len(scores)):
        inherited = np.float32(memory) * scores[parent]
        for move in range(child_scores.shape[1]):
            child_scores[parent, move] += inherited
        if banned[parent] >= 0:
            child_scores[parent, banned[parent]] = np.inf


@njit(cache=True, nogil=True)
def _candidates(scores: np.ndarray, floor: np.float32, ceiling: np.float32) -> np.ndarray:
    """uint64: each child with a finite score in (floor, ceiling], as its score's rank order above its index."""
    ceiling = min(ceiling, np.finfo(np.float32).max)
    count = 0
    for child in range(len(scores)):
        count += (scores[child] > floor) & (scores[child] <= ceiling)
    candidates = np.empty(count + 1, np.uint64)
    bits = scores.view(np.int32)
    size = np.uint64(0)
    for child in range(len(scores)):
        ordered = np.uint32(bits[child] ^ (bits[child] >> 31 | -(2**31)))
        candidates[size] = np.uint64(ordered) << np.uint64(32) | np.uint64(child)
        size += np.uint64((scores[child] > floor) & (scores[child] <= ceiling))
    return candidates[:count]


@njit(cache=True, nogil=True, error_model="numpy")
def _admit(
    candidates: np.ndarray,
    parents: np.ndarray,
    step: np.ndarray,
    keys: np.ndarray,
    visited: np.ndarray,
    survivors: tuple[np.ndarray, np.ndarray, np.ndarray],
    size: int,
) -> int:
    """Appends candidates to the survivors in order, skipping visited states, until the beam is full."""
    states, links, hashes = survivors
    moves, last_bucket = np.uint32(len(step)), np.uint64(len(visited) - 1)
    done = 0
    while done < len(candidates) and size < len(states):
        # Build a batch first, so that its buckets are on their way before they are needed.
        batch = range(size, size + min(BATCH, len(candidates) - done, len(states) - size))
        for slot in batch:
            upcoming = np.uint32(candidates[min(done + AHEAD, len(candidates) - 1)])
            prefetch(parents, upcoming // moves * parents.shape[1])
            link = links[slot] = np.uint32(candidates[done])
            hashes[slot] = write_child(parents, link // moves, step, link % moves, keys, states, np.uint64(slot))
            prefetch(visited, (hashes[slot] & last_bucket) * np.uint64(BUCKET))
            done += 1
        for slot in batch:
            if _visit(visited, hashes[slot] & last_bucket, hashes[slot]):
                links[size], hashes[size] = links[slot], hashes[slot]
                for piece in range(states.shape[1]):
                    states[np.uint64(size), piece] = states[np.uint64(slot), piece]
                size += 1
    return size


@njit(inline="always")
def _visit(visited: np.ndarray, bucket: np.uint64, state_hash: np.uint64) -> bool:
    """Records the state, and says whether it is new."""
    known = False
    for i in range(BUCKET):
        known |= visited[bucket, i] == state_hash
    if not known:
        for i in range(BUCKET - 1, 0, -1):
            visited[bucket, i] = visited[bucket, i - 1]
        visited[bucket, 0] = state_hash
    return not known


@njit(cache=True, nogil=True, error_model="numpy")
def _inherit(child_scores: np.ndarray, links: np.ndarray, inverse: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each survivor's score, and the move that would take it straight back."""
    scores, banned = np.empty(len(links), np.float32), np.empty(len(links), np.int32)
    for i in range(len(links)):
        scores[i], banned[i] = child_scores[links[i]], inverse[links[i] % np.uint32(len(inverse))]
    return scores, banned
