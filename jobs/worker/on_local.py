"""The worker on this machine: it runs in the workspace itself, once the jobs launched before it have ended.

This one module runs where `rl` is installed, and may use its packages.
"""

import json
import os
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from pipelines.files import write_text
from state.runs import is_alive, process_identity

from .order import Order, bundle_name
from .place import Place

PROCESS_FILE = "process.json"
OUTBOX = "outbox"
SNAPSHOTS_KEPT = 5


class OnLocal(Place):
    shares_workspace = True

    def __init__(self, order: Order, *, workspace: str, bundles: str, cache: str, ticket: str) -> None:
        super().__init__(Path.cwd(), Path.cwd() / OUTBOX)
        self.workspace, self.bundles = Path(workspace), Path(bundles)
        # Named by its hash, so that the next job of the same code finds its kernels compiled.
        self.code = Path(cache, "code", order.bundles["code"][:16])
        self.ticket = Path(cache, "queue", f"{ticket}.json")
        self.claim, self.turn = FileLock(self.folder / "claim.lock"), FileLock(Path(cache, "queue.lock"))

    def bundle(self, digest: str) -> Path:
        return self.bundles / bundle_name(digest)

    def arrive(self) -> bool:
        with self.claim:
            if (self.folder / PROCESS_FILE).exists():
                return False
            identity = json.dumps(process_identity(psutil.Process()))
            write_text(self.ticket, identity)
            write_text(self.folder / PROCESS_FILE, identity)
        return True

    def has_turn(self) -> bool:
        """Tickets give the order. The lock keeps two apart when the earlier ticket is written late."""
        for ticket in self.ticket.parent.glob("[!.]*.json"):
            with suppress(FileNotFoundError):
                if not is_alive(json.loads(ticket.read_bytes())):
                    ticket.unlink()
                elif ticket.name < self.ticket.name:
                    return False
        try:
            self.turn.acquire(blocking=False)
        except Timeout:
            return False
        drop_old_snapshots(self.code)
        return True


def drop_old_snapshots(wanted: Path) -> None:
    """Keeps the code of the latest jobs. It is this job's turn, so no other is running any."""
    if wanted.exists():
        os.utime(wanted)
    for old in sorted(wanted.parent.glob("*"), key=os.path.getmtime)[:-SNAPSHOTS_KEPT]:
        # Moved first, because half a snapshot would pass for a whole one.
        with suppress(OSError), tempfile.TemporaryDirectory(dir=wanted.parent) as discarded:
            old.rename(Path(discarded, old.name))
