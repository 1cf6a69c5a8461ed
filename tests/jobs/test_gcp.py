import pytest

from jobs import network
from jobs.providers.gcp import Gcp
from state.job_records import Job
from state.runs import list_runs
from tests.jobs.fakes.server import GARBLE, HANG, HTML, LOSE_REPLY
from tests.toy_competition import SHORTEST, padded, record_run, write_paths

INSERT, UPLOAD = r"POST .*/instances\b", "POST /upload"
THREE_PATHS = {state_id: SHORTEST[state_id] for state_id in range(3)}


@pytest.fixture(autouse=True)
def no_machine_is_left(gcp):
    yield
    assert not gcp.vms


def outcomes(status):
    return [machine["outcome"] for machine in status["shards"][0]["machines"]]


def wait_for(condition):
    assert any(condition() for _ in network.polling(0.05, 60))


def test_a_chain_runs_the_bundled_code_on_the_best_paths_held(lab, gcp, tmp_path):
    record_run(lab.workspace, {0: "", 1: padded(1, 1)})
    record_run(lab.workspace, {2: "L"}, origin="community")
    outside = write_paths(tmp_path / "downloads" / "more paths.csv", {1: "X", 3: "L.L"})
    lab.launch("gcp-l4", "merge", "toy", outside, "--origin", "own", "--out", tmp_path / "best.csv", "&&", "hello.py")
    wait_for(lambda: not gcp.vms)  # by itself, with nobody watching
    watched = lab.rl("jobs", "watch").stdout

    assert f"machine rl-{lab.job.id}" in watched and " is done" in watched
    assert lab.paths == SHORTEST and "1 of the best paths are community paths" in lab.log()
    assert (lab.job.folder / "files" / "best.csv").read_text().endswith("1,X\n2,L\n3,L.L\n")
    assert sorted(path.name for path in (lab.job.folder / "files").iterdir()) == ["answer.txt", "best.csv", "runs"]
    made = list_runs(lab.workspace)[-1]
    assert lab.job.runs == [made.id] and made.record["job"] == lab.job.id and "+bundle." in made.record["code"]
    assert 0 < made.status["cost"] < lab.job.cost < 0.05


def test_paths_stream_off_a_running_machine_and_collecting_twice_changes_nothing(lab):
    status = lab.launch_to_gate("gcp-cpu")
    assert (status["state"], status["progress"], lab.paths) == ("running", 0.75, {})
    lab.jobs("collect")
    assert lab.paths == THREE_PATHS and "at the gate" in lab.log()
    lab.finish()
    assert lab.paths == SHORTEST and not list(lab.workspace.runs.rglob("checkpoint*"))

    def snapshot():
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in lab.workspace.runs.rglob("*.*")}

    before = snapshot()
    lab.jobs("collect")
    assert snapshot() == before


def test_unchanged_code_is_not_uploaded_again(lab, gcp):
    gcp.boots, uploads = False, []
    for script in ["hello.py", "hello.py", "search.py"]:
        lab.launch("gcp-l4", script)
        uploads.append(gcp.count(UPLOAD))
        lab.jobs("cancel")
    assert uploads == [2, 2, 3]


@pytest.mark.parametrize("warned", [True, False])
def test_a_preempted_job_goes_on_from_its_checkpoint(lab, gcp, warned):
    gcp.page_size = 1
    lab.launch_to_gate("gcp-l4-spot", "hello.py", "&&", "search.py")
    assert gcp.vm.request["scheduling"]["provisioningModel"] == "SPOT"
    gcp.remove(gcp.vm, warned=warned, preempted=True)
    assert outcomes(lab.finish()) == ["preempted", "done"]
    (run,) = list_runs(lab.workspace)
    assert run.state == "done" and len((run.folder / "solutions.csv").read_text().splitlines()) == 5
    assert lab.paths == SHORTEST and lab.log().splitlines().count("hello") == 1
    assert (lab.job.folder / "files" / "answer.txt").exists()
    first, second = (int(vm.request["scheduling"]["maxRunDuration"]["seconds"]) for vm in gcp.made)
    assert second < first


