"""Times `rl jobs` as a person calls it, against the tests' fake Google Cloud on loopback.

python -m benchmarks.jobs

Each reply of the fake is held back by `LATENCY_SECONDS`, as a real network would.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from jobs import control
from jobs.launch import Launch, Wish
from jobs.steps import Step
from jobs.worker.order import EMPTY
from state.documents import write_document
from state.job_records import list_jobs
from state.puzzles import add_builtin
from state.scaffold import create_workspace
from state.workspace import SETTINGS_FILE, Workspace
from tests.jobs.fakes.gcp import PROJECT, FakeGcp, storage_emulator
from tests.jobs.fakes.machine import guarded

LATENCY_SECONDS = 0.1
JOBS = 50
REPEATS = 3
SCRIPT = ["python", "-c", "pass"]


def rl(workspace: Workspace, *arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "commands", *arguments], cwd=workspace.root, check=True, capture_output=True)
    return time.perf_counter() - start


def local_launch(workspace: Workspace) -> float:
    seconds = rl(workspace, "jobs", "launch", "--", "merge", "cube3")
    *_, job = control.follow(workspace, list_jobs(workspace)[-1])
    while " is done" not in (job.folder / "watcher.txt").read_text():
        time.sleep(0.05)
    return seconds


def uploaded_bytes(workspace: Workspace, cloud: FakeGcp) -> int:
    cloud.requests.clear()
    Launch(workspace, Wish(steps=[Step(SCRIPT)], target="gcp-l4")).start()
    uploads = sum(len(request.body) for request in cloud.requests if "/upload/" in request.target)
    report = {"state": "running", "step": 0, "heartbeat": time.time(), "progressed": time.time(), "log": EMPTY}
    cloud.report(cloud.made[-1], report)
    return uploads


def status(workspace: Workspace, cloud: FakeGcp) -> float:
    cloud.latency = LATENCY_SECONDS
    seconds = statistics.median(rl(workspace, "jobs", "status") for _ in range(REPEATS))
    cloud.latency = 0
    return seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, storage_emulator() as emulator:
        scratch = Path(folder)
        with closing(FakeGcp(scratch, emulator)) as cloud:
            cloud.boots = False
            os.environ |= guarded(scratch) | {"RL_GCP_ENDPOINT": cloud.url, "RL_CACHE": str(scratch / "cache")}
            create_workspace(scratch / "workspace")
            write_document(scratch / "workspace" / SETTINGS_FILE, {"gcp": {"project": PROJECT}})
            workspace = Workspace.open(scratch / "workspace")
            add_builtin(workspace, "cube3", 1000, 0)

            floor = statistics.median(rl(workspace, "puzzle", "list") for _ in range(REPEATS))
            launch = statistics.median(local_launch(workspace) for _ in range(REPEATS))
            print(f"a local launch: {launch:.2f} s; `rl puzzle list`, for scale: {floor:.2f} s")
            first = uploaded_bytes(workspace, cloud)
            one = status(workspace, cloud)
            later = sum(uploaded_bytes(workspace, cloud) for _ in range(JOBS - 1))
            print(f"uploaded: {first:,} bytes by the first launch, {later:,} by the next {JOBS - 1}")
            many = status(workspace, cloud)
            print(f"status: {one:.2f} s for one job, {many:.2f} s for {JOBS} ({many / one:.2f} times as long)")


if __name__ == "__main__":
    main()
