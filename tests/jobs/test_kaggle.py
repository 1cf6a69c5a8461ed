import sys

import pytest

from jobs import network
from state.runs import list_runs
from tests.jobs.fakes.server import GARBLE, HANG, HTML, LOSE_REPLY
from tests.toy_competition import SHORTEST

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the fake machines need a POSIX shell")
THREE_PATHS = {state_id: SHORTEST[state_id] for state_id in range(3)}


@pytest.fixture(autouse=True)
def no_kernel_is_left(kaggle):
    yield
    assert not kaggle.live


def test_a_kernel_shows_progress_while_it_runs_and_its_output_is_collected(lab, kaggle):
    assert lab.launch_to_gate("kaggle-gpu", "hello.py", "&&", "search.py")["progress"] == (1 + 0.75) / 2
    assert kaggle.pushed[0].request["machineShape"] == "NvidiaTeslaT4" and "at the gate" in lab.log()
    kaggle.inject("GET /output/.*/[0-9a-f]{64}", GARBLE)
    status = lab.finish()
    assert lab.paths == SHORTEST and status["cost"] == 0
    assert status["files"] == [str(lab.job.folder / "files" / "answer.txt")]


def test_a_kernel_stops_itself_before_the_limit_and_goes_on_in_a_new_one(lab, kaggle):
    lab.configure(targets={"kaggle-cpu": {"session": "2s", "report_every": "0.1s"}})
    lab.gate.touch()
    lab.launch("kaggle-cpu", "search.py")
    lab.until(lambda _: len(kaggle.pushed) > 1 and lab.paths)
    status = lab.finish()
    assert kaggle.pushed[0].status == "COMPLETE" and status["shards"][0]["machines"][0]["outcome"] == "out of time"
    (run,) = list_runs(lab.workspace)
    assert lab.paths == SHORTEST and len((run.folder / "solutions.csv").read_text().splitlines()) == 5


def test_a_kernel_that_kaggle_times_out_goes_on_too(lab, kaggle):
    lab.launch_to_gate("kaggle-cpu", options=["--time-limit", "20h"])
    assert kaggle.pushed[0].request["sessionTimeoutSeconds"] < 12 * 3600
    kaggle.pushed[0].kill("CANCEL_ACKNOWLEDGED", "Your notebook exceeded the max allowed execution duration")
    lab.finish()
    assert lab.paths == SHORTEST and len(kaggle.pushed) == 2


def test_cancel_keeps_the_paths_although_the_output_is_deleted(lab, kaggle):
    lab.launch_to_gate("kaggle-cpu")
    assert lab.jobs("cancel")["state"] == "cancelled"
    assert not kaggle.kernels and lab.paths == THREE_PATHS and list_runs(lab.workspace)[0].state == "interrupted"


def test_cancel_does_not_destroy_other_results_unasked(lab, kaggle):
    lab.launch_to_gate("kaggle-cpu", "hello.py", "&&", "search.py")
    assert "would lose answer.txt" in lab.rl("jobs", "cancel", code=1).stderr and kaggle.live
    assert lab.jobs("cancel", "--discard")["state"] == "cancelled" and lab.paths == THREE_PATHS


def test_a_refused_deletion_is_not_taken_for_a_cancellation(lab, kaggle, monkeypatch):
    monkeypatch.setattr("jobs.control.STOP_SECONDS", 0)
    kaggle.starts, kaggle.errors = False, {"DeleteKernel": "try later"}
    lab.launch("kaggle-cpu", "hello.py")
    assert "did not delete" in lab.jobs("cancel", code=1)["note"]
    kaggle.errors = {}
    lab.finish(state="cancelled")


def test_a_kernel_deleted_from_outside_keeps_the_paths_it_reported(lab, kaggle):
    lab.launch_to_gate("kaggle-cpu")
    kaggle.kernels.popitem()[1].machine.pull_the_plug()
    assert lab.finish(state="failed")["note"] == "the kernel was deleted" and lab.paths == THREE_PATHS


def test_shards_wait_for_a_free_slot_and_share_one_upload(lab, kaggle):
    kaggle.slots, kaggle.starts = 1, False
    launched = lab.launch("kaggle-gpu", "hello.py", options=["--shards", 2])
    assert launched["state"] == "queued" and "session count" in launched["note"]
    kaggle.starts = True
    kaggle.pushed[0].start()
    lab.finish()
    assert len(kaggle.pushed) == 2 and kaggle.count("CreateDataset") == 2


@pytest.mark.parametrize("method", ["SaveKernel", "CreateDataset"])
def test_an_error_inside_a_reply_of_200_fails_the_launch(lab, kaggle, method):
    kaggle.errors = {method: "Maximum weekly GPU quota of 30.00 hours reached."}
    assert "weekly GPU quota" in lab.launch("kaggle-gpu", "hello.py", code=1)["note"]


def test_a_kernel_pushed_without_its_bundle_is_withdrawn(lab, kaggle):
    kaggle.mounts = kaggle.starts = False
    assert "cannot yet mount" in lab.launch("kaggle-cpu", "hello.py")["note"] and not kaggle.kernels
    kaggle.mounts = kaggle.starts = True
    lab.finish()


def test_a_kernel_without_its_accelerator_fails_at_once(lab, kaggle):
    kaggle.has_gpu = False
    lab.launch("kaggle-gpu", "hello.py")
    assert "accelerator ended with exit code 6: No devices" in lab.finish(state="failed")["note"]


@pytest.mark.parametrize("faults", [[429, 503, HTML], [LOSE_REPLY], [HANG]], ids=str)
def test_passing_faults_push_one_kernel(lab, kaggle, monkeypatch, faults):
    monkeypatch.setattr(network, "TIMEOUT_SECONDS", 0.3 if HANG in faults else 30)
    for pattern in [
        "SaveKernel",
        "CreateDataset",
        *["GetKernelSessionStatus", "ListKernelSessionOutput"] * (HANG not in faults),
    ]:
        kaggle.inject(pattern, *faults)
    lab.launch("kaggle-cpu", "hello.py")
    lab.finish()
    assert len(kaggle.pushed) == 1


def test_a_push_whose_reply_never_came_is_found_later(lab, kaggle):
    kaggle.inject("SaveKernel", LOSE_REPLY)
    kaggle.inject("GetKernelSessionStatus", *[503] * 12)
    assert "cannot be reached" in lab.launch("kaggle-cpu", "hello.py")["note"]
    lab.finish()
    assert len(kaggle.pushed) == 1


def test_status_finds_a_kernel_that_no_job_owns(lab, kaggle):
    kaggle.starts = False
    kept, _ = (lab.launch("kaggle-cpu", "hello.py") for _ in range(2))
    (lab.job.folder / "job.json").unlink()
    (stray,) = lab.jobs("status")["strays"]
    lab.jobs("cancel", stray["name"])
    assert len(kaggle.live) == 1
    lab.jobs("cancel", kept["job"])


def test_cancel_does_not_assume_that_a_silent_kernel_has_nothing_to_lose(lab, kaggle):
    kaggle.starts = False
    lab.launch("kaggle-cpu", "hello.py")
    kaggle.pushed[0].ending = "RUNNING", ""
    assert "does not yet show" in lab.rl("jobs", "cancel", code=1).stderr
    kaggle.pushed[0].ending = "INVENTED_LATER", ""
    assert "new to kagglesdk" in lab.jobs("status", lab.job.id)["note"]