def test_a_restarted_machine_does_not_wipe_its_own_results(lab, gcp):
    lab.launch_to_gate("gcp-cpu")
    gcp.vm.machine.pull_the_plug()
    gcp.vm.boot()
    assert outcomes(lab.finish()) == ["restarted", "done"] and len(list_runs(lab.workspace)) == 1


@pytest.mark.parametrize("how", ["deleted", "stopped"])
def test_a_machine_ended_from_outside_keeps_its_paths_and_is_not_restarted(lab, gcp, how):
    lab.launch_to_gate("gcp-cpu")
    if how == "deleted":
        gcp.remove(gcp.vm, warned=False)
    else:
        gcp.vm.machine.pull_the_plug()
        gcp.vm.status = "TERMINATED"
    assert "from outside" in lab.finish(state="failed")["note"]
    assert lab.paths == THREE_PATHS and list_runs(lab.workspace)[0].state == "interrupted" and len(gcp.made) == 1


def test_cancel_confirms_the_end_and_resume_goes_on_elsewhere(lab, gcp, kaggle):
    lab.launch_to_gate("gcp-cpu")
    assert lab.jobs("cancel")["state"] == "cancelled" and not gcp.vms and lab.paths == THREE_PATHS
    lab.rl("jobs", "watch", code=1)
    lab.configure(limits={"cost": 1})
    assert "limits.cost" in lab.rl("jobs", "resume", "--time-limit", "2h", code=1).stderr
    lab.jobs("resume", "--no-watcher", "--target", "kaggle-cpu")
    lab.finish()
    assert lab.paths == SHORTEST and len(list_runs(lab.workspace)) == 1 and len(kaggle.pushed) == 1
    assert "nothing to resume" in lab.rl("jobs", "resume", code=1).stderr


def test_cancel_deletes_the_machine_even_if_the_bucket_is_out_of_reach(lab, gcp, monkeypatch):
    monkeypatch.setattr("jobs.control.STOP_SECONDS", 0)
    gcp.boots = False
    lab.launch("gcp-cpu", "hello.py")
    gcp.inject("GET /download", 403)
    lab.jobs("cancel", code=1)
    wait_for(lambda: not gcp.vms)
    lab.finish(state="cancelled")


def test_a_job_without_progress_is_stalled_and_stops_at_its_limit(lab, gcp):
    lab.configure(limits={"stall": "0.3s"})
    gcp.boots = False
    lab.launch("gcp-cpu", "bash", "-c", "sleep 60", options=["--time-limit", "3s"])
    gcp.vm.boot()
    wait_for(lambda: sum("report.json" in request.line for request in gcp.requests) > 3)
    assert "no progress for" in lab.until(lambda status: status["stalled"])["note"]
    assert lab.finish(state="failed")["note"] == "it reached its time limit"


def test_a_zone_without_capacity_falls_through_to_the_next(lab, gcp):
    gcp.refusals = {"us-central1-a": "ZONE_RESOURCE_POOL_EXHAUSTED_WITH_DETAILS", "us-central1-b": "QUOTA_EXCEEDED"}
    lab.launch("gcp-l4", "hello.py")
    assert lab.finish()["shards"][0]["machines"][0]["place"] == "us-central1-c"


def test_without_capacity_anywhere_a_job_waits_but_not_for_ever(lab, gcp):
    gcp.refusals = {"*": "ZONE_RESOURCE_POOL_EXHAUSTED"}
    lab.configure(gcp={"zones": ["us-east1-c"]})
    first, second = (lab.launch("gcp-l4", "hello.py") for _ in range(2))
    assert (first["state"], first["note"]) == ("queued", "no g2-standard-8 is free in us-east1-c")
    lab.configure(limits={"queue": "0.001s"})
    lab.finish(first["job"], "failed")
    gcp.refusals = {}
    lab.finish(second["job"])


