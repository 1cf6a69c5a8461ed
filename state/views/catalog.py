"""The generated part of IDEAS_CATALOG.md: how each family stands, and the runs that tested each idea."""

from collections import Counter, defaultdict

from state import wording
from state.families import Family
from state.markdown import code, section, table, text
from state.runs import Run, short_id
from state.views.research import Research

MOST_RUNS_NAMED = 4


def render(research: Research) -> list[str]:
    tried = [family for family in research.families.values() if family.tried]
    untried = ", ".join(text(family.name) for family in research.families.values() if not family.tried)
    families = table(["Family", "State", "Comparisons", "Confirmed gain", "Time spent"], map(_family_row, tried))
    runs: dict[str, list[Run]] = defaultdict(list)
    for run in research.runs:
        runs[run.idea].append(run)
    tested = [row for name in research.ideas if (row := _idea_row(research, name, runs[name]))]
    return [
        *section("## Families", families, [f"Not yet tried here: {untried}."] if untried else []),
        *section("## Tested here", table(["Idea", "Status", "Verdicts", "Last verdict", "Runs"], tested)),
    ]


def _family_row(family: Family) -> list[str]:
    gain = wording.gain(family.gain_percent)
    return [text(family.name), family.state, f"{len(family.comparisons):,}", gain, wording.duration(family.seconds)]


def _idea_row(research: Research, name: str, runs: list[Run]) -> list[str]:
    comparisons = [comparison for comparison in research.comparisons if comparison.idea == name]
    if not runs and not comparisons:
        return []
    verdicts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(c.verdict for c in comparisons).items())
    last = [f"{wording.outcome(comparison)}; {wording.scope(comparison)}" for comparison in comparisons[-1:]]
    ids = list(dict.fromkeys([*(run.id for run in runs), *(id for each in comparisons for id in each.second.runs)]))
    named = [code(short_id(run_id)) for run_id in ids[-MOST_RUNS_NAMED:]]
    earlier = [f"{len(ids) - MOST_RUNS_NAMED:,} earlier"] if len(ids) > MOST_RUNS_NAMED else []
    cells = [name, research.ideas[name].status, verdicts or "not compared yet", "".join(last)]
    return [*map(text, cells), ", ".join([*earlier, *named])]
