"""The bundles in `launches/`, which are kept only for as long as a job could go on with them."""

from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from jobs import archive
from state.job_records import Job, launches_folder, list_jobs
from state.workspace import Workspace


def store_job(workspace: Workspace, job: Job, bundles: Iterable[bytes]) -> None:
    """Stores a new job with its bundles, and deletes those that are spent."""
    # Without the lock, another launch could take a bundle for spent before its job is stored.
    with FileLock(launches_folder(workspace) / "bundles.lock"):
        for bundle in bundles:
            archive.store(workspace, bundle)
        earlier = list_jobs(workspace)
        job.save()
        _delete_spent(workspace, earlier, job)


def _delete_spent(workspace: Workspace, earlier: list[Job], new: Job) -> None:
    def paths(jobs: Iterable[Job]) -> set[Path]:
        return {archive.bundle_path(workspace, digest) for job in jobs for digest in job.bundles.values()}

    # No record names a bundle of progress, and an active job may be uploading one just now.
    is_quiet = not any(job.is_active for job in earlier)
    candidates = set(archive.bundles_folder(workspace).glob("[!.]*")) if is_quiet else paths(earlier)
    for path in candidates - paths(job for job in [*earlier, new] if job.state != "done"):
        path.unlink(missing_ok=True)
