"""Carrying out an order: unpack, install, run each step, and report all along."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from .order import STOP_FILE, Order, digest_of, without_writer
from .place import Place
from .publisher import Publisher

GRACE_SECONDS = 15
"""For a step to save its checkpoint: half of what a Spot machine has before it is gone."""
LAST_REPORT_SECONDS = 600
TICK_SECONDS = 0.1


class Halt(Exception):
    """Ends the job early. Its arguments are the state and a note."""


class Worker:
    def __init__(self, order: Order, place: Place) -> None:
        self.order, self.place = order, place
        self.log = place.folder / "log.txt"
        self.publisher = Publisher(order.job, place, self.log)
        self.report: dict[str, Any] = {"format": 1, "state": "queued", "note": "", "step": order.first_step}
        self.python = order.python or sys.executable
        self.programs = {"rl": [self.python, "-P", "-m", "commands"], "python": [self.python]}
        self.next_report = 0.0
        self.deadline = float("inf")

    def work(self) -> None:
        signal.signal(signal.SIGTERM, lambda *_: (self.place.folder / STOP_FILE).touch())
        try:
            if self.place.arrive():
                self.log.touch()
                # A machine that cannot report ends here, before it has done any work to lose.
                self.publisher.publish(self.report)
                self._carry_out()
                self._publish_last_report()
        finally:
            self.place.leave()

    def _carry_out(self) -> None:
        try:
            while not self.place.has_turn():
                self._tick()
                time.sleep(TICK_SECONDS)
            self.deadline = time.monotonic() + self.order.limit_seconds
            self.report |= {"state": "preparing", "started": time.time()}
            self._unpack()
            self._install()
            for number, step in list(enumerate(self.order.steps))[self.order.first_step :]:
                self.report |= {"state": "running", "step": number}
                self._run_step(step)
            self.report |= {"state": "done", "step": len(self.order.steps)}
        except Halt as halt:
            self.report["state"], self.report["note"] = halt.args
        except Exception as error:
            self._say(traceback.format_exc())
            self.report |= {"state": "failed", "note": f"{type(error).__name__}: {error}"}

    def _unpack(self) -> None:
        if not self.place.code.exists():
            self.place.code.parent.mkdir(parents=True, exist_ok=True)
            scratch = Path(tempfile.mkdtemp(dir=self.place.code.parent))
            self._extract("code", scratch)
            scratch.rename(self.place.code)
        if self.place.shares_workspace:
            return
        self._extract("inputs", self.place.workspace)
        self.publisher.mark_inputs()
        if "progress" in self.order.bundles:
            self._extract("progress", self.place.workspace)
        for path in self.place.workspace.glob("runs/*/status.json"):
            status = json.loads(path.read_bytes())
            if without_writer(status) != status and path not in self.publisher.inputs:
                path.write_text(json.dumps(without_writer(status)), encoding="utf-8")
        self.publisher.unpacked = True

    def _extract(self, role: str, folder: Path) -> None:
        digest = self.order.bundles[role]
        bundle = self.place.bundle(digest)
        if digest_of(bundle) != digest:
            bundle = self.place.bundle(digest)
            if digest_of(bundle) != digest:
                raise Halt("failed", f"the {role} bundle arrived damaged: its hash is not {digest[:12]}")
        with zipfile.ZipFile(bundle) as archive:
            for member in archive.infolist():
                Path(archive.extract(member, folder)).chmod(member.external_attr >> 16)

    def _install(self) -> None:
        shims = self.place.folder / "bin"
        shims.mkdir(exist_ok=True)
        for name, words in self.programs.items():
            (shims / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n', encoding="utf-8")
            (shims / name).chmod(0o755)
        if self.order.setup:
            self._require("the target's set-up", ["sh", "-c", self.order.setup])
        if self.order.check:
            self._require("the check for the target's accelerator", ["sh", "-c", self.order.check])
        if self.order.requirements:
            # The image's own torch matches its driver, so it stays; --user keeps pip off the system's packages.
            user = ["--user"] if not self.order.python and sys.prefix == sys.base_prefix else []
            self._require("installing packages", ["python", "-m", "pip", "install", *user, *self.order.requirements])

    def _require(self, what: str, words: list[str]) -> None:
        if code := self._run(words):
            raise Halt("failed", f"{what} ended with exit code {code}: {self._last_line()}")

    def _run_step(self, words: list[str]) -> None:
        self.publisher.step_started = time.time()
        code = self._run(words)
        what = f"step {self.report['step'] + 1}"
        self.publisher.current_run()  # notes the step's runs, however short they were
        # A crash exits with 1 too, and a solve that crashes may have finished a training first.
        if code == 1 and words[0] == "rl" and self.publisher.current_run(words[1]).get("state") == "done":
            self.report["note"] = f"{what} finished with exit code 1, as when states are left unsolved"
        elif code:
            ending = f"was killed by signal {-code}" if code < 0 else f"ended with exit code {code}"
            raise Halt("failed", f"{what} {ending}: {self._last_line()}")

    def _run(self, words: list[str]) -> int:
        self._tick()
        self._say(f"$ {shlex.join(words)}")
        with self.log.open("ab") as log:
            process = subprocess.Popen(
                [*self.programs.get(words[0], words[:1]), *words[1:]],
                cwd=self.place.workspace / self.order.start_in,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.report["process"] = {"pid": process.pid, "started": time.time()}
        self.next_report = 0.0
        try:
            while process.poll() is None:
                self._tick()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(TICK_SECONDS)
        finally:
            _end(process)
        if process.returncode:
            self._tick()  # a shutdown may reach the step first, and is no failure of it
        return process.returncode

    def _environment(self) -> dict[str, str]:
        def ahead(name: str, folder: Path) -> str:
            return os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))

        pip = {"PIP_BREAK_SYSTEM_PACKAGES": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_PROGRESS_BAR": "off"}
        return {
            **os.environ,
            **({} if self.place.shares_workspace else pip),
            **self.order.environment,
            "RL_JOB": self.order.job,
            "RL_WORKSPACE": str(self.place.workspace),
            "PATH": ahead("PATH", self.place.folder / "bin"),
            "PYTHONPATH": ahead("PYTHONPATH", self.place.code),
            "PYTHONUNBUFFERED": "1",
            "PYTHONIOENCODING": "utf-8",
        }

    def _tick(self) -> None:
        if (self.place.folder / STOP_FILE).exists():
            raise Halt("stopped", "")
        if time.monotonic() > self.deadline:
            raise Halt("out of time", "")
        if time.monotonic() >= self.next_report:
            self._try_to_publish()
            self.next_report = time.monotonic() + self.order.report_seconds

    def _try_to_publish(self) -> bool:
        """A network that fails for a while must not end the job."""
        try:
            self.publisher.publish(self.report)
        except OSError as error:
            self._say(f"could not send results, and will try again: {error}")
            return False
        return True

    def _publish_last_report(self) -> None:
        """The machine holds the only copy of the last results, so it stays for as long as it may to send them."""
        give_up, pause = max(self.deadline, time.monotonic()) + LAST_REPORT_SECONDS, TICK_SECONDS
        while not self._try_to_publish() and time.monotonic() < give_up:
            time.sleep(pause := min(2 * pause, 30))

    def _say(self, text: str) -> None:
        with suppress(OSError), self.log.open("a", encoding="utf-8") as log:
            print(text, file=log)

    def _last_line(self) -> str:
        return self.log.read_bytes()[-2000:].decode(errors="replace").strip().splitlines()[-1][:300]


def _end(process: subprocess.Popen[bytes]) -> None:
    """Ends a step, and whatever it started, as Ctrl-C would; then by force."""
    if sys.platform == "win32":
        if process.poll() is None:
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(GRACE_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
