"""Runs and comparisons in plain words, the same in the terminal, the Markdown files and the report."""

import shlex
from collections.abc import Iterable

from state.comparisons import Comparison
from state.conditions import Changes
from state.runs import Run, number, short_id

MOST_CHANGES = 5


def figure(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool) or (amount := number(value)) is None:
        return short_id(str(value))
    return f"{amount:,.0f}" if abs(amount) >= 1000 else f"{amount:.4g}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'s' * (amount != 1)}"


def duration(seconds: float) -> str:
    unit, size = ("h", 3600) if seconds >= 5400 else ("min", 60) if seconds >= 120 else ("s", 1)
    return f"{seconds / size:.{0 if seconds / size >= 100 else 2 if seconds < 1 else 1}f} {unit}"


def cost(runs: Iterable[Run]) -> str:
    """Time, and money where it was spent."""
    spent = [(run.seconds, number(run.status.get("cost")) or 0) for run in runs]
    seconds, dollars = sum(each[0] for each in spent), sum(each[1] for each in spent)
    return duration(seconds) + (f", ${dollars:,.2f}" if dollars else "")


def result(run: Run) -> str:
    summary, parts = run.summary, []
    if run.score is not None:
        parts.append(figure(run.score))
    if "solved" in summary and "of" in summary:
        parts.append(f"{figure(summary['solved'])} of {figure(summary['of'])} solved")
    if run.state != "done":
        parts.append(f"{run.state}: {run.status['error']}" if "error" in run.status else run.state)
    return "; ".join(parts) or "done"


def changed(changes: Changes) -> str:
    def value(setting: object) -> str:
        return "unset" if setting is None else figure(setting)

    parts = [
        "code edited" if name.removeprefix("model.") == "code" else f"{name} {value(before)} → {value(after)}"
        for name, (before, after) in changes.items()
    ]
    parts = list(dict.fromkeys(parts))
    rest = [f"{len(parts) - MOST_CHANGES} more"] if len(parts) > MOST_CHANGES else []
    return ", ".join([*parts[:MOST_CHANGES], *rest]) or "nothing recorded"


def difference(comparison: Comparison) -> str:
    if comparison.mean_difference is None:
        return "nothing that both solved"
    mean = f"{comparison.metric} {_signed(comparison.mean_difference)}"
    if comparison.interval is None:
        return mean
    low, high = map(_signed, comparison.interval)
    return f"{mean} ({comparison.confidence * 100:.4g}% interval {low} to {high})"


def outcome(comparison: Comparison) -> str:
    return f"{comparison.verdict}, {difference(comparison)}"


def scope(comparison: Comparison) -> str:
    """Where a verdict holds. An idea that fails at one width or budget may pay at another."""
    settings = [
        f"{name} {duration(value) if name == 'budget' and number(value) else figure(value)}"
        for name, value in comparison.scope.items()
    ]
    return ", ".join([comparison.problem, count(comparison.pairs, comparison.unit.removesuffix("s")), *settings])


def evidence(comparison: Comparison) -> str:
    """The two sides, and what the test could have seen."""
    first, second = comparison.first, comparison.second
    parts = [f"mean {figure(first.mean)} → {figure(second.mean)}"]
    if first.unsolved or second.unsolved:
        parts = [f"{parts[0]} where both solved", f"unsolved {first.unsolved:,} → {second.unsolved:,}"]
    parts.append(f"time {duration(first.seconds)} → {duration(second.seconds)}")
    if comparison.detectable is not None:
        parts.append(f"smallest detectable effect {comparison.detectable:.2g}")
    return "; ".join(parts)


def same_output(twin: Run, settings: list[str]) -> str:
    return f"the output is identical to that of {short_id(twin.id)}, so {', '.join(settings)} had no effect here"


def side_name(run_ids: list[str]) -> str:
    return short_id(run_ids[0]) + (f" and {count(len(run_ids) - 1, 'other seed')}" if run_ids[1:] else "")


def gain(percent: float) -> str:
    return f"{percent:.3g}%" if percent else "none"


def repeat_command(run: Run) -> str:
    """Quoted for a shell. The model is named, because the workspace's best one changes."""
    words = [str(word) for word in run.record["command"]]
    by_default = run.record.get("model") and run.record["settings"].get("model", "") is None
    pinned = ["--model", short_id(str(run.record["model"]))] if by_default else []
    return shlex.join(["rl", *words, *pinned]) if words else ""


def _signed(value: float) -> str:
    return ("−" if value < 0 else "+" if value > 0 else "") + figure(float(f"{abs(value):.3g}"))
