"""What a person does to jobs that exist: bring them up to date, wait, cancel, collect, resume."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from jobs import network, results
from jobs.lifecycle import ShardDriver
from jobs.providers import Providers
from jobs.settings import JobSettings
from jobs.targets import Target
from pipelines.errors import InputError, RefusedError
from state.job_records import ACTIVE_STATES, RESUMABLE_STATES, Job
from state.workspace import Workspace

STOP_SECONDS = 300


def _lock(job: Job) -> FileLock:
    return FileLock(job.folder / "lock")


@contextmanager
def _holding(providers: Providers, job: Job) -> Iterator[list[ShardDriver]]:
    """Drivers for the job as it is once no other command is working on it."""
    with _lock(job):
        drivers = _drivers(providers, Job.read(job.folder))
        try:
            yield drivers
        finally:
            drivers[0].job.save()


def _drivers(providers: Providers, job: Job) -> list[ShardDriver]:
    limits = JobSettings.of(providers.workspace).limits
    return [ShardDriver(providers, limits, job, index) for index in range(len(job.shards))]


def reconcile(providers: Providers, jobs: Sequence[Job]) -> list[Job]:
    """The jobs, brought up to date with their providers, all at once. One that another command holds is left to it."""
    with ExitStack() as locks:
        current, drivers = {job.id: job for job in jobs}, []
        for job in jobs:
            if not job.is_active:
                continue
            try:
                locks.enter_context(_lock(job).acquire(blocking=False))
            except Timeout:
                current[job.id] = Job.read(job.folder)
            else:
                current[job.id] = held = Job.read(job.folder)
                locks.callback(held.save)
                drivers += _drivers(providers, held)
        with ThreadPoolExecutor(network.THREADS) as pool:
            list(pool.map(ShardDriver.advance, [driver for driver in drivers if driver.shard.state in ACTIVE_STATES]))
    return list(current.values())


def follow(workspace: Workspace, job: Job, every: float | None = None, seconds: float = float("inf")) -> Iterator[Job]:
    """The job after each look at it, until it has ended or `seconds` have passed."""
    for _ in network.polling(every or job.target["report_every"], seconds):
        (job,) = reconcile(Providers(workspace), [job])
        yield job
        if not job.is_active:
            return


def cancel(workspace: Workspace, job: Job, *, discard: bool = False) -> Job:
    """Returns once the machines are known to be gone and their results collected, or else with the job still active."""
    with _holding(providers := Providers(workspace), job) as drivers:
        job = drivers[0].job
        for attempt in filter(None, (shard.current for shard in job.shards)):
            provider = providers.of_attempt(attempt)
            if not provider.keeps_results and not discard and (unsaved := provider.poll(attempt).unsaved):
                raise RefusedError(
                    f"Kaggle's API ends a kernel only by deleting it, which would lose {', '.join(unsaved[:3])}. "
                    f"To keep that, stop it at kaggle.com/code/{attempt.place}/{attempt.name}; or else add --discard"
                )
        job.cancelled = job.is_active or job.cancelled
    *_, job = follow(workspace, job, 3, STOP_SECONDS)
    return job


def collect(workspace: Workspace, job: Job) -> tuple[Job, list[str]]:
    """Brings in all that the job has reported so far. Returns a line for each fault."""
    reconcile(providers := Providers(workspace), [job])
    with _holding(providers, job) as drivers:
        return drivers[0].job, [fault for driver in drivers for fault in driver.collect()]


def fetch_logs(workspace: Workspace, job: Job) -> list[tuple[int, Path]]:
    """Each machine's log so far, with its shard's index."""
    logs = []
    with _holding(providers := Providers(workspace), job) as drivers:
        for driver in drivers:
            if attempt := driver.shard.current:
                results.fetch_log(providers.of_attempt(attempt), job, attempt)
            logs += [(driver.index, results.log_file(job, attempt)) for attempt in driver.shard.attempts]
    return [(index, path) for index, path in logs if path.exists()]


def resume(workspace: Workspace, job: Job, target: Target, requirements: list[str], seconds: float) -> Job:
    """Queues the shards that failed or were cancelled again, each with `seconds` to run."""
    with _holding(providers := Providers(workspace), job) as drivers:
        job = drivers[0].job
        if not (stopped := [driver for driver in drivers if driver.shard.state in RESUMABLE_STATES]):
            raise RefusedError(f"job {job.id} is {job.state}, so there is nothing to resume")
        if (target.provider == "local") != (job.target["provider"] == "local"):
            raise InputError("a job cannot move between this machine and a cloud; launch it anew")
        providers.of(target).check_access()
        job.target, job.requirements, job.cancelled = target.model_dump(), requirements, False
        for driver in stopped:
            shard = driver.shard
            shard.state, shard.note, shard.seconds_left, shard.queued_since = "queued", "", seconds, time.time()
    return reconcile(providers, [job])[0]
