"""What `rl jobs watch` prints."""

import time
from collections.abc import Iterator
from datetime import datetime

from jobs.describing import activity, fraction_done
from state.job_records import Job, Shard

STEPS_OF_PROGRESS = 10


class Events:
    """Turns successive looks at a job into a line for each thing that has changed."""

    def __init__(self) -> None:
        self._last: dict[int, object] = {}
        self._told: set[tuple[float, str]] = set()

    def since_last(self, job: Job) -> Iterator[str]:
        for index, shard in enumerate(job.shards):
            name = f"shard {index + 1}: " if len(job.shards) > 1 else ""
            events = [event for event in _machine_events(shard) if event not in self._told]
            self._told.update(events)
            fraction, doing = fraction_done(shard), activity(shard)
            now = shard.state, shard.stalled or doing, int(fraction * STEPS_OF_PROGRESS)
            if now != self._last.get(index):
                self._last[index] = now
                parts = [shard.state, f"{fraction:.0%}" if 0 < fraction < 1 else "", doing]
                events.append((time.time(), ", ".join(filter(None, parts))))
            yield from (f"{datetime.fromtimestamp(moment):%H:%M:%S} {name}{text}" for moment, text in events)


def _machine_events(shard: Shard) -> Iterator[tuple[float, str]]:
    for attempt in shard.attempts:
        if attempt.place and attempt.target["provider"] != "local":
            yield attempt.requested, f"machine {attempt.name} in {attempt.place}"
        if attempt.ended and attempt is not shard.attempts[-1]:
            yield attempt.ended, f"{attempt.outcome}; going on from its checkpoint"
