import pytest

from state import views
from state.runs import list_runs
from tests.research_record import install_toy


@pytest.fixture(autouse=True)
def toy(monkeypatch):
    install_toy(monkeypatch)


def test_every_run_reaches_the_record_however_it_ends(workspace, rl):
    rl("toy", "p")
    rl("toy", "p", "--ending", "crash", code=2)
    rl("toy", "p", "--ending", "stopped", code=130)
    experiments = (workspace.root / "EXPERIMENTS.md").read_text(encoding="utf-8")
    assert all(run.id[-6:] in experiments for run in list_runs(workspace))
    assert "failed: the disk is full" in experiments
    assert "was interrupted" in (workspace.root / "HANDOFF.md").read_text(encoding="utf-8")


def test_a_broken_view_never_fails_a_run(workspace, rl, monkeypatch):
    (workspace.root / "HANDOFF.md").write_text("mine\n<!-- rl:begin -->\n")
    monkeypatch.setitem(views.VIEWS, "EXPERIMENTS.md", lambda research: 1 / 0)
    warnings = rl("toy", "p").stderr
    assert "HANDOFF.md is left alone" in warnings and "EXPERIMENTS.md is not up to date" in warnings
    assert (workspace.root / "HANDOFF.md").read_text() == "mine\n<!-- rl:begin -->\n"
    assert [run.state for run in list_runs(workspace)] == ["done"]
    assert "Best scores" in rl("handoff").stdout


def test_the_recorded_command_needs_no_file_and_no_folder(workspace, rl):
    (workspace.root / "c.yaml").write_text("effort: 2^5\nboost: true\nignored: 1\n")
    rl("toy", "a b", "--config", "c.yaml", "--ignored", 2, f"--workspace={workspace.root}", "--json")
    (first,) = list_runs(workspace)
    assert first.record["command"] == ["toy", "a b", "--ignored", "2", "--effort", "2^5", "--boost"]
    rl(*first.record["command"])
    assert list_runs(workspace)[-1].record["settings"] == first.record["settings"]


def test_a_setting_with_no_effect_is_flagged(workspace, rl):
    for arguments in [[], [], ["--effort", 11]]:
        assert "no effect" not in rl("toy", "p", *arguments).stderr
    assert "ignored had no effect" in rl("toy", "p", "--ignored", 1).stderr
    assert (workspace.root / "EXPERIMENTS.md").read_text(encoding="utf-8").count("had no effect") == 1


def test_a_jobs_machine_needs_no_catalogue(workspace, rl, monkeypatch):
    rl("toy", "p", "--idea", "x", code=2)
    monkeypatch.setenv("RL_JOB", "job")
    rl("toy", "p", "--idea", "x", "--ending", "stopped", code=130)
    rl("toy", "p", "--idea", "x", "--ending", "stopped")
    assert [(run.idea, run.state) for run in list_runs(workspace)] == [("x", "done")]


def test_a_paid_machine_adds_up_its_cost_over_sittings(workspace, rl, monkeypatch):
    monkeypatch.setenv("RL_JOB_PRICE", "3600000")
    rl("toy", "p", "--ending", "stopped", code=130)
    (stopped,) = list_runs(workspace)
    assert stopped.status["cost"] == pytest.approx(1000 * stopped.seconds, abs=20)
    monkeypatch.delenv("RL_JOB_PRICE")
    rl("toy", "p", "--resume", stopped.id)
    assert f"${stopped.status['cost']:,.2f}" in rl("runs").stdout
