"""How wide each state has been searched, so that a resumed run or a new campaign goes on from there."""

from collections.abc import Iterable

from pipelines.cayley.competition import Competition
from state.recorder import Recorder
from state.runs import Run, complete_lines, list_runs
from state.workspace import Workspace

WIDTHS_FILE = "widths.csv"


def record_width(run: Recorder, id: int, width: int) -> None:
    run.append(WIDTHS_FILE, f"{id},{width}", header="initial_state_id,width")


def read_widths(runs: Iterable[Run]) -> dict[int, int]:
    """The widest beam that each state has had in these runs."""
    widths: dict[int, int] = {}
    for run in runs:
        for line in complete_lines(run.folder / WIDTHS_FILE):
            id, _, width = line.strip().partition(b",")
            if id.isdigit() and width.isdigit():
                widths[int(id)] = max(int(width), widths.get(int(id), 1))
    return widths


def searched_widths(workspace: Workspace, competition: Competition, model_hash: str | None) -> dict[int, int]:
    """Over all runs with this model. Another model deserves a fresh start, and a shortlist leaves moves untried."""
    same = (competition.digest, model_hash)
    runs = (run for run in list_runs(workspace) if (run.record.get("test_set"), run.record.get("model_hash")) == same)
    return read_widths(run for run in runs if not run.record.get("settings", {}).get("shortlist"))
