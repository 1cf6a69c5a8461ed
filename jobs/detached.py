"""Starting a process that outlives this one and its terminal."""

import subprocess
import sys
from pathlib import Path


def start_detached(arguments: list[str], folder: Path, output: Path) -> None:
    """Runs this Python with `arguments` in `folder`."""
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    with output.open("ab") as stream:
        process = subprocess.Popen(
            [sys.executable, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=stream,
            stderr=stream,
            start_new_session=True,
            creationflags=flags,
        )
    process.returncode = 0  # nobody waits for it, and Popen would warn of that
