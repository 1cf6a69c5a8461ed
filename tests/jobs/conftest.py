import os
import shutil
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
import yaml

from jobs import network
from jobs.providers import kaggle as kernels
from state.best_paths import best_paths
from state.job_records import find_job, launches_folder
from state.puzzles import add_puzzle
from state.runs import is_alive
from tests.jobs.fakes.gcp import PROJECT, FakeGcp, storage_emulator
from tests.jobs.fakes.kaggle import KEY, USER, FakeKaggle
from tests.jobs.fakes.machine import guarded, kill_tree
from tests.toy_competition import write_competition

QUICK = {"report_every": "0.1s"}
PATIENCE_SECONDS = 90


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """No test sees a real credential or a proxy, and no Python that it starts can leave loopback."""
    for name in list(os.environ):
        if (
            name.upper().startswith(("KAGGLE", "GOOGLE", "GCE_", "CLOUDSDK", "STORAGE_", "XDG_"))
            or "PROXY" in name.upper()
        ):
            monkeypatch.delenv(name)
    (folder := tmp_path / "machines").mkdir()
    homes = dict.fromkeys(["HOME", "USERPROFILE", "APPDATA"], str(tmp_path / "home"))
    for name, value in (homes | guarded(folder) | {"FAKE_GATES": str(folder)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(network, "PAUSES_SECONDS", (0.01, 0.01, 0.01))
    monkeypatch.setattr(kernels, "LOG_SILENCE_SECONDS", 0.05)
    yield folder
    assert not (folder / "breaches.txt").exists()


@pytest.fixture(scope="session")
def emulator():
    with storage_emulator() as server:
        yield server


@pytest.fixture
def gcp(scratch, emulator, monkeypatch, lab):
    if sys.platform == "win32":
        pytest.skip("the fake machines run bash")
    with closing(FakeGcp(scratch, emulator)) as fake:
        monkeypatch.setenv("RL_GCP_ENDPOINT", fake.url)
        lab.configure(gcp={"project": PROJECT, **QUICK})
        yield fake


@pytest.fixture
def kaggle(scratch, monkeypatch):
    with closing(FakeKaggle(scratch)) as fake:
        for name, value in {"RL_KAGGLE_ENDPOINT": fake.url, "KAGGLE_USERNAME": USER, "KAGGLE_KEY": KEY}.items():
            monkeypatch.setenv(name, value)
        yield fake


class Lab:
    """A workspace with the toy puzzle and two scripts, driven through the command line."""

    def __init__(self, workspace, rl, scratch):
        self.workspace, self.root, self.rl, self.gate = workspace, workspace.root, rl, scratch / "shut"
        self.settings = {"format": 1, "targets": dict.fromkeys(["local", "kaggle-cpu", "kaggle-gpu"], QUICK)}
        self.configure()
        add_puzzle(workspace, "toy", write_competition(scratch / "toy"))
        shutil.copy(Path(__file__).parent / "scripts" / "search.py", self.root)
        (self.root / "hello.py").write_text("print('hello'); open('answer.txt', 'w').write('42')\n")

    def configure(self, **sections):
        for name, values in sections.items():
            self.settings[name] = self.settings.get(name, {}) | values if isinstance(values, dict) else values
        (self.root / "workspace.yaml").write_text(yaml.safe_dump(self.settings))

    def jobs(self, *arguments, code=0):
        return self.rl("jobs", arguments[0], "--json", *arguments[1:], code=code)

    def launch(self, target, *command, options=(), code=0):
        return self.jobs("launch", "--no-watcher", "--target", target, *options, "--", *command, code=code)

    def plan(self, target, *command, options=()):
        return self.launch(target, *command, options=["--dry-run", *options])

    def refusal(self, target, *command, options=(), code=1):
        return self.rl("jobs", "launch", "--no-watcher", "--target", target, *options, "--", *command, code=code).stderr

    def launch_to_gate(self, target, *command, options=()):
        """Returns once the job has reported three of its four paths, and waits."""
        self.gate.touch()
        job = self.launch(target, *(command or ["search.py"]), options=options)["job"]
        return self.until(lambda status: "3 solved" in status["note"], job)

    def until(self, holds, job=None):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not holds(status := self.jobs("status", job or self.job.id)):
            assert time.monotonic() < deadline and status["state"] in ("queued", "running"), (status, self.log())
            time.sleep(0.1)
        return status

    def finish(self, job=None, state="done"):
        self.gate.unlink(missing_ok=True)
        status = self.until(lambda status: status["state"] not in ("queued", "running"), job)
        assert status["state"] == state, (status, self.log(job))
        return status

    def log(self, job=None):
        return self.jobs("logs", job or self.job.id)["log"]

    @property
    def job(self):
        return find_job(self.workspace, None)

    @property
    def paths(self):
        return {state_id: solution.path for state_id, solution in best_paths(self.workspace, "toy").items()}


@pytest.fixture
def lab(workspace, rl, scratch):
    yield (made := Lab(workspace, rl, scratch))
    made.gate.unlink(missing_ok=True)
    for file in launches_folder(workspace).glob("local/*/process.json"):
        if is_alive(worker := yaml.safe_load(file.read_text())):
            kill_tree(worker["pid"])