@pytest.mark.parametrize(
    ("code", "said"), [("QUOTA_EXCEEDED", "rl doctor --target gcp-l4"), ("BAD_IMAGE", "BAD_IMAGE")]
)
def test_an_error_inside_a_reply_of_200_fails_the_launch(lab, gcp, code, said):
    gcp.refusals = {"*": code}
    lab.configure(gcp={"zones": ["us-east1-c", "us-west1-a"]})
    launched = lab.launch("gcp-l4", "hello.py", code=1)
    assert launched["state"] == "failed" and said in launched["note"]


def test_a_missing_bucket_is_named(lab):
    lab.configure(gcp={"bucket": "gs://elsewhere/"})
    assert "cannot write to gs://elsewhere:" in lab.launch("gcp-l4", "hello.py", code=1)["note"]


@pytest.mark.parametrize("faults", [[429, 503], [LOSE_REPLY, HANG], [HTML]], ids=str)
def test_passing_faults_make_one_machine_and_lose_nothing(lab, gcp, monkeypatch, faults):
    monkeypatch.setattr(network, "TIMEOUT_SECONDS", 0.3 if HANG in faults else 30)
    for pattern in [INSERT, "aggregated", *([] if HANG in faults else ["GET .*/operations/", UPLOAD, "GET /download"])]:
        gcp.inject(pattern, *faults)
    gcp.inject(UPLOAD, 503, LOSE_REPLY, from_machine=True)
    lab.launch("gcp-l4", "hello.py")
    lab.finish()
    assert len(gcp.made) == 1 and (lab.job.folder / "files" / "answer.txt").read_text() == "42"


def test_an_outage_ends_no_job(lab, gcp):
    gcp.inject(INSERT, *[LOSE_REPLY] * 4)
    gcp.inject("aggregated", *[503] * 4)
    lab.gate.touch()
    assert "cannot be reached" in lab.launch("gcp-l4", "search.py")["note"]
    assert lab.jobs("status", lab.job.id)["state"] == "queued"
    lab.finish()
    assert len(gcp.made) == 1 and lab.paths == SHORTEST


class LaptopDied(BaseException):
    pass


def test_the_laptop_may_die_between_any_two_steps_of_a_launch(lab, gcp, monkeypatch):
    """The n-th launch dies before its n-th request or write of the record, and can do nothing after that."""
    gcp.boots, gcp.refusals = False, {"us-central1-a": "ZONE_RESOURCE_POOL_EXHAUSTED"}
    steps_left = [0]

    def mortal(function):
        def step(*arguments, **options):
            steps_left[0] -= 1
            if steps_left[0] < 0:
                raise LaptopDied
            return function(*arguments, **options)

        return step

    monkeypatch.setattr(network, "patiently", mortal(network.patiently))
    monkeypatch.setattr(Job, "save", mortal(Job.save))
    monkeypatch.setattr(Gcp, "_upload", mortal(Gcp._upload))
    for lifetime in range(1, 30):
        (lab.root / "hello.py").write_text(f"print({lifetime})")
        steps_left[0], made = lifetime, len(gcp.made)
        try:
            lab.launch("gcp-l4", "hello.py")
        except LaptopDied:
            died = True
        else:
            died = False
        steps_left[0] = float("inf")
        status = lab.jobs("status")
        assert status["state"] == "running" and not status["strays"] and len(gcp.made) == made + 1
        lab.jobs("cancel")
        if not died:
            break
    assert 8 < lifetime < 29


def test_a_failed_install_is_reported_and_the_machine_deleted(lab):
    lab.configure(gcp={"requirements": ["no-such-package"]})
    lab.launch("gcp-l4", "hello.py")
    note = lab.finish(state="failed")["note"]
    assert note.startswith("installing packages ended") and "no-such-package" in note and "hello" not in lab.log()


def test_a_failed_step_ends_the_chain_and_keeps_what_came_before(lab):
    lab.launch("gcp-cpu", "hello.py && python -c 'raise SystemExit(\"no luck\")' && search.py")
    assert lab.finish(state="failed")["note"] == "step 2 ended with exit code 1: no luck"
    assert (lab.job.folder / "files" / "answer.txt").exists() and not lab.paths


