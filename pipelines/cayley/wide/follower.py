"""A process that holds one shard of each beam, and does as the leader says."""

import os
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from pipelines.cayley.wide.mesh import LostDeviceError
from pipelines.cayley.wide.ranks import Ranks, join
from pipelines.cayley.wide.torch_mesh import TorchMesh


def follow() -> None:
    """Returns when the leader has ended."""
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.SIG_IGN)  # the leader needs this shard for its last checkpoint
    ranks, hosted = Ranks(), dict[int, Any]()
    with suppress(LostDeviceError):
        mesh = TorchMesh(ranks)
        while order := ranks.announce():
            key, what, arguments = order
            if key not in hosted:
                hosted[key] = what(mesh, *arguments)
            else:
                getattr(hosted.pop(key) if what == "close" else hosted[key], what)(*arguments)
    ranks.close()


def _end_with_the_leader() -> None:
    """It holds the other end of standard input. A collective on a GPU would not notice that it is gone."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_the_leader, daemon=True).start()
    print("ready", flush=True)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # nobody reads the pipe any more
    join(sys.argv[1], *map(int, sys.argv[2:]))
    follow()
    os._exit(0)
