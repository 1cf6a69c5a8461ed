"""Comparing runs: their results are paired by state where they hold paths, and otherwise by seed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median
from typing import Any, NamedTuple

from pipelines.errors import InputError
from state.comparisons import Comparison, Side
from state.conditions import Changes, changes, is_seed, replicates, seed_of
from state.runs import Run, number, short_id
from state.significance import FEWEST_PAIRS, judge
from state.solutions import SOLUTIONS_FILE, Solution, read_solutions

SCOPE = ("width", "budget")
UNEQUAL_TIME = 1.25


@dataclass(frozen=True)
class Question:
    metric: str | None = None
    """A figure of the runs' summaries. By default path lengths, or else the score."""
    goal: str | None = None
    margin: float = 0.01
    error_rate: float = 0.05


class Result(NamedTuple):
    value: float | None
    seconds: float


def sides_of(first: Run, second: Run, runs: Mapping[str, Run], question: Question) -> tuple[list[Run], list[Run]]:
    """One score is no evidence, so a run without paths brings the runs that differ from it only in their seed."""
    if _by_state([first, second], question) or all(map(is_seed, changes(first, second, runs))):
        return [first], [second]
    return replicates(first, runs), replicates(second, runs)


def compare(first: Sequence[Run], second: Sequence[Run], runs: Mapping[str, Run], question: Question) -> Comparison:
    """Each side is one method under one or more seeds."""
    by_state = _by_state([*first, *second], question)
    _check_comparable(first[0], second[0], by_state)
    metric = "length" if by_state else question.metric or "score"
    goal = question.goal or (first[0].summary.get("goal", "min") if metric == "score" else "min")
    before, after = (_lengths(first), _lengths(second)) if by_state else _figures(first, second, metric)
    shared = [key for key in before if key in after]
    if not shared:
        raise InputError(f"runs {first[0].id} and {second[0].id} share no state; repeat one with the other's --ids")
    pairs = [(before[key].value, after[key].value) for key in shared]
    judgement = judge(pairs, goal=goal, margin=question.margin, error_rate=question.error_rate)
    verdict, reason, estimate = judgement.verdict, judgement.reason, judgement.estimate
    differing = changes(first[0], second[0], runs)
    identical = all(one == other for one, other in pairs)
    if all(map(is_seed, differing)) and (differing or identical):
        verdict, reason = "no difference", "the settings and the code are the same, so what differs is chance"
    elif _had_a_head_start([*first, *second]):
        verdict, reason = "inconclusive", "the runs set out from different best results"
    both = [key for key, pair in zip(shared, pairs, strict=True) if None not in pair]
    sides = _side(first, before, shared, both), _side(second, after, shared, both)
    bounded = estimate if estimate and math.isfinite(estimate.detectable) else None
    unit = "states" if by_state else "seeds"
    # Across seeds the median, because a process's first run also pays for compiling.
    times = [[side[key].seconds for key in shared] for side in (before, after)]
    typical = [fmean(side) if by_state else median(side) for side in times]
    time_notes = [] if "seconds" in metric else _unequal_time(*typical)
    return Comparison(
        problem=second[0].problem,
        verdict=verdict,
        reason=reason,
        mean_difference=estimate.mean if estimate else None,
        interval=[bounded.low, bounded.high] if bounded else None,
        confidence=1 - question.error_rate,
        detectable=bounded.detectable if bounded else None,
        metric=metric,
        goal=goal,
        unit=unit,
        pairs=len(shared),
        first=sides[0],
        second=sides[1],
        changes=differing,
        scope={name: value for name in SCOPE if (value := second[0].record["settings"].get(name))},
        notes=_notes([*first, *second], sides, len(shared), unit, differing, identical) + time_notes,
    )


def _by_state(runs: Sequence[Run], question: Question) -> bool:
    return question.metric is None and all((run.folder / SOLUTIONS_FILE).exists() for run in runs)


def _had_a_head_start(runs: Sequence[Run]) -> bool:
    """Polishing and `--from best` work on what was held, and so gain from every run before them. Importing does not."""
    improving = all("before" in run.summary and run.kind != "merge" for run in runs)
    return improving and any(run.summary["before"] != runs[0].summary["before"] for run in runs)


