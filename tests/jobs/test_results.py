import shutil

from jobs.results import adopt_runs
from state.recorder import Recorder
from state.runs import Run
from state.solutions import read_solutions
from tests.toy_competition import record_run


def test_collecting_never_overwrites_work_done_on_the_run_here(lab, tmp_path):
    home = record_run(lab.workspace, {1: "X"})
    fetched = shutil.copytree(home, tmp_path / "fetched" / "runs" / home.name)
    with (fetched / "solutions.csv").open("a") as file:
        file.write("2,L,1,1.0,own\n3,L.")
    (fetched / "log.txt").write_text("there")
    status = (fetched / "status.json").read_text()
    (fetched / "status.json").write_text(status.replace(str(Run.read(home).status["heartbeat"]), "1"))
    with Recorder.reopen(Run.read(home)) as run:
        run.append("solutions.csv", "3,L.L,2,1.0,own")
        run.log("here")

    assert adopt_runs(lab.workspace, tmp_path / "fetched", writer_is_gone=True) == ([home.name], [])
    assert sorted(read_solutions(Run.read(home))) == [1, 2, 3] and (home / "log.txt").read_text() == "here\n"


def test_a_run_on_a_puzzle_that_is_not_here_stays_outside_the_workspace(lab, tmp_path):
    run = record_run(lab.workspace, {1: "X"})
    shutil.move(lab.workspace.runs, tmp_path / "runs")
    shutil.rmtree(lab.workspace.puzzles)
    adopted, (fault,) = adopt_runs(lab.workspace, tmp_path, writer_is_gone=True)
    assert not adopted and "no puzzle 'toy'" in fault and not run.exists()
