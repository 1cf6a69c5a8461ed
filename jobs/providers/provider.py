"""What every provider offers."""

import base64
import dataclasses
import json
from abc import ABC, abstractmethod
from collections.abc import Container
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from jobs import worker
from jobs.archive import pack
from jobs.targets import Target
from jobs.worker.order import Order
from pipelines.errors import RefusedError
from state.job_records import Attempt
from state.workspace import Workspace

Presence = Literal["coming", "up", "halted", "gone"]
"""A machine that is `halted` does no work but is still there, and must be stopped."""
MARGIN_SECONDS = 600
"""A machine's own deadline is this much later than its job's: time to boot, and to send the last results."""


class NoRoomError(RefusedError):
    """There is no machine now, but there may be one soon."""


@dataclass(frozen=True)
class Sighting:
    machine: Presence
    report: dict[str, Any] = field(default_factory=dict)
    place: str | None = None
    cause: str = ""
    """Why it is gone, if the provider knows: `preempted`, `out of time`, or any other words."""
    unsaved: list[str] = field(default_factory=list)
    """Results that stopping it would destroy."""


class Machine(NamedTuple):
    name: str
    place: str
    state: str
    created: str


class Provider(ABC):
    keeps_results = True
    """Whether what a machine has reported outlives the machine's deletion. If not, it is fetched at every look."""

    def __init__(self, workspace: Workspace, target: Target) -> None:
        """Reaches no service. `target` is any one on the account."""
        self.workspace = workspace

    def check_access(self) -> None:  # noqa: B027 (this machine needs no account)
        """Raises `RefusedError` if there is no account to use. Reaches no service."""

    @abstractmethod
    def request(self, order: Order, target: Target) -> dict[str, Any]:
        """What `start` would ask for. Needs no account."""

    @abstractmethod
    def start(self, order: Order, target: Target) -> str:
        """Returns the machine's place. After `RefusedError` there is no machine; after any other there may be one."""

    @abstractmethod
    def poll(self, attempt: Attempt) -> Sighting:
        """Once the machine is gone, the report is its last."""

    @abstractmethod
    def fetch(self, attempt: Attempt, digest: str, destination: Path) -> None:
        """One file that a report named. Raises `FileNotFoundError` if it is not there."""

    @abstractmethod
    def stop(self, name: str, place: str | None) -> None:
        """Asks for the machine's end, and may be repeated. `poll` tells when it has come."""

    def strays(self, known: Container[str]) -> list[Machine]:
        """The machines on the account that `rl` started, other than those with a `known` name."""
        return []


def message(order: Order, provider: str, **place: str) -> str:
    """For `jobs.worker.main`."""
    return json.dumps({"order": dataclasses.asdict(order), "provider": provider, "place": place})


def bootstrap(worker_message: str) -> str:
    """A Python program that holds the whole worker, and runs it."""
    sources = {f"worker/{path.name}": path.read_bytes() for path in Path(worker.__file__).parent.glob("*.py")}
    lines = [
        "import base64, pathlib, sys, tempfile",
        f"WORKER = {base64.b64encode(pack(sources, compress=True)).decode()!r}",
        "archive = pathlib.Path(tempfile.mkdtemp(), 'worker.zip')",
        "archive.write_bytes(base64.b64decode(WORKER))",
        "sys.path.insert(0, str(archive))",
        "from worker.main import main",
        f"main({worker_message!r})",
    ]
    return "\n".join(lines) + "\n"
