import io
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from hatchling.build import build_wheel

from commands.job_steps import read_steps
from jobs import archive
from jobs.bundle_store import store_job
from jobs.code_bundle import PACKAGES, code_bundle, requirements
from jobs.input_bundle import Inputs
from jobs.leaks import SecretScanner
from jobs.results import fetch_files
from jobs.worker.order import EMPTY
from state.job_records import Attempt, Job, Shard, launches_folder
from state.provenance import SOURCE_ROOT
from state.puzzles import load_puzzle
from state.recorder import Recorder
from tests.jobs.fakes.kaggle import KEY
from tests.toy_competition import SHORTEST, padded, record_run, write_paths


def packed(lab, *command):
    """The names in the inputs bundle, and the command as it will read."""
    inputs = Inputs(lab.workspace)
    (step,) = read_steps(lab.workspace, [str(word) for word in command], None)
    if step.puzzle:
        inputs.add_puzzle(step.puzzle)
    words = inputs.add_step(step)
    return set(zipfile.ZipFile(io.BytesIO(inputs.bundle(SecretScanner()))).namelist()) - {"workspace.yaml"}, words


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def test_the_code_bundle_follows_edits_and_nothing_else(tmp_path):
    write(tmp_path, {f"{package}/__init__.py": "" for package in PACKAGES})
    before = code_bundle(SecretScanner(), tmp_path)
    write(tmp_path, {"jobs/__pycache__/x.pyc": "", "jobs/.env": "", "jobs/kaggle.json": "", "notes.md": ""})
    os.utime(tmp_path / "state" / "__init__.py", (0, 0))
    assert code_bundle(SecretScanner(), tmp_path) == before
    write(tmp_path, {"pipelines/idea.py": "WIDTH = 2"})
    assert archive.digest(code_bundle(SecretScanner(), tmp_path)) != archive.digest(before)


def test_a_job_needs_the_projects_packages_but_no_cloud_client():
    names = " ".join(requirements([]))
    assert "numba" in names and "torch" in names and "google" not in names and "kaggle" not in names
    assert "pytest" not in names and "pytest" in " ".join(requirements(["dev"]))


