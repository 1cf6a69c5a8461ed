import shutil

import pytest

from jobs import network
from state.puzzles import add_puzzle, kaggle_slug, load_puzzle
from state.submissions import list_submissions, submissions_folder
from tests.jobs.fakes.kaggle import COMPETITION, KEY, TOKEN, USER
from tests.jobs.fakes.server import GARBLE, HANG, LOSE_REPLY
from tests.toy_competition import SHORTEST, padded, record_run, write_competition

LONG = {state_id: padded(state_id, 1) for state_id in SHORTEST}


@pytest.fixture
def entered(lab, scratch):
    """Paths of total 12 for a puzzle that came from Kaggle."""
    add_puzzle(lab.workspace, "toy", scratch / "toy", COMPETITION)
    record_run(lab.workspace, LONG)
    return lab


def refusal(lab, *options, code=1):
    return lab.rl("submit", "toy", *options, code=code).stderr


def test_submit_sends_the_best_paths_and_records_the_score(entered, kaggle, rl, monkeypatch):
    monkeypatch.setenv("VERBOSE", "1")
    record_run(entered.workspace, {3: "L.L"})
    result = rl("submit", "toy", "-m", "wider beam, été", "--json")
    assert (result["total"], result["score"], result["leader"]) == (10, 10, 3)
    (entry,), (sent,) = kaggle.entries, list_submissions(entered.workspace)
    assert entry["description"].startswith("wider beam, été") and (sent.state, sent.ref) == ("scored", entry["ref"])
    assert entry["text"] == (submissions_folder(entered.workspace) / f"{sent.id}.csv").read_text()
    assert not any(KEY.encode() in path.read_bytes() for path in entered.root.rglob("*") if path.is_file())


def test_only_a_better_file_is_sent_again(entered, kaggle, rl):
    rl("submit", "toy")
    assert "this very file" in refusal(entered) and "this very file" in refusal(entered, "--dry-run")
    shutil.rmtree(entered.workspace.runs)
    record_run(entered.workspace, LONG | {0: "L.R"})
    assert "total 12 is no better than" in refusal(entered)
    record_run(entered.workspace, SHORTEST)
    assert rl("submit", "toy", "--json")["score"] == 4 and len(kaggle.entries) == 2


def test_a_better_entry_made_elsewhere_counts_even_on_a_later_page(entered, kaggle):
    for score in (11, 50, None, 60):
        kaggle.add_entry(score)
    assert "no better than Kaggle's entry 100, with 11" in refusal(entered)


def test_nothing_is_sent_once_the_quota_is_spent(entered, kaggle):
    kaggle.entries_a_day = 0
    assert "no more submissions today" in refusal(entered) and not kaggle.blobs


def test_community_paths_are_sent_only_if_the_policy_allows(entered, rl):
    record_run(entered.workspace, SHORTEST, origin="community")
    assert rl("submit", "toy", "--dry-run", "--json")["total"] == 12
    assert "With them 4 states are solved, with total 4" in rl("submit", "toy", "--dry-run").stderr
    entered.configure(submission={"origin": "any"})
    assert rl("submit", "toy", "--dry-run", "--json") == {"total": 4, "score": None, "competition": COMPETITION}
    assert not list_submissions(entered.workspace)


def test_an_incomplete_set_of_paths_is_refused(lab):
    record_run(lab.workspace, {0: "", 1: "X"})
    assert "2 of 4 states have no path, such as id 2" in refusal(lab, "--dry-run")


def test_a_score_that_differs_from_ours_is_recorded_and_an_error(entered, kaggle, rl):
    kaggle.score = lambda total: 999999
    assert rl("submit", "toy", "--json", code=1)["score"] == 999999
    assert list_submissions(entered.workspace)[0].disagrees and "this very file" in refusal(entered)


def test_an_entry_that_kaggle_cannot_score_may_be_sent_again(entered, kaggle, rl):
    kaggle.score = lambda total: None
    assert "Evaluation raised an error" in refusal(entered)
    kaggle.score = lambda total: total
    assert rl("submit", "toy", "--json")["score"] == 12


