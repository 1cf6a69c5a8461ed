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
    """Over all runs with this model. Another model deserves a fresh start."""
    same = (competition.digest, model_hash)
    return read_widths(
        r for r in list_runs(workspace) if (r.record.get("test_set"), r.record.get("model_hash")) == same
    )
