"""Jobs in words and as JSON."""

import re
import time
from pathlib import Path
from typing import Any

from jobs import results
from jobs.placement import Placement
from jobs.worker.order import LAST_WORDS
from state.job_records import RESUMABLE_STATES, Job, Shard
from state.wording import count, duration

MOST_FILES_SHOWN = 20
COLUMNS = ("job", "state", "target", "done", "time", "cost", "command", "note")


def plan(placement: Placement, command: str) -> str:
    target, estimate = placement.target, placement.estimate
    about = "about" if estimate.complete else "at least"
    price = f"${target.price:,.2f} an hour" if target.price else ""
    machine = ", ".join(filter(None, [target.machine_label, price]))
    machines = f"{target.name} × {placement.shards}" if placement.shards > 1 else target.name
    cost = f"{about} ${estimate.cost:,.2f}, at most ${placement.most_cost:,.2f}" if target.price else "nothing"
    lines = {
        "command": command,
        "target": f"{machines} ({machine})" if machine else machines,
        "time": f"{about} {duration(estimate.seconds)} ({estimate.basis})",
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


def _progress(job: Job) -> float:
    return sum(map(fraction_done, job.shards)) / len(job.shards)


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
        "progress": round(_progress(job), 4),
        "target": job.target_name,
        "command": job.command,
        "seconds": round(job.seconds, 1),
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


def state_line(job: Job, note: str) -> str:
    return f"Job {job.id} is {job.state}" + (f": {note}" if note else "")


def row(job: Job) -> list[str]:
    """The cells under `COLUMNS`."""
    figures = [f"{_progress(job):.0%}", duration(job.seconds), f"${job.cost:,.2f}"]
    return [job.id, job.state, job.target_name, *figures, job.command, headline(job)]


def details(job: Job) -> str:
    facts = as_json(job)
    lines = [
        state_line(job, facts["note"]),
        job.command,
        f"{facts['progress']:.0%} done on {job.target_name}, in {duration(facts['seconds'])}, for ${job.cost:,.2f}",
    ]
    if len(job.shards) > 1:
        for number, shard in enumerate(facts["shards"], 1):
            lines.append(f"shard {number}: {shard['state']}, {shard['progress']:.0%} {shard['note']}".rstrip())
    lines += [f"run {run}" for run in job.runs]
    lines += [f"file {path}" for path in facts["files"][:MOST_FILES_SHOWN]]
    if hidden := facts["files"][MOST_FILES_SHOWN:]:
        lines.append(f"and {count(len(hidden), 'more file')}")
    if job.state in RESUMABLE_STATES:
        lines.append(f"`rl jobs logs {job.id}` shows its output, and `rl jobs resume {job.id}` goes on with it.")
    return "\n".join(lines)
