"""Stored jobs: `launches/ID/job.json`, as the last `rl jobs` command left it. Reading one asks no provider."""

import dataclasses
import re
import threading
import time
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pipelines.errors import InputError
from state.documents import read_document, write_document
from state.workspace import Workspace

JOB_FILE = "job.json"
MACHINE_NAME = re.compile(r"rl-\d{8}-\d{6}-[0-9a-f]{6}-\d+-[0-9a-f]{4}")
"""`rl-`, the job's id, the shard's number, and a tag of the attempt."""
ACTIVE_STATES = ("running", "queued")
RESUMABLE_STATES = ("failed", "cancelled")
STATES_BY_URGENCY = (*ACTIVE_STATES, *RESUMABLE_STATES, "done")

_saving = threading.Lock()


@dataclass
class Attempt:
    """One machine's turn at a shard. It is stored before the machine is asked for, so none can be forgotten."""

    name: str
    target: dict[str, Any]
    requested: float
    limit_seconds: float
    place: str | None = None
    """The zone, account or folder that holds the machine; None until the provider has accepted the request."""
    started: float | None = None
    last_seen: float | None = None
    ended: float | None = None
    outcome: str = ""
    """Why it ended, or why it is being stopped."""
    report: dict[str, Any] = field(default_factory=dict)
    """The last that the machine said of itself."""

    @property
    def seconds(self) -> float:
        if self.started is None:
            return 0.0
        return max((self.ended or min(time.time(), self.started + self.limit_seconds)) - self.started, 0.0)

    @property
    def cost(self) -> float:
        return self.seconds / 3600 * self.target["price"]


@dataclass
class Shard:
    steps: list[list[str]]
    seconds_left: float
    queued_since: float
    ids: str = ""
    next_step: int = 0
    state: str = "queued"
    note: str = ""
    stalled: bool = False
    attempts: list[Attempt] = field(default_factory=list)

    @property
    def current(self) -> Attempt | None:
        """The attempt whose machine may exist."""
        return self.attempts[-1] if self.attempts and self.attempts[-1].ended is None else None


@dataclass
class Job:
    folder: Path
    created: str
    command: str
    """As a person would type it."""
    target: dict[str, Any]
    code: str
    bundles: dict[str, str]
    requirements: list[str]
    estimate: dict[str, Any]
    shards: list[Shard]
    start_in: str = "."
    cancelled: bool = False
    runs: list[str] = field(default_factory=list)
    """The ids of the runs collected so far."""

    @classmethod
    def read(cls, folder: Path) -> "Job":
        stored = read_document(folder / JOB_FILE)
        try:
            stored["shards"] = [
                Shard(**shard | {"attempts": [Attempt(**attempt) for attempt in shard["attempts"]]})
                for shard in stored["shards"]
            ]
            job = cls(folder, **stored)
            _ = job.state, job.target_name, job.cost, job.note, job.created + job.command  # what every listing needs
            return job
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{folder / JOB_FILE}: not a job ({error})") from error

    def save(self) -> None:
        with _saving:  # shards advance in threads of their own
            stored = dataclasses.asdict(self)
            del stored["folder"]
            write_document(self.folder / JOB_FILE, stored)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def target_name(self) -> str:
        return self.target["name"]

    @property
    def state(self) -> str:
        """`queued`, `running`, `done`, `failed` or `cancelled`."""
        return min((shard.state for shard in self.shards), key=STATES_BY_URGENCY.index)

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE_STATES

    @property
    def note(self) -> str:
        """Why it waits or failed, if it does."""
        return "; ".join(dict.fromkeys(shard.note for shard in self.shards if shard.note))

    @property
    def seconds(self) -> float:
        """On all its machines together."""
        return sum(attempt.seconds for shard in self.shards for attempt in shard.attempts)

    @property
    def cost(self) -> float:
        """US dollars so far, at the target's listed price."""
        return sum(attempt.cost for shard in self.shards for attempt in shard.attempts)


def launches_folder(workspace: Workspace) -> Path:
    return workspace.root / "launches"


def _job_folders(workspace: Workspace) -> list[Path]:
    return sorted(path.parent for path in launches_folder(workspace).glob(f"*/{JOB_FILE}"))


def list_jobs(workspace: Workspace) -> list[Job]:
    """Every readable job, oldest first. A damaged one is named and skipped."""
    jobs = []
    for folder in _job_folders(workspace):
        try:
            jobs.append(Job.read(folder))
        except (InputError, OSError) as error:
            warnings.warn(f"skipping damaged job {folder.name}: {error}", stacklevel=1)
    return sorted(jobs, key=lambda job: job.created)


def find_job(workspace: Workspace, name: str | None) -> Job:
    """The job with this id, or the only one whose id ends in `name`; with no name, the newest."""
    if not name:
        if not (jobs := list_jobs(workspace)):
            raise InputError("this workspace has no jobs; start one with `rl jobs launch`")
        return jobs[-1]
    matches = [folder for folder in _job_folders(workspace) if folder.name.endswith(name)]
    if len(matches) != 1:
        problem = f"{len(matches)} jobs end in" if matches else "there is no job"
        raise InputError(f"{problem} {name!r}; `rl jobs status` lists them")
    return Job.read(matches[0])
