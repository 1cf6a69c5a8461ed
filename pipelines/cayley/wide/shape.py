"""The sizes of the tensor step's buffers, and the memory that they take."""

import math
from bisect import bisect_right
from typing import NamedTuple

from pipelines.cayley.pieces import Pieces

BANNED_STEPS = 8
"""A state that was in the beam this recently may not enter it again."""
SPREAD = 6
"""Hashes share states out by chance, so a buffer has room for this many standard deviations above its mean."""
ROOMY_INTAKE = 1 << 23
"""Up to this many candidates are taken in at once, to save rounds. Beyond that, memory matters more."""
SLICE_IN_CHUNKS = 8
MERGE_BYTES = 64
"""Scratch space for each state in the pool, while it is sorted."""
CHUNK_BYTES = 1 << 15
"""Scratch space for each state of a chunk: activations, or a slice of candidates."""
CPU_CHUNK = 1 << 11
HOST_SHARE, GPU_SHARE, TPU_SHARE = 0.7, 0.85, 0.92
"""Of the free memory. A host also holds the history, and torch's allocator loses more between blocks than XLA's."""
RUNGS = sorted({(4 + quarter) << octave >> 2 for octave in range(34) for quarter in range(4)})
"""Buffers are made for these widths, four to an octave, so that searches of about one width can share them."""


class Shape(NamedTuple):
    """What one shard holds of each of `lanes` beams.

    capacity: states. slices: exchanges in a round. drawn: the candidates built for one exchange.
    quota: how many of those can go to one shard.
    """

    shards: int
    lanes: int
    capacity: int
    slices: int
    drawn: int
    quota: int

    @classmethod
    def plan(cls, width: int, lanes: int, shards: int, chunk: int) -> "Shape":
        def padded(mean: int) -> int:
            return mean + math.ceil(SPREAD * math.sqrt(mean)) * (shards > 1)

        share = math.ceil(width / shards)
        intake = max(min(2 * share, ROOMY_INTAKE // (lanes * shards)), share // 2, 16)
        slices = math.ceil(intake / max(SLICE_IN_CHUNKS * chunk // lanes, 1))
        each = math.ceil(intake / slices / shards)
        return cls(shards, lanes, padded(share), slices, each * shards, padded(each))

    @property
    def pool(self) -> int:
        """Room for the survivors so far, and behind them for what one round brings."""
        return self.capacity + self.slices * self.shards * self.quota

    def bytes_needed(self, pieces: Pieces) -> int:
        """On each device, at the peak of a step."""
        state = pieces.home.nbytes
        slot = state + 4 + 4 + 8 * BANNED_STEPS + 4 * len(pieces.step)
        pooled = state + 4 + 8 + 8
        scratch = max(MERGE_BYTES * self.pool, (state + 40) * self.capacity)
        return self.lanes * (slot * self.capacity + pooled * self.pool + scratch)


def rung(width: int) -> int:
    return RUNGS[bisect_right(RUNGS, width - 1)]


def widest(pieces: Pieces, shards: int, memory: int, chunk: int, max_index: int) -> int:
    """The widest beam on this many devices, each with this many bytes for it."""

    def too_wide(width: int) -> bool:
        shape = Shape.plan(width, 1, shards, chunk)
        largest_count = max((shape.capacity + 1) * len(pieces.step), shards * shape.pool)
        return shape.bytes_needed(pieces) + CHUNK_BYTES * chunk > memory or largest_count > max_index

    return RUNGS[max(bisect_right(RUNGS, False, key=too_wide) - 1, 0)]


def chunk_for(memory: int) -> int:
    """A larger device is also faster, and needs larger chunks to be kept busy."""
    return 1 << min(max((memory >> 19).bit_length() - 1, 10), 17)
