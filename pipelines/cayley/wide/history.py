"""The links from each step's survivors to their parents, which outgrow the beam itself."""

import math
import tempfile

import numpy as np

from pipelines.files import cache_folder
from pipelines.machine import free_memory, total_memory

SMALL_BYTES = 1 << 22
SPARE_SHARE = 0.15
"""Of the host's memory. An array that would leave less than this free goes to disk."""
BLOCK = 1 << 22


def host_array(shape: tuple[int, ...], dtype: type | np.dtype) -> np.ndarray:
    """An array to fill: in memory while there is enough, else in a file that goes when the array does."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if _fits_memory(size):
        return np.empty(shape, dtype)
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()) as file:  # not the system's folder, which may be in memory
        # Written out, so that a full disk is an error here and not a crash when a page is touched.
        file.writelines(bytes(min(BLOCK, size - start)) for start in range(0, size, BLOCK))
        file.flush()
        return np.memmap(file, dtype, "r+", shape=shape)


def spilled(links: np.ndarray) -> np.ndarray:
    """The same links, moved to disk if memory is short."""
    if isinstance(links, np.memmap) or _fits_memory(links.nbytes):
        return links
    copy = host_array(links.shape, links.dtype)
    copy[:] = links
    return copy


def prune(history: list[np.ndarray], move_count: int, depth: int, index: int) -> int:
    """Forgets the states without a descendant in the beam, which is nearly all of them, and renumbers the others.

    State `index` at `depth` stays too, and its new index is returned. Roots keep theirs.
    """
    for level in reversed(range(1, len(history))):
        links, blocks = history[level], [slice(start, start + BLOCK) for start in range(0, len(history[level]), BLOCK)]
        kept = np.zeros(len(history[level - 1]), bool)
        for block in blocks:
            kept[links[block] // move_count] = True
        if level == depth:
            kept[index] = True
        numbers = kept.cumsum(dtype=np.min_scalar_type(len(kept)))
        for block in blocks:
            parents, moves = np.divmod(links[block], move_count)
            links[block] = (numbers[parents] - 1).astype(links.dtype) * move_count + moves
        history[level - 1] = spilled(history[level - 1][kept])
        index = int(numbers[index]) - 1 if level == depth else index
    return index


def _fits_memory(size: int) -> bool:
    return size < SMALL_BYTES or free_memory() - size > SPARE_SHARE * total_memory()