def test_a_run_that_leaves_states_unsolved_does_not_end_the_chain(lab):
    write_paths(lab.root / "some.csv", THREE_PATHS)
    lab.launch("gcp-cpu", "merge toy some.csv --out best.csv && hello.py")
    assert "step 1 finished with exit code 1" in lab.finish()["note"] and "hello" in lab.log().splitlines()


def test_a_damaged_bundle_is_never_run(lab, gcp):
    gcp.inject("GET .*bundles", GARBLE, GARBLE, from_machine=True)
    lab.launch("gcp-cpu", "hello.py")
    assert "code bundle arrived damaged" in lab.finish(state="failed")["note"]


def test_a_damaged_download_is_fetched_again_and_never_kept(lab, gcp):
    lab.launch("gcp-cpu", "search.py")
    wait_for(lambda: not gcp.vms)
    gcp.inject(r"GET /download/.*/[0-9a-f]{64}\b", *[GARBLE] * 7)
    assert "arrives damaged" in lab.finish(state="failed")["note"]
    assert lab.jobs("collect")["state"] == "done" and lab.paths == SHORTEST


def test_a_path_that_does_not_replay_is_left_out_and_named(lab):
    lab.launch("gcp-cpu", "search.py", "--wrong")
    assert "does not replay: id 1" in lab.finish(state="failed")["note"]
    assert "L.X" not in (list_runs(lab.workspace)[0].folder / "solutions.csv").read_text()
    assert sorted(lab.paths) == [0, 2, 3]
    lab.rl("jobs", "collect", code=1)


@pytest.mark.parametrize(("roles", "state"), [(["roles/storage.objectAdmin"], "done"), ([], "failed")])
def test_a_machine_that_cannot_delete_itself_or_report_is_deleted_from_here(lab, gcp, roles, state):
    gcp.account_roles = roles
    lab.launch("gcp-cpu", "hello.py")
    gcp.vm.machine.processes[0].wait()
    lab.configure(limits={"stall": "0.01s"})
    assert ("never reported" in lab.finish(state=state)["note"]) == (state == "failed")


def test_status_finds_machines_that_no_job_owns_on_every_page(lab, gcp):
    gcp.boots, gcp.page_size = False, 1
    kept, lost = (lab.launch("gcp-l4", "hello.py") for _ in range(2))
    (lab.job.folder / "job.json").unlink()
    stray = lost["shards"][0]["machines"][0]["name"]
    assert [machine["name"] for machine in lab.jobs("status")["strays"]] == [stray]
    assert f"rl jobs cancel {stray}" in lab.rl("jobs", "status").stdout
    assert "no stray machine" in lab.rl("jobs", "cancel", kept["shards"][0]["machines"][0]["name"], code=2).stderr
    lab.jobs("cancel", stray)
    assert len(gcp.vms) == 1
    lab.jobs("cancel", kept["job"])


def test_shards_split_the_states_and_show_as_one_job(lab, gcp):
    (lab.root / "ids.sh").write_text('echo "$RL_SHARD has $RL_IDS" | tee ids.txt\n')
    lab.launch("gcp-cpu", "ids.sh", options=["--shards", 2])
    status = lab.finish()
    assert len(gcp.made) == 2 and status["note"] == "2 of 2 shards done" and len(status["files"]) == 2
    assert {"[1] 1 has 0,2", "[2] 2 has 1,3"} <= set(lab.rl("jobs", "logs").stdout.splitlines())


def test_the_watcher_left_behind_restarts_and_collects_a_job(lab, gcp):
    gcp.boots = False
    lab.jobs("launch", "--target", "gcp-l4-spot", "--", "search.py")
    gcp.boots = True
    gcp.remove(gcp.vm, warned=False, preempted=True)
    watcher = lab.job.folder / "watcher.txt"
    wait_for(lambda: " is done" in watcher.read_text())
    assert "preempted; going on" in watcher.read_text() and lab.paths == SHORTEST
    assert not (lab.job.folder / "seen").exists()