def _check_comparable(first: Run, second: Run, by_state: bool) -> None:
    fingerprints = {run.record["fingerprint"] for run in (first, second) if "fingerprint" in run.record}
    if first.problem != second.problem or len(fingerprints) > 1:
        other = f"another {second.problem}" if first.problem == second.problem else second.problem
        raise InputError(
            f"the runs are on different problems: {first.id} on {first.problem}, and {second.id} on {other}"
        )
    if not by_state and first.kind != second.kind:
        raise InputError(f"the score of a {first.kind} cannot be compared with that of a {second.kind}")
    if not by_state and first.summary.get("of") != second.summary.get("of"):
        raise InputError(f"runs {first.id} and {second.id} tried different numbers of states")


def _lengths(side: Sequence[Run]) -> dict[Any, Result]:
    """Several seeds give a state its mean length, and it counts as solved if all of them solved it."""

    def result(attempts: list[Solution]) -> Result:
        lengths = [attempt.length for attempt in attempts if attempt.length is not None]
        return Result(fmean(lengths) if len(lengths) == len(attempts) else None, sum(a.seconds for a in attempts))

    found = [read_solutions(run) for run in side]
    return {id: result([each[id] for each in found]) for id in found[0] if all(id in each for each in found)}


def _figures(first: Sequence[Run], second: Sequence[Run], metric: str) -> tuple[dict[Any, Result], dict[Any, Result]]:
    """Equal seeds are paired, and then the others in their order."""

    def results(side: Sequence[Run]) -> dict[Any, Result]:
        ordered = sorted(side, key=lambda run: (seed_of(run) not in common, seed_of(run)))
        figures = [({"seconds": run.seconds} | run.summary).get(metric) for run in ordered]
        return {n: Result(number(figures[n]), _working_seconds(run)) for n, run in enumerate(ordered)}

    for side in (first, second):
        if metric != "seconds" and not any(metric in run.summary for run in side):
            choices = ["seconds", *(name for name, value in side[0].summary.items() if number(value) is not None)]
            raise InputError(f"run {side[0].id} has no {metric}; with --metric, choose from {', '.join(choices)}")
    common = set(map(seed_of, first)) & set(map(seed_of, second))
    return results(first), results(second)


def _working_seconds(run: Run) -> float:
    """Without loading and compiling, where the run tells them apart."""
    return number(run.summary.get("search_seconds")) or run.seconds


def _side(runs: Sequence[Run], results: dict[Any, Result], shared: list[Any], both: list[Any]) -> Side:
    return Side(
        runs=[run.id for run in runs],
        tried=len(results),
        unsolved=sum(results[key].value is None for key in shared),
        mean=fmean(results[key].value or 0 for key in both) if both else None,
        seconds=round(sum(results[key].seconds for key in shared), 3),
    )


def _notes(
    runs: Sequence[Run], sides: tuple[Side, Side], shared: int, unit: str, differing: Changes, identical: bool
) -> list[str]:
    first, second = sides
    notes = [f"Run {short_id(run.id)} did not finish: it is {run.state}." for run in runs if run.state != "done"]
    if first.tried != shared or second.tried != shared:
        notes.append(f"The sides tried {first.tried:,} and {second.tried:,} {unit}; only {shared:,} can be paired.")
    if unit == "seeds" and shared < FEWEST_PAIRS:
        notes.append("Repeat both commands with other values of --seed, or use rl ablate --seeds 5.")
    if identical and unit == "states" and (idle := [name for name in differing if not is_seed(name)]):
        notes.append(f"Every length is identical: check that {', '.join(idle)} has an effect.")
    if unit == "states" and len(second.runs) == 1 and any(name.startswith("model.") for name in differing):
        notes.append("This compares two models. To compare ways of training, repeat it with other training seeds.")
    return notes


def _unequal_time(first: float, second: float) -> list[str]:
    if not first or not second or 1 / UNEQUAL_TIME <= second / first <= UNEQUAL_TIME:
        return []
    return [f"The second took {float(f'{second / first:.2g}'):g}× the time, so this is not at equal time."]
