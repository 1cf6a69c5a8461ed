"""Which finished jobs somebody has looked at."""

from pipelines.files import write_text
from state.job_records import Job

SEEN_FILE = "seen"


def mark_seen(job: Job) -> None:
    if not job.is_active:
        write_text(job.folder / SEEN_FILE, _ending(job))


def finished_unseen(job: Job) -> bool:
    mark = job.folder / SEEN_FILE
    return not job.is_active and not (mark.exists() and mark.read_bytes() == _ending(job).encode())


def _ending(job: Job) -> str:
    """A resumed job ends a second time, which is news again."""
    return f"{job.state} after {sum(len(shard.attempts) for shard in job.shards)} attempts\n"
