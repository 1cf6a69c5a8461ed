"""Dealing states out to shards."""

import heapq
from itertools import groupby

from jobs.steps import without_options


def balance(work: dict[int, float], count: int) -> list[list[int]]:
    """Each state, heaviest first, goes to the shard with the least work so far."""
    shards: list[tuple[float, int, list[int]]] = [(0.0, index, []) for index in range(count)]
    for state_id in sorted(work, key=work.__getitem__, reverse=True):
        load, index, ids = shards[0]
        ids.append(state_id)
        heapq.heapreplace(shards, (load + work[state_id], index, ids))
    return [sorted(ids) for _, _, ids in sorted(shards, key=lambda shard: shard[1])]


def spell_ids(ids: list[int]) -> str:
    """Rising ids as `--ids` reads them: `0-2,7`."""
    ranges = [[pair[1] for pair in run] for _, run in groupby(enumerate(ids), lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in ranges)


def with_ids(words: list[str], ids: str) -> list[str]:
    """The command with its `--ids`, if it had any, replaced."""
    return [*without_options(words, {"--ids": 1}), "--ids", ids]
