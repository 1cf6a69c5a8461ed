import shutil

import pytest

from benchmarks.workspace import FILES, add_history
from state.job_records import Job, Shard, launches_folder
from state.puzzles import add_puzzle
from state.recorder import Recorder
from state.scaffold import create_workspace
from state.submissions import Submission, save_submission
from tests.research_record import LENGTHS, failed_experiment, scored_run, solve_run
from tests.toy_competition import STATES, padded, record_run, write_competition


@pytest.fixture
def toy(workspace, tmp_path):
    create_workspace(workspace.root)
    add_puzzle(workspace, "toy", write_competition(tmp_path / "source"))
    record_run(workspace, {id: padded(id, 2) for id in STATES}, settings={"width": 1})
    record_run(workspace, {1: padded(1, 1)}, settings={"width": 2}, idea="wider-beam")
    record_run(workspace, {2: padded(2, 0)}, origin="community")
    return workspace


def add_job(workspace, name, state):
    shard = Shard([], 0, 0, state=state)
    job = Job(launches_folder(workspace) / name, name, "solve toy", {"name": "local"}, "", {}, [], {}, [shard])
    job.save()
    return job


def read(workspace, name):
    return (workspace.root / name).read_text(encoding="utf-8")


def test_scores_own_and_with_community_paths(toy, rl):
    assert "| toy | total moves | 18 | 14 |" in rl("handoff").stdout
    assert rl("handoff", "--json")["best"][0].items() >= {"own": 18, "score": 14, "solved": 4, "of": 4}.items()
    history = read(toy, "EXPERIMENTS.md")
    assert "| 20 | 20 | solve |" in history and "| 18 | 18 | wider-beam: width 1 → 2 |" in history


def test_gains_not_yet_submitted(toy, rl):
    assert "toy: 18 own, 14 with community paths; nothing was sent" in rl("handoff").stdout
    save_submission(toy, Submission("a", "1", "toy", "c", 18, "", "", 0, "scored"))
    save_submission(toy, Submission("b", "2", "toy", "c", 14, "", "", 0, "error"))
    assert "toy: 14 with community paths (4 fewer); the best sent is 18" in rl("handoff").stdout
    save_submission(toy, Submission("c", "3", "toy", "c", 14, "", "", 0, "pending"))
    assert "Not yet submitted" not in rl("handoff").stdout


def test_what_is_running_and_what_finished_unseen(workspace, rl):
    add_job(workspace, "busy", "running")
    add_job(workspace, "over", "failed")
    with Recorder.create(workspace, "train", "toy") as run:
        running, unseen = rl("handoff").stdout.split("## Finished unseen")
    assert "`busy`" in running and run.id[-6:] in running and "rl jobs collect over" in unseen
    assert rl("handoff", "--json")["unseen_jobs"] == ["over"]
    assert rl("handoff", "--seen", "--json")["unseen_jobs"] == []
    add_job(workspace, "busy", "done")
    assert rl("handoff", "--json")["unseen_jobs"] == ["busy"]


def test_a_run_without_a_verdict_is_a_loose_end(workspace, rl):
    create_workspace(workspace.root)
    baseline = solve_run(workspace, LENGTHS, width=1, frames=1)
    solve_run(workspace, LENGTHS, width=9, frames=9)
    run = solve_run(workspace, LENGTHS - 1, width=2, frames=1, facts={"idea": "wider-beam"})
    assert f"`rl compare solve-{baseline[-6:]} solve-{run[-6:]}`" in rl("handoff").stdout
    rl("compare", baseline, run)
    assert "Loose ends" not in rl("handoff").stdout


def test_the_files_stay_short_whatever_the_history(toy, rl):
    add_history(toy, 200, [])
    for number in range(30):
        scored_run(toy, number, problem=f"points-{number}", facts={"idea": "grow-smaller-sets"})
        add_job(toy, f"job-{number}", ["running", "done"][number % 2])
    with (toy.root / "HANDOFF.md").open("a") as notes:
        notes.write("An old note.\n" * 2000)
    rl("handoff", "--note", "The newest note.")
    printed = rl("handoff").stdout
    assert len(printed) < 10_000 and "The loop" in printed and printed.endswith("- The newest note.\n")
    handoff = read(toy, "HANDOFF.md")
    assert len(handoff.partition("rl:end")[0].splitlines()) < 100 and handoff.count("An old note.") == 2000
    assert len(read(toy, "EXPERIMENTS.md").splitlines()) < 600


def test_a_clone_without_puzzles_or_paths_regenerates_the_same_bytes(toy, rl, tmp_path, monkeypatch):
    failed_experiment(rl, toy, "wider-beam", 0)
    scored_run(toy, 76)
    solve_run(toy, LENGTHS - 5, facts={"origin": "community"})
    shutil.rmtree(toy.puzzles)
    for paths in toy.runs.glob("*/solutions.csv"):
        paths.unlink()
    rl("handoff")
    assert f"| cube | solve, 100 states | {LENGTHS.sum():,} |" in read(toy, "HANDOFF.md")
    clone = create_workspace(tmp_path / "clone")
    shutil.copytree(toy.runs, clone.runs)
    monkeypatch.setattr("time.time", lambda: 4e9)
    monkeypatch.setattr("platform.node", lambda: "another-machine")
    assert rl("handoff", "--workspace", clone.root).stderr == ""
    assert [read(clone, name) for name in FILES] == [read(toy, name) for name in FILES]
