import shutil

import pytest

from jobs.settings import JobSettings
from jobs.targets import load_targets
from state.scaffold import TEMPLATES
from state.workspace import SETTINGS_FILE, Workspace


def targets(rl):
    return {target["name"]: target for target in rl("jobs", "targets", "--json")}


def test_the_template_says_what_the_defaults_are_and_its_examples_work(workspace):
    file = shutil.copy(TEMPLATES / SETTINGS_FILE, workspace.root / SETTINGS_FILE)
    assert JobSettings.of(Workspace.open()).model_dump() == JobSettings().model_dump()
    file.write_text(
        file.read_text().replace("# gcp:", "gcp:").replace("# targets:", "targets:").replace("\n#  ", "\n ")
    )
    known = load_targets(JobSettings.of(Workspace.open()))
    assert (known["big-cpu-spot"].price, known["big-cpu-spot"].project) == (1.0, "my-project")
    assert known["gcp-l4-spot"].zones == ["europe-west4-a", "europe-west4-b"]


def test_each_machine_is_offered_as_spot_for_no_more(workspace, rl):
    known = targets(rl)
    assert {"local", "kaggle-cpu", "kaggle-gpu", "kaggle-tpu"} <= known.keys() and known["gcp-h100"]["spot"]
    for name in ("gcp-cpu", "gcp-l4", "gcp-a100", "gcp-h100", "gcp-tpu"):
        assert known[f"{name}-spot"]["spot"] and 0 < known[f"{name}-spot"]["price"] <= known[name]["price"]


def test_settings_may_be_written_as_people_write_them(workspace):
    (workspace.root / SETTINGS_FILE).write_text(
        "format: 1\nlimits:\n  cost: $7.50\n  local_time: 90 m\ngcp:\ntargets:\n"
    )
    limits = JobSettings.of(Workspace.open()).limits
    assert (limits.cost, limits.local_time) == (7.5, 5400)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("limit: {cost: 5}", "'limit' is not a setting; choose from limits"),
        ("limits: {cots: 5}", "limits: 'cots' is not a setting; choose from cost"),
        ("limits: {cost: -1}", "limits.cost: Input should be greater than or equal to 0"),
        ("limits: {local_time: soon}", "limits.local_time: 'soon' is not a duration"),
        ("limits: 5", "limits: expected lines of"),
        ("submission: {origin: all}", "submission.origin: Input should be 'own' or 'any'"),
        ("gcp: {key: secret}", "'key' is not a setting"),
        ("targets: {mine: {price: 1}}", "a new target needs `like:`"),
        ("targets: {a: {like: b}, b: {like: a}}", "is like itself"),
        ("targets: {gcp-l4: {machine: g2-standard-96}}", "needs its own `price`"),
        ("targets: {gcp-l4: {zones: []}}", "needs a machine, zones"),
    ],
)
def test_a_wrong_setting_is_named(workspace, rl, text, cause):
    (workspace.root / SETTINGS_FILE).write_text(f"format: 1\n{text}\n")
    assert cause in rl("jobs", "targets", code=2).stderr