def test_a_refusal_inside_a_reply_of_200_is_not_a_submission(entered, kaggle):
    kaggle.errors = {"CreateSubmission": "Could not submit to competition"}
    assert "Could not submit" in refusal(entered) and not list(submissions_folder(entered.workspace).iterdir())


@pytest.mark.parametrize("faults", [[LOSE_REPLY], [429, 503], [HANG]], ids=str)
def test_passing_faults_spend_one_submission(entered, kaggle, rl, monkeypatch, faults):
    monkeypatch.setattr(network, "TIMEOUT_SECONDS", 0.3 if HANG in faults else 30)
    for pattern in ("CreateSubmission", "PUT /blobs"):
        kaggle.inject(pattern, *faults)
    assert rl("submit", "toy", "--json")["score"] == 12 and len(kaggle.entries) == 1


@pytest.mark.parametrize("fault", [LOSE_REPLY, 503], ids=["it arrived", "it did not"])
def test_a_submission_of_unknown_fate_is_settled_by_the_next_command(entered, kaggle, rl, fault):
    kaggle.inject("CreateSubmission", fault)
    kaggle.inject("ListSubmissions", None, *[503] * 4)
    assert "cannot be reached" in refusal(entered, code=2)
    assert rl("submit", "toy", "--json")["score"] == 12
    assert len(kaggle.entries) == len(list_submissions(entered.workspace)) == 1


def test_a_slow_score_is_waited_for_again(entered, kaggle, rl):
    kaggle.polls_before_score = 4
    assert "no score yet" in rl("submit", "toy", "--wait", "0.001s").stdout
    assert rl("submit", "toy", "--json")["score"] == 12 and len(kaggle.entries) == 1


def test_what_is_missing_is_named(lab, kaggle, monkeypatch):
    record_run(lab.workspace, LONG)
    assert "--competition" in refusal(lab, code=2)
    assert "is there a https://www.kaggle.com/competitions/other?" in refusal(lab, "--competition", "other")
    kaggle.rules_accepted = False
    assert "accept the rules" in refusal(
        lab, "--competition", f"https://www.kaggle.com/competitions/{COMPETITION}/data"
    )
    monkeypatch.setenv("KAGGLE_KEY", "stale")
    assert "401: Unauthenticated; run `kaggle auth login`" in refusal(lab, "--competition", COMPETITION)
    monkeypatch.delenv("KAGGLE_KEY")
    assert "no Kaggle credentials" in refusal(lab, "--competition", COMPETITION)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        (".kaggle/kaggle.json", f'\ufeff{{"username": "{USER}", "key": "{KEY}"}}'),
        (".kaggle/access_token", f"{TOKEN}\n"),
        (
            ".kaggle/credentials.json",
            f'{{"refresh_token": "r", "access_token": "{TOKEN}", "access_token_expiration": "2999-01-01T00:00Z"}}',
        ),
    ],
    ids=["key", "token", "login"],
)
def test_credentials_come_from_the_standard_files(lab, kaggle, rl, monkeypatch, tmp_path, file, content):
    monkeypatch.delenv("KAGGLE_KEY")
    (tmp_path / "home" / ".kaggle").mkdir(parents=True)
    (tmp_path / "home" / file).write_text(content, encoding="utf-8")
    assert rl("doctor", "--target", "kaggle-cpu", "--json")["checks"][0]["detail"] == USER


def test_puzzle_add_downloads_a_competition_again_if_it_arrives_damaged(workspace, kaggle, rl, tmp_path):
    shutil.make_archive(tmp_path / "files", "zip", write_competition(tmp_path / "source", sample=LONG))
    kaggle.archive = (tmp_path / "files.zip").read_bytes()
    kaggle.inject("competition.zip", GARBLE, 503)
    rl("puzzle", "add", "toy", "--kaggle", COMPETITION)
    assert len(load_puzzle(workspace, "toy").states) == 4 and kaggle_slug(workspace, "toy") == COMPETITION
    assert kaggle.count("competition.zip") == 3
    kaggle.archive = kaggle.archive[:-30]
    assert "arrived damaged" in rl("puzzle", "add", "other", "--kaggle", COMPETITION, code=2).stderr
