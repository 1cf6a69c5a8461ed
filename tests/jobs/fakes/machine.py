"""A rented machine: real processes in an empty folder, with none of this machine's environment."""

import re
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

import psutil

from state.provenance import SOURCE_ROOT

SITE = Path(__file__).parent / "site"


@cache
def installed():
    return " ".join(re.sub(r"[_.]", "-", each.name).lower() for each in metadata.distributions())


def guarded(folder):
    """The environment that keeps a Python subprocess on loopback."""
    return {"PYTHONPATH": str(SITE), "FAKE_BREACHES": str(folder / "breaches.txt")}


class Machine:
    def __init__(self, scratch, name, *, has_gpu):
        self.folder, self.processes = scratch / name, []
        programs = {
            "python3": f'exec {shlex.quote(sys.executable)} "$@"',
            "nvidia-smi": "echo GPU 0" if has_gpu else "echo No devices were found; exit 6",
            "apt-get": "echo a test must not install anything; exit 100",
        }
        for part in ("bin", "home", "tmp"):
            (self.folder / part).mkdir(parents=True)
        for program, line in programs.items():
            (self.folder / "bin" / program).write_text(f"#!/bin/sh\n{line}\n")
            (self.folder / "bin" / program).chmod(0o755)
        self.console = self.folder / "console.txt"
        self.console.touch()
        self.environment = guarded(scratch) | {
            "PATH": f"{self.folder / 'bin'}:/usr/bin:/bin",
            "HOME": str(self.folder / "home"),
            "TMPDIR": str(self.folder / "tmp"),
            "FAKE_HIDDEN": str(SOURCE_ROOT),
            "FAKE_INSTALLED": installed(),
            "FAKE_GATES": str(scratch),
        }

    def run(self, interpreter, program, start_in=None):
        assert not re.search(r"googleapis\.com|metadata\.google|kaggle\.com", program), "it names a real host"
        file = self.folder / f"program-{len(self.processes)}"
        file.write_text(program)
        with self.console.open("ab") as console:
            streams = {"stdin": subprocess.DEVNULL, "stdout": console, "stderr": console}
            process = subprocess.Popen(
                [interpreter, file], cwd=start_in or self.folder, env=self.environment, **streams
            )
        self.processes.append(process)
        return process

    def pull_the_plug(self):
        for process in self.processes:
            if process.poll() is None:
                kill_tree(process.pid)
                process.wait()


def kill_tree(pid):
    with suppress(psutil.NoSuchProcess):
        for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
