"""The generated part of HANDOFF.md. Every list has a limit, so that the whole stays under 100 lines."""

from itertools import islice

from state import wording
from state.conditions import changes
from state.ideas import Idea
from state.job_records import Job
from state.markdown import bullets, code, command, section, table, text
from state.runs import Run, short_id
from state.seen import finished_unseen
from state.views.research import Problem, Research
from state.views.tracks import Track

MOST_SCORES = 10
RECENT_RUNS = 50
LONGEST_COMMAND = 160

LOOP = [
    "- Test an idea: `rl ablate --idea IDEA --vary NAME=VALUE -- COMMAND`, such as `solve PUZZLE --ids 0-99`.",
    "- Or run both sides yourself, the new one with `--idea IDEA`, then `rl compare BASELINE RUN`.",
    "- Record: `rl idea set IDEA --status adopted --note TEXT`. Hand off: `rl handoff --note TEXT`.",
]


def render(research: Research) -> list[str]:
    closed = [text(family.name, 40) for family in research.families.values() if family.closed]
    verdicts = [
        text(f"{each.idea or wording.changed(each.changes)}: {wording.outcome(each)}; {wording.scope(each)}", 180)
        for each in research.comparisons[:-4:-1]
    ]
    ideas = [_idea(idea) for idea in research.next_ideas()]
    return [
        *section("## Best scores", _scores(research)),
        *section("## Running", bullets(_running(research), 5, "`rl jobs status`, `rl runs --state running`")),
        *section("## Finished unseen", bullets(_unseen(research), 4, "`rl jobs status`")),
        *section("## Not yet submitted", bullets(_unsubmitted(research), 3, "`rl puzzle list`")),
        *section("## Loose ends", bullets(_loose_ends(research), 4, "`rl runs`")),
        *section("## Latest verdicts", bullets(verdicts, 3, "")),
        *section("## Closed families", [f"{', '.join(closed[:20])}. Only a person reopens one."] if closed else []),
        *section("## Next ideas", bullets(ideas, 5, "`rl idea next --all`, `rl idea show IDEA`")),
        *section("## The loop", LOOP),
    ]


def _scores(research: Research) -> list[str]:
    tracks = [(problem, track) for problem in research.problems for track in problem.tracks]
    if not tracks and research.puzzles:
        return [f"None yet. Begin with {command(['solve', research.puzzles[0], '--ids', '0-99'])}."]
    if not tracks:
        return ["None yet. Add a puzzle: `rl puzzle add NAME --from DIR`, or `rl puzzle add cube3 --builtin`."]
    rows = [_score_row(problem, track) for problem, track in tracks[:MOST_SCORES]]
    more = ["", f"EXPERIMENTS.md has {len(tracks) - MOST_SCORES:,} more."] if len(tracks) > MOST_SCORES else []
    return table(["Problem", "Measure", "Own", "With community paths", "Last gain"], rows) + more


def _score_row(problem: Problem, track: Track) -> list[str]:
    own, best = track.describe(track.best, own=True), track.describe(track.best)
    run = code(short_id(track.best.run.id)) if track.best.run else "sample"
    return [text(problem.name, 64), text(track.label, 40), own, best if best != own else "the same", run]


def _running(research: Research) -> list[str]:
    jobs = [job for job in research.jobs if job.is_active]
    in_jobs = {job.id for job in jobs}
    runs = [run for run in research.runs if run.state == "running" and run.record.get("job") not in in_jobs]
    return [
        *(f"{_job(job)}, {job.state} when `rl jobs status` last looked" for job in reversed(jobs)),
        *(f"{code(short_id(run.id))} on {text(run.problem, 64)}" for run in reversed(runs)),
    ]


def _unseen(research: Research) -> list[str]:
    return [
        f"{_job(job)}, {text(f'{job.state} {job.note}', 90)}: {command(['jobs', 'collect', job.id])}"
        for job in reversed(research.jobs)
        if finished_unseen(job)
    ]


def _job(job: Job) -> str:
    return f"Job {code(job.id)} on {text(job.target_name, 30)}, {text(job.command, 80)}"


def _unsubmitted(research: Research) -> list[str]:
    """Only a complete set of paths can be submitted."""
    lines = []
    for problem in research.problems:
        for track in problem.tracks:
            if track.states is None or track.best.solved != track.states or not track.best.run:
                continue
            sent = [each for each in research.submissions if each.puzzle == problem.name and each.state != "error"]
            last = min((each.total for each in sent), default=None)
            scores = {"own": track.best.own if track.best.own_solved == track.states else None}
            if track.best.score != scores["own"]:
                scores["with community paths"] = track.best.score
            gains = [
                f"{wording.figure(score)} {name}" + (f" ({last - score:,.0f} fewer)" if last else "")
                for name, score in scores.items()
                if score is not None and (last is None or score < last)
            ]
            if gains:
                before = f"the best sent is {last:,}" if last else "nothing was sent"
                lines.append(f"{text(problem.name)}: {', '.join(gains)}; {before}")
    return lines


def _loose_ends(research: Research) -> list[str]:
    """Among the recent runs. Older ones are taken to be abandoned."""
    judged = {run for each in research.comparisons for run in [*each.first.runs, *each.second.runs]}
    # A training is judged through a solve that used its model.
    judged |= {str(research.by_id[run].record.get("model")) for run in judged if run in research.by_id}
    lines = []
    for run in research.runs[: -RECENT_RUNS - 1 : -1]:
        name, idea = short_id(run.id), research.ideas.get(run.idea)
        if run.state == "interrupted" and run.record["command"] and "job" not in run.record:
            lines.append(f"{code(name)} was interrupted; to go on, repeat its command with {code(f'--resume {name}')}")
        elif run.state == "failed" and run is research.runs[-1]:
            lines.append(f"{code(name)} {text(wording.result(run), 120)}")
        elif run.state == "done" and idea and idea.status == "open" and run.id not in judged:
            comparison = command(["compare", _likely_baseline(research, run), name])
            lines.append(f"{text(run.idea, 40)} awaits a verdict: {comparison}")
    return lines


def _likely_baseline(research: Research, run: Run) -> str:
    """Of the recent runs of the same task under another idea or none, the one that differs least."""
    task = run.kind, run.problem, "done"
    same_task = (each for each in reversed(research.runs) if (each.kind, each.problem, each.state) == task)
    others = [each for each in islice(same_task, RECENT_RUNS) if each.idea != run.idea]
    closest = min(others, key=lambda each: len(changes(each, run, research.by_id)), default=None)
    return short_id(closest.id) if closest else "BASELINE"


def _idea(idea: Idea) -> str:
    line = f"{code(idea.name[:60])} ({text(idea.family, 40)}): {text(idea.hypothesis, 140)}"
    if len(trial := idea.fields.get("try", "")) > LONGEST_COMMAND:  # cut short, it would be another command
        return f"{line} See {command(['idea', 'show', idea.name[:60]])}"
    return f"{line} Try {code(trial)}" if trial else line
