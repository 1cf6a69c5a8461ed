import pytest

from tests.jobs.fakes.gcp import ACCOUNT, BUCKET, PROJECT


@pytest.fixture(autouse=True)
def no_gpu(monkeypatch):
    monkeypatch.setenv("PATH", "")


def fixes(rl, *options):
    return {
        each["check"]: each["fix"]
        for each in rl("doctor", *options, "--json", code=1)["checks"]
        if each["state"] == "missing"
    }


def test_a_machine_with_no_accounts_is_well_and_is_told_how_to_add_them(rl, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = rl("doctor").stdout
    assert all(hint in text for hint in ("cores", "rl init", "set `project` under `gcp`", "kaggle auth login"))
    assert fixes(rl, "--target", "kaggle-gpu") == {"kaggle credentials": "kaggle auth login"}


def test_missing_google_credentials_are_found_without_asking_anyone(lab, rl):
    lab.configure(gcp={"project": PROJECT})
    assert fixes(rl) == {"gcp credentials": "gcloud auth application-default login"}
    assert "gcloud auth application-default login" in lab.refusal("gcp-l4", "hello.py")
    assert lab.jobs("status")["jobs"] == []


def test_accounts_in_good_order_pass(gcp, kaggle, rl):
    states = {each["check"]: each["state"] for each in rl("doctor", "--json")["checks"]}
    assert {states[check] for check in ("gcp bucket", "gcp permissions", "gcp service account", "gcp-l4 quota")} == {
        "ok"
    }
    assert (states["gcp-a100 quota"], states["gcp-h100 quota"], states["kaggle gpu quota"]) == (
        "not set up",
        "unknown",
        "ok",
    )


def test_each_fault_of_a_project_comes_with_its_command(lab, gcp, rl):
    gcp.lacking_permissions, gcp.account_roles = ["iam.serviceAccounts.actAs"], ["roles/compute.admin"]
    gcp.quotas["GPUS_ALL_REGIONS"] = 0
    found = fixes(rl, "--target", "gcp-l4")
    assert (
        found["gcp permissions"].endswith("--role=roles/iam.serviceAccountUser") and "quotas" in found["gcp-l4 quota"]
    )
    assert found["gcp service account"] == (
        f"gcloud storage buckets add-iam-policy-binding gs://{BUCKET} "
        f"--member=serviceAccount:{ACCOUNT} --role=roles/storage.objectAdmin"
    )
    lab.configure(gcp={"bucket": "other"})
    assert (
        fixes(rl)["gcp bucket"]
        == f"gcloud storage buckets create gs://other --project {PROJECT} --location us-central1"
    )
    gcp.inject(f"GET /compute/v1/projects/{PROJECT}", 403, *[503] * 4)
    assert fixes(rl) == {"gcp project": f"gcloud services enable compute.googleapis.com --project {PROJECT}"}
    assert "network" in fixes(rl)["gcp"]


def test_kaggle_quota_and_rules(lab, kaggle, rl, scratch):
    kaggle.gpu_hours_used, kaggle.rules_accepted = 30, False
    assert fixes(rl, "--target", "kaggle-gpu") == {"kaggle gpu quota": "wait until 2027-01-09 00:00:00 UTC"}
    assert "phone" in fixes(rl, "--target", "kaggle-tpu")["kaggle tpu quota"]
    rl("puzzle", "add", "toy", "--from", scratch / "toy", "--kaggle", "toy-competition")
    assert fixes(rl)["toy-competition"].endswith("/competitions/toy-competition/rules")
