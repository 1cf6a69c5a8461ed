"""Jobs in words and as JSON."""

import re
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from jobs import results
from jobs.placement import Placement
from jobs.worker.order import LAST_WORDS
from state.job_records import Job, Shard
from state.wording import count, duration

STEPS_OF_PROGRESS = 10


def plan(placement: Placement, command: str) -> str:
    target, estimate = placement.target, placement.estimate
    about = "about" if estimate.complete else "at least"
    machine = ", ".join(
        filter(None, [target.machine, "Spot" * target.spot, f"${target.price:,.2f} an hour" * bool(target.price)])
    )
    cost = f"{about} ${estimate.cost:,.2f}, at most ${placement.most_cost:,.2f}" if target.price else "nothing"
    lines = {
        "command": command,
        "target": target.name + f" × {placement.shards}" * (placement.shards > 1) + f" ({machine})" * bool(machine),
        "time": f"{about} {duration(estimate.seconds)} (from {estimate.basis})",
        "limit": f"stopped after {duration(placement.limit_seconds)}",
        "memory": f"about {estimate.memory_gb:,.1f} GB of {target.memory_gb:g}",
        "cost": cost,
    }
    return "\n".join(f"{name:8} {text}" for name, text in lines.items())


def abridged(request: Any) -> Any:
    """A request without the worker's packed source, which no person can read."""
    if isinstance(request, dict):
        return {key: abridged(value) for key, value in request.items()}
    if isinstance(request, list):
        return [*map(abridged, request)]
    return re.sub(r"[A-Za-z0-9+/=]{1000,}", "...", request) if isinstance(request, str) else request


def _report(shard: Shard) -> dict[str, Any]:
    return shard.attempts[-1].report if shard.attempts else {}


def fraction_done(shard: Shard) -> float:
    """Each step counts the same."""
    report = _report(shard)
    progress = (report.get("progress") or {}) if report.get("state") != "done" else {}
    within = min(progress["done"] / progress["total"], 1) if progress.get("total") else 0
    return (report.get("step", shard.next_step) + within) / len(shard.steps)


def activity(shard: Shard) -> str:
    """What the shard is doing, or why it is not."""
    attempt, report = shard.current, _report(shard)
    if shard.note or not attempt:
        return shard.note
    if shard.stalled:
        return f"stalled: no progress for {duration(time.time() - report['progressed'])}"
    if attempt.outcome or report.get("state") in LAST_WORDS:
        return "stopping"
    if report.get("state") == "running":
        return f"step {report['step'] + 1} of {len(shard.steps)}"
    return "waiting for its turn" if shard.state == "queued" else "preparing" if report else "starting"


def headline(job: Job) -> str:
    doing = [activity(shard) for shard in job.shards]
    if len(job.shards) == 1:
        note = (_report(job.shards[0]).get("progress") or {}).get("note") if job.state == "running" else None
        return ": ".join(filter(None, [doing[0], note]))
    troubles = [text for text, shard in zip(doing, job.shards, strict=True) if shard.note or shard.stalled]
    return "; ".join(
        [f"{sum(shard.state == 'done' for shard in job.shards)} of {len(job.shards)} shards done", *troubles[:1]]
    )


def as_json(job: Job) -> dict[str, Any]:
    shards = [
        {
            "state": shard.state,
            "note": activity(shard),
            "ids": shard.ids or None,
            "progress": round(fraction_done(shard), 4),
            "machines": [
                {
                    "name": each.name,
                    "place": each.place,
                    "seconds": round(each.seconds, 1),
                    "outcome": each.outcome or None,
                }
                for each in shard.attempts
            ],
        }
        for shard in job.shards
    ]
    return {
        "job": job.id,
        "state": job.state,
        "note": headline(job),
        "stalled": any(shard.stalled for shard in job.shards),
        "progress": round(sum(map(fraction_done, job.shards)) / len(job.shards), 4),
        "target": job.target_name,
        "command": job.command,
        "seconds": round(sum(attempt.seconds for shard in job.shards for attempt in shard.attempts), 1),
        "cost": round(job.cost, 4),
        "runs": job.runs,
        "files": [str(path) for path in other_files(job)],
        "shards": shards,
    }


def other_files(job: Job) -> list[Path]:
    """What the job wrote besides runs."""
    folders = [results.files_folder(job, index) for index in range(len(job.shards))]
    return [
        path for folder in folders for name, path in results.files_in(folder).items() if not name.startswith("runs/")
    ]


def details(job: Job) -> str:
    facts = as_json(job)
    lines = [
        f"Job {job.id} is {job.state}" + f": {facts['note']}" * bool(facts["note"]),
        f"{job.command}",
        f"{facts['progress']:.0%} done on {job.target_name}, in {duration(facts['seconds'])}, for ${job.cost:,.2f}",
    ]
    if len(job.shards) > 1:
        for number, shard in enumerate(facts["shards"], 1):
            lines.append(f"shard {number}: {shard['state']}, {shard['progress']:.0%} {shard['note']}".rstrip())
    lines += [f"run {run}" for run in job.runs]
    lines += [f"file {path}" for path in facts["files"][:20]]
    if len(facts["files"]) > 20:
        lines.append(f"and {count(len(facts['files']) - 20, 'more file')}")
    if job.state in ("failed", "cancelled"):
        lines.append(f"`rl jobs logs {job.id}` shows its output, and `rl jobs resume {job.id}` goes on with it.")
    return "\n".join(lines)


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
