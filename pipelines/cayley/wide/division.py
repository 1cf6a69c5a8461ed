"""Dividing a beam among shards, on the host."""

from collections.abc import Iterator, Mapping

import numpy as np

from pipelines.cayley.wide.kernels import NO_HASH, OWNER_BITS, Beam
from pipelines.cayley.wide.shape import BANNED_STEPS, Shape

VISITED = [f"visited.{age}" for age in range(BANNED_STEPS)]
"""In a saved beam, the names of the ascending hashes of each recent step."""


def divide(saved: Mapping[str, np.ndarray], shape: Shape) -> tuple[list[int], int, Iterator[list[np.ndarray]]]:
    """How many states each shard gets, the length to which its arrays are padded, and those arrays.

    Parents may live anywhere, so they are dealt out evenly, in order. Visited hashes go to their owners.
    """
    columns = [np.array_split(saved[name], shape.shards) for name in Beam._fields]
    columns += [by_owner(saved.get(name, np.zeros(0, np.int64)), shape.shards) for name in VISITED]
    longest = max(len(part) for column in columns for part in column)
    rows = max(longest, min(16 << (longest // 16).bit_length(), shape.capacity))  # few shapes, few compilations
    parts = ([padded(part, rows) for part in shard] for shard in zip(*columns, strict=True))
    return list(map(len, columns[0])), rows, parts


def by_owner(hashes: np.ndarray, shards: int) -> list[np.ndarray]:
    """Cuts ascending hashes where `kernels.owner_of` changes."""
    tops = [-(-(shard << OWNER_BITS) // shards) - (1 << (OWNER_BITS - 1)) for shard in range(1, shards)]
    return np.split(hashes, np.searchsorted(hashes, np.array(tops, np.int64) << (64 - OWNER_BITS)))


def padded(array: np.ndarray, rows: int) -> np.ndarray:
    """[1, rows, ...]: one lane. Hashes stay in order."""
    lane = np.full((1, rows, *array.shape[1:]), NO_HASH if array.dtype == np.int64 else 0, array.dtype)
    lane[0, : len(array)] = array
    return lane
