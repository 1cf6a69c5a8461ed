import json
import os
import sys

import psutil
import pytest

from jobs.worker.on_local import OUTBOX, OnLocal, drop_old_snapshots
from jobs.worker.order import Order
from jobs.worker.work import Halt, Worker
from state.job_records import launches_folder
from state.runs import is_alive, list_runs
from tests.toy_competition import SHORTEST


def worker_of(lab):
    folder = launches_folder(lab.workspace) / "local" / lab.job.shards[0].attempts[-1].name
    return psutil.Process(json.loads((folder / "process.json").read_text())["pid"])


def test_jobs_take_turns_in_order_and_can_be_cancelled_while_they_wait(lab):
    first = lab.launch_to_gate("local")["job"]
    second, dropped, third = (
        lab.launch("local", "python", "-c", f"open('order', 'a').write('{n}')")["job"] for n in "abc"
    )
    assert lab.until(lambda _: lab.job.shards[0].attempts[0].report, third)["note"] == "waiting for its turn"
    assert lab.jobs("cancel", dropped)["state"] == "cancelled" and not (lab.root / "order").exists()
    for job in (third, second, first):
        lab.finish(job)
    assert (lab.root / "order").read_text() == "ac" and lab.paths == SHORTEST
    assert lab.jobs("status", first)["runs"] == [list_runs(lab.workspace)[0].id]


def test_cancel_stops_a_run_cleanly_and_resume_finishes_it(lab):
    lab.launch_to_gate("local")
    step = lab.job.shards[0].attempts[0].report["process"]
    assert lab.jobs("cancel")["state"] == "cancelled" and not is_alive(step)
    assert list_runs(lab.workspace)[0].status["state"] == "interrupted"
    assert "cannot move" in lab.rl("jobs", "resume", "--target", "kaggle-cpu", code=2).stderr
    lab.jobs("resume", "--no-watcher")
    lab.finish()
    assert [run.state for run in list_runs(lab.workspace)] == ["done"] and lab.paths == SHORTEST


def test_a_killed_worker_leaves_no_step_running_and_blocks_no_queue(lab):
    lab.launch_to_gate("local")
    step = lab.job.shards[0].attempts[0].report["process"]
    worker_of(lab).kill()
    assert "was killed" in lab.until(lambda status: status["state"] == "failed")["note"] and not is_alive(step)
    lab.launch("local", "hello.py")
    lab.finish()


def test_logs_follow_a_job_in_the_folder_that_it_was_launched_from(lab, monkeypatch):
    (folder := lab.root / "notes").mkdir()
    monkeypatch.chdir(folder)
    lab.launch(
        "local", "python", "-c", "import time; print('été \\x1b[2J'); time.sleep(0.3); open('here', 'w'); print('two')"
    )
    assert lab.rl("jobs", "logs", "--follow").stdout.splitlines()[1:] == ["été \\x1b[2J", "two"]
    assert lab.job.state == "done" and (folder / "here").exists()


def test_a_program_that_cannot_start_fails_the_job(lab):
    (lab.root / "broken").write_text("#!/no/such/interpreter\n")
    (lab.root / "broken").chmod(0o755)
    lab.launch("local", "./broken")
    assert "./broken" in lab.finish(state="failed")["note"]


def test_a_crash_is_a_failure_even_after_a_finished_training(lab, tmp_path, monkeypatch):
    """The worker finds, in place of `rl`, a solve that trains a model and then raises."""
    (tmp_path / "solve.py").write_text(
        "import os, pathlib, time\n"
        "time.sleep(0.05)\n"
        "(run := pathlib.Path('runs/1-train-a')).mkdir(parents=True)\n"
        "(run / 'run.yaml').write_text(os.environ['RL_JOB'])\n"
        "(run / 'status.json').write_text('{\"state\": \"done\"}')\n"
        "raise ValueError('no luck')\n"
    )
    monkeypatch.chdir(tmp_path)
    (tmp_path / OUTBOX).mkdir()
    order = Order("job", "machine", [], 0, ".", {"code": ""}, 60, 60, {}, "", "", [], "")
    worker = Worker(order, OnLocal(order, workspace=str(lab.root), bundles="", cache=str(tmp_path), ticket=""))
    worker.programs["rl"] = [sys.executable, str(tmp_path / "solve.py")]
    worker.log.touch()
    with pytest.raises(Halt, match="exit code 1: ValueError: no luck"):
        worker._run_step(["rl", "solve"])
    assert worker.publisher.current_run("train")["state"] == "done"


def test_only_the_latest_snapshots_of_the_code_are_kept(tmp_path):
    for age in range(8):
        (snapshot := tmp_path / "code" / str(age)).mkdir(parents=True)
        (snapshot / "main.py").touch()
        os.utime(snapshot, (0, 100 - age))
    drop_old_snapshots(snapshot)
    assert sorted(path.name for path in snapshot.parent.iterdir()) == ["0", "1", "2", "3", "7"]


def test_a_local_job_stops_at_the_workspace_limit(lab):
    lab.configure(limits={"local_time": "1s"})
    lab.launch("local", "python", "-c", "import time; time.sleep(60)")
    assert lab.finish(state="failed")["note"] == "it reached its time limit"


def test_a_missing_or_damaged_job_is_named(lab):
    assert "has no jobs" in lab.rl("jobs", "logs", code=2).stderr
    assert lab.jobs("status") == {"state": None, "jobs": [], "strays": []}
    (folder := launches_folder(lab.workspace) / "torn").mkdir(parents=True)
    (folder / "job.json").write_text('{"format": 1}')
    assert "skipping damaged job torn" in lab.rl("jobs", "status").stderr
    assert "there is no job 'other'" in lab.rl("jobs", "cancel", "other", code=2).stderr
