import pytest

from state.ideas import read_ideas
from tests.research_record import LENGTHS, failed_experiment, install_toy, solve_run

BY_HAND = """\
# My ideas
<!-- rl:begin -->
<!-- rl:end -->
## Wider Beam

Some prose.

* **family**: Beam width
* **Hypothesis:** it is
  wider
* STATUS: Open

```
## not-an-idea
- Family: fenced
```
### slow
- Family: other
- Expected gain: about 2,5 %"""


@pytest.fixture
def catalog(workspace, monkeypatch):
    install_toy(monkeypatch)
    path = workspace.root / "IDEAS_CATALOG.md"
    path.write_text(BY_HAND)
    return path


@pytest.mark.parametrize("saved", [BY_HAND, "\ufeff" + BY_HAND.replace("\n", "\r\n")])
def test_edits_by_hand_and_by_command_both_hold(workspace, rl, catalog, saved):
    catalog.write_bytes(saved.encode())
    rl("idea", "set", "wider beam", "--hypothesis", "new", "--note", "first")
    rl("idea", "set", "wider-beam", "--status", "adopted", "--note", "second")
    rl("idea", "set", "slow", "--source", "a paper", "--try", "rl toy x")
    rl("idea", "add", "Third one", "--family", "Other", "--hypothesis", "h", "--expected-gain", "1%", "--study", "grid")
    ideas = read_ideas(workspace)
    assert {name: idea.fields for name, idea in ideas.items()} == {
        "wider-beam": {"family": "Beam width", "hypothesis": "new", "status": "adopted", "note": "first second"},
        "slow": {"family": "other", "expected gain": "about 2,5 %", "source": "a paper", "try": "rl toy x"},
        "third-one": {"family": "other", "study": "grid", "hypothesis": "h", "expected gain": "1%", "status": "open"},
    }
    assert ideas["slow"].expected_percent == 2.5
    untouched = [
        line for line in BY_HAND.splitlines() if not any(w in line for w in ("it is", " wider", "STAT", "rl:"))
    ]
    assert set(untouched) <= set(catalog.read_text(encoding="utf-8-sig").splitlines())
    assert catalog.read_bytes().count(b"\r\n") in (0, catalog.read_bytes().count(b"\n"))


def test_an_ideas_text_stays_text(workspace, rl):
    nasty = "a|b <script>\n<!-- rl:end -->\n## x\n- Family: y \x1b[31m `$(id)`"
    rl("idea", "add", "x", "--family", "f", "--hypothesis", nasty)
    (idea,) = rl("idea", "list", "--json")
    assert (idea["family"], idea["hypothesis"]) == ("f", nasty.replace("\n", " ").replace("\x1b", "\ufffd"))
    result = rl("handoff")
    assert result.stderr == "" and "\x1b" not in result.stdout and "\\<script>" in result.stdout


def test_mistakes_are_named(rl, catalog):
    assert "Did you mean wider-beam?" in rl("toy", "p", "--idea", "wider-bean", code=2).stderr
    assert "already" in rl("idea", "add", "SLOW", "--family", "f", "--hypothesis", "h", code=2).stderr
    assert "not a closed family" in rl("idea", "reopen", "other", "--reason", "r", code=2).stderr
    assert rl("runs", "--json") == []
    catalog.write_text(BY_HAND + "\n## orphan\n- Hypothesis: h\n## slow\n- Family: again\n")
    warnings = rl("idea", "list").stderr
    assert "orphan is skipped" in warnings and "two ideas are called slow" in warnings


def test_three_failures_close_a_family_until_a_person_reopens_it(workspace, rl, catalog):
    for seed in range(3):
        rl("toy", "p", "--idea", "Wider Beam")
        failed_experiment(rl, workspace, "wider-beam", seed)
    refusal = rl("toy", "p", "--idea", "wider-beam", code=1).stderr
    assert refusal.count("wider-beam: worse") == 3 and "Families not yet tried: other." in refusal
    assert [idea["idea"] for idea in rl("idea", "next", "--json")] == ["slow"]
    assert "| beam-width | closed | 3 |" in catalog.read_text(encoding="utf-8")

    rl("idea", "add", "sibling", "--family", "beam-width", "--hypothesis", "h")
    rl("toy", "p", "--idea", "sibling", code=1)
    rl("compare", solve_run(workspace, LENGTHS), solve_run(workspace, LENGTHS - 1, width=2), "--idea", "wider-beam")
    rl("idea", "set", "wider-beam", "--family", "fresh-name")
    rl("toy", "p", "--idea", "wider-beam", code=1)
    rl("idea", "set", "wider-beam", "--family", "beam-width")
    rl("idea", "reopen", "beam-width", "--reason", "a GPU", code=1)
    rl("toy", "p", "--idea", "wider-beam", code=1)

    rl("idea", "reopen", "beam-width", "--reason", "a GPU", "--yes")
    rl("toy", "p", "--idea", "wider-beam")
    assert "1 of its 3" in failed_experiment(rl, workspace, "wider-beam", 4).stderr


def test_a_gain_clears_the_count_once_and_looking_again_is_free(workspace, rl, catalog):
    winner = solve_run(workspace, LENGTHS - 1, width=9, facts={"idea": "slow"})
    failed_experiment(rl, workspace, "slow", 0)
    failed_experiment(rl, workspace, "slow", 1)
    rl("compare", solve_run(workspace, LENGTHS), winner)
    assert "1 of its 3" in failed_experiment(rl, workspace, "slow", 2).stderr
    first, second = (run["run"] for run in rl("runs", "--json")[-2:])
    assert "1 of its 3" in rl("compare", first, second).stderr
    assert "1 of its 3" in rl("compare", solve_run(workspace, LENGTHS + 1), winner).stderr


def test_ideas_are_ranked_by_measured_gain_per_hour(workspace, rl):
    for name, expected in [("failed", "9%"), ("modest", "1%"), ("bold", "5%"), ("slow", "1%"), ("quick", "1%")]:
        rl("idea", "add", name, "--family", name, "--hypothesis", "h", "--expected-gain", expected)
    rl("idea", "add", "elsewhere", "--family", "x", "--hypothesis", "h", "--study", "grid")
    failed_experiment(rl, workspace, "failed", 0)
    for idea, saved, hours in [("slow", 2, 10), ("quick", 1, 1)]:
        run = solve_run(workspace, LENGTHS - saved, width=2, facts={"idea": idea})
        (workspace.runs / run / "status.json").write_text(f'{{"format":1,"state":"done","seconds":{hours * 3600}}}')
        rl("compare", solve_run(workspace, LENGTHS), run)
    ranked = rl("idea", "next", "--json")
    assert [idea["idea"] for idea in ranked] == ["quick", "slow", "bold", "modest", "failed"]
    assert ranked[0]["percent_per_hour"] == pytest.approx(100 / LENGTHS.mean())
    assert "elsewhere" in rl("idea", "next", "--study", "grid").stdout
