"""The files of an `rl cycles` run: verified cycles, the network, and the episodes so far."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pipelines.cycles.history import History
from pipelines.cycles.verifier import find_fault
from pipelines.errors import InputError
from pipelines.files import write_text
from state.documents import read_document, write_document
from state.recorder import Recorder
from state.runs import Run, find_run
from state.workspace import Workspace

if TYPE_CHECKING:
    from pipelines.cycles.policy import Policy

CYCLES_FILE = "cycles.json"
POLICY_FILE = "policy.safetensors"
HISTORY_FILE = "episodes.json"


def write_cycles(run: Recorder, m: int, cycles: Sequence[str], copy: Path | None = None) -> Path:
    """Verifies the cycles and stores them. Returns `copy`, or else the run's own file."""
    if fault := find_fault(m, cycles):
        raise AssertionError(f"the verifier rejected what was found: {fault}")
    stored = run.folder / CYCLES_FILE
    write_document(stored, {"m": m, "cycles": list(cycles)})
    if copy:
        write_text(copy, stored.read_text())
    return copy or stored


def write_checkpoint(run: Recorder, policy: "Policy | None", history: History) -> None:
    if policy:
        policy.save(run.folder / POLICY_FILE)
    write_document(run.folder / HISTORY_FILE, vars(history))


def read_checkpoint(run: Run | None) -> tuple["Policy | None", History]:
    if run is None or not (run.folder / HISTORY_FILE).exists():
        return None, History()
    policy = _load(run.folder / POLICY_FILE) if (run.folder / POLICY_FILE).exists() else None
    return policy, History(**read_document(run.folder / HISTORY_FILE))


def find_policy(workspace: Workspace, name: str) -> "Policy":
    """The network in this file, or of the run with this id."""
    if Path(name).is_file():
        return _load(Path(name))
    run = find_run(workspace, name)
    if not (run.folder / POLICY_FILE).exists():
        raise InputError(f"run {run.id} has no network; name an `rl cycles train` run of an agent that learns")
    return _load(run.folder / POLICY_FILE)


def _load(path: Path) -> "Policy":
    from pipelines.cycles.policy import Policy

    return Policy.load(path)
