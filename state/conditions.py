"""What a run's result depends on, and so what differs between two runs."""

from collections.abc import Iterable, Mapping
from typing import Any

from state.runs import Run, number

Changes = dict[str, list[Any]]
"""For each condition that differs, its value in the first run and in the second."""

NEED_NOT_MATTER = {"seed", "budget", "device", "devices", "threads", "workers", "code"}
"""Two runs may differ in these and rightly give the same output."""


def conditions(run: Run, runs: Mapping[str, Run]) -> dict[str, Any]:
    """Settings, other options and code. A model trained in the workspace stands for its own: `model.hidden`.

    The states asked for are left out, since runs are compared on those that they share.
    """
    found = _own_conditions(run)
    if training := runs.get(str(run.record.get("model"))):
        if training.id != run.id:
            found |= {f"model.{name}": value for name, value in _own_conditions(training).items()}
        found.pop("model", None)
    elif "model" in run.record:
        found["model"] = str(run.record.get("model_hash") or run.record["model"])[:12]
    return found


def changes(first: Run, second: Run, runs: Mapping[str, Run]) -> Changes:
    before, after = conditions(first, runs), conditions(second, runs)
    names = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if "model" in names:  # one of the two was not trained here, so their training cannot be set side by side
        return {"model": [run.record.get("model") for run in (first, second)]} | {
            name: [before.get(name), after.get(name)] for name in names if not name.startswith("model")
        }
    return {name: [before.get(name), after.get(name)] for name in names}


def is_seed(name: str) -> bool:
    return name.removeprefix("model.") == "seed"


def seed_of(run: Run) -> float:
    return number(run.record["settings"].get("seed")) or 0


def replicates(run: Run, runs: Mapping[str, Run]) -> list[Run]:
    """`run`, then the latest finished run of each other seed that has the same conditions."""
    alike = [other for other in _same_task(run, runs.values()) if other.state == "done"]
    by_seed = {seed_of(other): other for other in alike if all(map(is_seed, changes(run, other, runs)))}
    return [run, *(other for seed, other in by_seed.items() if seed != seed_of(run))]


def identical_twin(run: Run, earlier: Iterable[Run], runs: Mapping[str, Run]) -> tuple[Run, list[str]] | None:
    """A run with the same output under other settings, and those settings: a sign that they are being ignored."""
    output = run.status.get("output")
    for other in _same_task(run, (other for other in earlier if output and other.status.get("output") == output)):
        differing = changes(other, run, runs)
        if idle := [name for name in differing if name.removeprefix("model.") not in NEED_NOT_MATTER]:
            return other, idle
    return None


def _own_conditions(run: Run) -> dict[str, Any]:
    arguments = run.record.get("arguments")
    found = run.record["settings"] | (arguments if isinstance(arguments, dict) else {})
    return {name: value for name, value in found.items() if name != "ids"} | {"code": run.record.get("source")}


def _same_task(run: Run, others: Iterable[Run]) -> list[Run]:
    return [other for other in others if (other.kind, other.problem) == (run.kind, run.problem)]
