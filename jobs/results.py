"""Bringing a job's results home: first as a checked copy in the job's folder, then as runs of the workspace."""

import json
import shutil
from contextlib import suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from jobs.providers.provider import Provider
from jobs.worker.order import EMPTY, digest_of, without_writer
from pipelines.cayley.verifier import Verifier
from pipelines.errors import InputError
from pipelines.files import replacing
from pipelines.tables import TextFile
from state.job_records import Attempt, Job
from state.puzzles import load_puzzle
from state.runs import RECORD_FILE, STATUS_FILE, Run, complete_lines
from state.solutions import SOLUTIONS_FILE, read_lines
from state.workspace import Workspace

FETCH_TRIES = 3


def files_folder(job: Job, shard: int) -> Path:
    """All that the shard wrote in its workspace, as last fetched."""
    return job.folder / (f"files-{shard + 1}" if len(job.shards) > 1 else "files")


def log_file(job: Job, attempt: Attempt) -> Path:
    return job.folder / "logs" / f"{attempt.name}.txt"


def files_in(folder: Path) -> dict[str, Path]:
    paths = sorted(path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}


def fetch_log(provider: Provider, job: Job, attempt: Attempt) -> None:
    if attempt.report:
        _fetch(provider, attempt, attempt.report["log"], log_file(job, attempt))


def fetch_files(provider: Provider, folder: Path, attempt: Attempt) -> list[str]:
    """Makes `folder` hold what the attempt's last report names. Returns a line for each file that could not be had."""
    files = attempt.report.get("files")
    if files is None:
        return []
    faults = [f"{name!r} is not a safe name for a file" for name in files if not _stays_inside(name)]
    for name in sorted(filter(_stays_inside, files), key=lambda name: name.endswith(".safetensors")):
        if not _fetch(provider, attempt, files[name], folder / name):
            faults.append(f"{name} is missing or arrives damaged")
    if attempt.report.get("lists_all", True):
        for name, path in files_in(folder).items():
            if name not in files:
                path.unlink()
    return faults


def _stays_inside(name: str) -> bool:
    return not any(path.anchor or ".." in path.parts for path in (PurePosixPath(name), PureWindowsPath(name)))


def _fetch(provider: Provider, attempt: Attempt, digest: str, path: Path) -> bool:
    if digest == EMPTY:
        _put(b"", path)
    for _ in range(FETCH_TRIES):
        if path.is_file() and digest_of(path) == digest:
            return True
        with suppress(FileNotFoundError), replacing(path) as scratch:
            provider.fetch(attempt, digest, scratch)
            if digest_of(scratch) != digest:
                scratch.unlink()  # so that the copy held stays
    return path.is_file() and digest_of(path) == digest


def adopt_runs(workspace: Workspace, folder: Path, *, writer_is_gone: bool) -> tuple[list[str], list[str]]:
    """Copies the runs in a shard's `folder` into the workspace. Returns their ids, and a line for each fault."""
    adopted, faults = [], []
    for record in sorted(folder.glob(f"runs/*/{RECORD_FILE}")):
        try:
            run = Run.read(record.parent)
            faults += _adopt(workspace, run, writer_is_gone)
            adopted.append(run.id)
        except (InputError, FileNotFoundError) as error:
            faults.append(f"{record.parent} was left where it is: {error}")
    return adopted, faults


def _adopt(workspace: Workspace, run: Run, writer_is_gone: bool) -> list[str]:
    home = workspace.runs / run.id
    contents: dict[str, Path | bytes] = {**files_in(run.folder)}
    status = json.loads((run.folder / STATUS_FILE).read_bytes())
    if writer_is_gone and without_writer(status) != status:
        contents[STATUS_FILE] = json.dumps(without_writer(status), indent=1).encode()
    if (home / STATUS_FILE).exists() and Run.read(home).status["heartbeat"] > run.status["heartbeat"]:
        contents = {}  # it was resumed here, and has got further
    invalid = _invalid_lines(workspace, run.folder)
    if lines := complete_lines(run.folder / SOLUTIONS_FILE):
        kept = [*complete_lines(home / SOLUTIONS_FILE), *(line for line in lines if line not in invalid)]
        contents[SOLUTIONS_FILE] = b"".join(line + b"\n" for line in dict.fromkeys(kept))
    # A new run is filled under a hidden name, so that no reader meets half of it.
    folder = home if home.exists() else home.with_name(f".{run.id}")
    for name in sorted(contents, key=lambda name: name == STATUS_FILE):
        _put(contents[name], folder / name)
    if STATUS_FILE in contents:
        for name, path in files_in(folder).items():
            if name not in contents and name.startswith("checkpoint"):
                path.unlink()  # the run has since dropped it
    if folder != home:
        folder.rename(home)
    return list(invalid.values())


def _put(content: Path | bytes, path: Path) -> None:
    if isinstance(content, bytes):
        if not path.exists() or path.read_bytes() != content:
            with replacing(path) as scratch:
                scratch.write_bytes(content)
    elif not path.exists() or digest_of(path) != digest_of(content):
        with replacing(path) as scratch:
            shutil.copyfile(content, scratch)


def replay_in_place(workspace: Workspace, run_ids: list[str]) -> list[str]:
    """For a job that ran in the workspace itself: a line for each of its paths that does not replay."""
    faults: list[str] = []
    for folder in (workspace.runs / name for name in run_ids):
        try:
            faults += _invalid_lines(workspace, folder).values()
        except InputError as error:
            faults.append(f"run {folder.name} cannot be replayed: {error}")
    return faults


def _invalid_lines(workspace: Workspace, run: Path) -> dict[bytes, str]:
    """The lines of a run's solutions that do not replay, and why."""
    if not (lines := complete_lines(run / SOLUTIONS_FILE)):
        return {}
    verifier = Verifier(load_puzzle(workspace, Run.read(run).problem))

    def first_fault(rows: list[bytes]) -> str | None:
        text = b"\n".join([lines[0], *rows, b""]).decode(errors="replace")
        for solution in read_lines(TextFile(f"{run.name}/{SOLUTIONS_FILE}", text), run.name):
            if solution.path is not None and (cause := verifier.why_invalid(solution.id, solution.path)):
                return f"run {run.name} has a path that does not replay: id {solution.id}: {cause}"
        return None

    suspects = lines[1:] if first_fault(lines[1:]) else []
    return {line: fault for line in suspects if (fault := first_fault([line]))}
