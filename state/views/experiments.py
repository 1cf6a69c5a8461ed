"""The generated part of EXPERIMENTS.md. Recent work is shown in full and older work is counted, so it stays short."""

from collections import Counter

from state import wording
from state.comparisons import Comparison
from state.conditions import identical_twin
from state.markdown import code, command, section, table, text
from state.runs import Run, short_id
from state.views.research import Problem, Research
from state.views.tracks import Track

PROBLEMS_IN_FULL = 25
MILESTONES = 15
EXPERIMENTS_IN_FULL = 8
EXPERIMENTS_IN_BRIEF = 30
LATEST_RUNS = 15


def render(research: Research) -> list[str]:
    problems = [problem for problem in research.problems if problem.runs or problem.tracks]
    if not problems:
        return ["No runs yet."]
    lines = [line for problem in problems[:PROBLEMS_IN_FULL] for line in _problem(research, problem)]
    others = sorted(problems[PROBLEMS_IN_FULL:], key=lambda problem: problem.name)
    rows = [_problem_row(problem) for problem in others]
    return lines + section("## Other problems", table(["Problem", "Best", "Runs", "Cost"], rows))


def _problem(research: Research, problem: Problem) -> list[str]:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in Counter(run.kind for run in problem.runs).items())
    spent = f"{wording.count(len(problem.runs), 'run')} ({kinds}) in {wording.cost(problem.runs)}."
    histories = [section(f"### Score: {text(track.label)}", _history(research, track)) for track in problem.tracks]
    return [
        *section(f"## {text(problem.name)}", [text(spent) if problem.runs else "No runs yet."]),
        *(line for history in histories for line in history),
        *section("### Experiments, newest first", *_experiments(research, problem.comparisons[::-1])),
        *section("### Runs, newest first", *_runs(research, problem)),
    ]


def _problem_row(problem: Problem) -> list[str]:
    best = "; ".join(f"{track.describe(track.best)} ({track.label})" for track in problem.tracks)
    return [text(problem.name), text(best), f"{len(problem.runs):,}", text(wording.cost(problem.runs))]


def _history(research: Research, track: Track) -> list[str]:
    shared = any(track.describe(each) != track.describe(each, own=True) for each in track.milestones)
    header = [*(["Own score", "With community paths"] if shared else ["Score"]), "What changed", "Cost", "Run"]
    rows = [
        [
            *([track.describe(milestone, own=True)] if shared else []),
            track.describe(milestone),
            text(change, 200),
            text(wording.cost([milestone.run])) if milestone.run else "",
            _named(milestone.run) if milestone.run else "",
        ]
        for milestone, change in research.history(track)
    ]
    if (hidden := len(rows) - MILESTONES) > 1:
        rows[1 : 1 + hidden] = [["…"] * (len(header) - 3) + [f"{hidden:,} more gains; `rl report` plots them", "", ""]]
    return table(header, rows)


def _experiments(research: Research, comparisons: list[Comparison]) -> list[list[str]]:
    blocks = [_experiment(research, comparison) for comparison in comparisons[:EXPERIMENTS_IN_FULL]]
    older = comparisons[EXPERIMENTS_IN_FULL:]
    rows = [
        [*map(text, [each.idea, wording.changed(each.changes), wording.outcome(each), wording.scope(each)])]
        for each in older[:EXPERIMENTS_IN_BRIEF]
    ]
    blocks.append(table(["Idea", "Changed", "Verdict", "Scope"], rows))
    if oldest := Counter(comparison.verdict for comparison in older[EXPERIMENTS_IN_BRIEF:]):
        verdicts = ", ".join(f"{count:,} {verdict}" for verdict, count in oldest.items())
        blocks.append([f"Before these: {text(verdicts)}. `rl runs --kind compare --all` lists them."])
    return blocks


def _experiment(research: Research, comparison: Comparison) -> list[str]:
    def side(run_ids: list[str]) -> str:
        run = research.by_id.get(run_ids[0])
        return " ".join(filter(None, [_repeat(run) if run else "", f"({text(wording.side_name(run_ids))})"]))

    sweep = f", sweep {text(comparison.sweep)}" if comparison.sweep else ""
    title = f"{comparison.idea or 'No idea named'}: {comparison.verdict}"
    return [
        f"**{text(title)}** ({text(comparison.created[:10])}{sweep})",
        "",
        f"- Changed: {text(wording.changed(comparison.changes), 300)}",
        f"- Result: {text(wording.difference(comparison))}; {text(comparison.reason)}",
        f"- Evidence: {text(wording.evidence(comparison))}",
        f"- Scope: {text(wording.scope(comparison))}",
        f"- Baseline: {side(comparison.first.runs)}",
        f"- Repeat: {side(comparison.second.runs)}",
        *(f"- {text(note)}" for note in comparison.notes),
    ]


def _runs(research: Research, problem: Problem) -> list[list[str]]:
    rows, flags = [], []
    for place in range(len(problem.runs))[: -LATEST_RUNS - 1 : -1]:
        run = problem.runs[place]
        rows.append([_named(run), text(wording.result(run), 120), text(wording.cost([run])), _repeat(run)])
        if twin := identical_twin(run, problem.runs[:place], research.by_id):
            flags.append(f"- {_named(run)}: {text(wording.same_output(*twin))}")
    earlier = len(problem.runs) - len(rows)
    listing = command(["runs", "--problem", problem.name, "--all"])
    return [
        table(["Run", "Result", "Cost", "Command"], rows),
        flags,
        [f"{earlier:,} earlier: {listing}"] if earlier else [],
    ]


def _named(run: Run) -> str:
    return code(short_id(run.id))


def _repeat(run: Run) -> str:
    return code(line) if (line := wording.repeat_command(run)) else ""