def test_a_job_launched_from_an_installed_wheel_runs(lab, gcp, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.chdir(SOURCE_ROOT)
        shutil.unpack_archive(tmp_path / build_wheel(str(tmp_path)), tmp_path / "site", "zip")
    write_paths(lab.root / "paths.csv", SHORTEST)
    installed = {
        "PYTHONPATH": f"{tmp_path / 'site'}{os.pathsep}{os.environ['PYTHONPATH']}",
        "FAKE_HIDDEN": str(SOURCE_ROOT),
    }
    launch = ["jobs", "launch", "--no-watcher", "--target", "gcp-cpu", "--", "verify", "toy", "paths.csv"]
    subprocess.run([sys.executable, "-m", "commands", *launch], env=os.environ | installed, check=True)
    lab.finish()
    assert lab.job.code.count("+") == 0 and [line.replace(" ", "") for line in lab.job.requirements] == [
        line.replace(" ", "") for line in requirements([])
    ]


def test_only_the_runs_that_hold_a_best_path_travel(lab):
    beaten = record_run(lab.workspace, {1: padded(1, 2)})
    own = record_run(lab.workspace, {1: padded(1, 1)})
    community = record_run(lab.workspace, {1: "X"}, origin="community")
    names, _ = packed(lab, "merge", "toy")
    assert {name.split("/")[1] for name in names} == {"toy", own.name, community.name}
    assert f"runs/{beaten.name}/solutions.csv" in packed(lab, "runs", beaten.name[-6:])[0]


def test_a_script_takes_the_modules_that_it_imports_and_the_files_that_it_names(lab, tmp_path):
    write(tmp_path, {"tools/run.py": "import json, helper, state.runs", "tools/helper.py": "from kit.part import x"})
    write(tmp_path, {"tools/kit/part.py": "", "tools/private.py": "", "tools/state/x.py": ""})
    write(lab.root, {"data/a.csv": "", "data/.env": "", "data/id_rsa": "", "ids.txt": "", "other.txt": ""})
    names, words = packed(lab, tmp_path / "tools/run.py", "--data=data", "@ids.txt", tmp_path, "x" * 5000, "")
    assert names == {"inputs/1/run.py", "inputs/1/helper.py", "inputs/1/kit/part.py", "data/a.csv", "ids.txt"}
    assert words == ["python", "inputs/1/run.py", "--data=data", "@ids.txt", str(tmp_path), "x" * 5000, ""]


def test_a_module_run_with_dash_m_travels(lab):
    write(lab.root, {"studies/__init__.py": "", "studies/one.py": ""})
    assert packed(lab, "python3 -m studies.one")[0] == {"studies/__init__.py", "studies/one.py"}


@pytest.mark.parametrize(
    "secret",
    [KEY, "KGAT_" + "0123456789abcdef" * 2, "-----BEGIN " + "PRIVATE KEY-----", '{"key": "' + "0f" * 16 + '"}'],
    ids=["held", "token", "pem", "kaggle.json"],
)
def test_a_credential_never_leaves_or_is_stored(lab, kaggle, secret):
    write(lab.root, {"leaky.py": f"print(1)\nkey = '{secret}'"})
    message = lab.refusal("kaggle-cpu", "leaky.py")
    assert "leaky.py, line 2, seems to hold a credential" in message and secret not in message
    assert "the command, line 1" in lab.refusal("local", "hello.py", secret)
    assert not kaggle.requests and not (lab.root / "launches").exists()


def test_a_file_of_credentials_is_refused_by_its_name(lab):
    write(lab.root, {"kaggle.json": "{}"})
    assert "file of credentials" in lab.refusal("kaggle-cpu", "hello.py", options=["--include", "kaggle.json"])


def test_a_link_to_credentials_stays_behind(lab, tmp_path):
    write(tmp_path, {".netrc": "machine example.com login me password short"})
    write(lab.root, {"data/a.csv": ""})
    (lab.root / "data" / "logins").symlink_to(tmp_path / ".netrc")
    assert packed(lab, "hello.py", "data")[0] == {"hello.py", "data/a.csv"}


def test_a_launch_deletes_the_bundles_that_no_job_can_go_on_with(workspace):
    def launch(state, *bundles):
        digests = {str(role): archive.digest(bundle) for role, bundle in enumerate(bundles)}
        folder, shards = launches_folder(workspace) / state, [Shard([], 0, 0, state=state)]
        store_job(workspace, Job(folder, "", "", {"name": "local"}, "", digests, [], {}, shards), bundles)
        return {path.read_bytes() for path in archive.bundles_folder(workspace).iterdir()}

    launch("failed", b"resumable")
    archive.store(workspace, b"old progress")
    assert launch("running", b"shared") == {b"resumable", b"shared"}
    archive.store(workspace, b"progress on its way")
    launch("done", b"shared", b"spent")
    assert launch("queued", b"new") == {b"resumable", b"shared", b"progress on its way", b"new"}


def test_a_report_cannot_write_outside_the_jobs_folder(tmp_path):
    names = ["../up", str(tmp_path / "absolute"), "C:/drive", "a\\..\\..\\up"]
    attempt = Attempt("name", {}, 0, 0, report={"files": dict.fromkeys([*names, "inside"], EMPTY)})
    assert len(fetch_files(None, tmp_path / "files", attempt)) == len(names)
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["inside"]


def test_the_best_model_travels_and_so_does_one_that_is_named(lab):
    fingerprint, files = load_puzzle(lab.workspace, "toy").puzzle.fingerprint, []
    for validation in (5, 3, 4):
        with Recorder.create(lab.workspace, "train", "toy", fingerprint=fingerprint) as run:
            run.summary["validation"] = validation
            (run.folder / "model.safetensors").touch()
        files.append(f"runs/{run.id}/model.safetensors")
    write(lab.root, {"mine.py": "", "solve.yaml": f"model: mine.py,{run.id}"})
    assert packed(lab, "solve", "toy")[0] & {*files, "mine.py"} == {files[1]}
    assert packed(lab, "solve", "toy", "--config", "solve.yaml")[0] & {*files, "mine.py"} == {*files[1:], "mine.py"}
