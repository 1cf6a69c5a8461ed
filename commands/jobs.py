"""`rl jobs`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, printable, say
from commands.tables import columns
from jobs import control, describing
from jobs.detached import start_detached
from jobs.events import Events
from jobs.lifecycle import summary_of
from jobs.providers import Providers
from jobs.settings import JobSettings
from jobs.strays import delete_stray, find_strays
from jobs.targets import load_targets
from pipelines.errors import RefusedError
from pipelines.settings import duration
from state.job_records import MACHINE_NAME, Job, find_job, list_jobs
from state.provenance import SOURCE_ROOT
from state.seen import mark_seen
from state.views import refresh_views
from state.workspace import Workspace

ENDED_JOBS_SHOWN = 10

JobArgument = Annotated[str | None, typer.Argument(metavar="[JOB]", help="An id, or its end; by default the newest.")]
TimeLimitOption = Annotated[
    str | None, typer.Option(metavar="DURATION", help="Stop each shard after this long; by default from the estimate.")
]
WatcherOption = Annotated[
    bool, typer.Option(help="Leave a process behind that restarts the job after preemption and collects it.")
]

app = typer.Typer(no_args_is_help=True)


@app.command()
def launch(
    command: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[-- COMMAND...]", help="`rl` commands or scripts, joined by '&&'; else the default job."
        ),
    ] = None,
    target: Annotated[str, typer.Option(help="A name from `rl jobs targets`, or auto for the cheapest.")] = "local",
    shards: Annotated[int, typer.Option(min=1, max=1000, help="Split the states over this many machines.")] = 1,
    puzzle: Annotated[str | None, typer.Option(help="The puzzle of the default job, or of a script.")] = None,
    include: Annotated[list[Path] | None, typer.Option(help="Another file or folder to take along.")] = None,
    deadline: Annotated[
        str | None, typer.Option(metavar="DURATION", help="It must be expected to end by then.")
    ] = None,
    time_limit: TimeLimitOption = None,
    watcher: WatcherOption = True,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the cost and the request; needs no account.")
    ] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Start a job, and return at once."""
    from commands.job_steps import read_steps
    from jobs.launch import Launch, Wish

    opened = Workspace.open(workspace)
    wish = Wish(
        steps=read_steps(opened, command or [], puzzle),
        target=target,
        shards=shards,
        puzzle=puzzle,
        includes=include or [],
        time_limit=_seconds(time_limit),
        deadline=_seconds(deadline),
    )
    planned = Launch(opened, wish, dry_run=dry_run)
    plan = describing.plan(planned.placement, planned.job.command)
    figures = {"estimate": planned.job.estimate | {"most_cost": planned.placement.most_cost}}
    if dry_run:
        request = planned.request()
        value = {"job": None, "target": planned.job.target_name, **figures, "request": request}
        emit(value, f"{plan}\n{json.dumps(describing.abridged(request), indent=2)}", as_json)
        return
    say(plan)
    _started(opened, planned.start(), watcher, figures, as_json)


@app.command()
def status(
    job: Annotated[str | None, typer.Argument(metavar="[JOB]", help="An id, or its end; by default all.")] = None,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Bring jobs up to date with their providers, and find machines that no job owns."""
    opened = Workspace.open(workspace)
    providers = Providers(opened)
    if job:
        _show(opened, control.reconcile(providers, [find_job(opened, job)])[0], as_json)
        return
    jobs = control.reconcile(providers, list_jobs(opened))
    strays, troubles = find_strays(providers, jobs)
    refresh_views(opened)
    recent = [each.id for each in jobs if not each.is_active][-ENDED_JOBS_SHOWN:]
    shown = [describing.row(each) for each in jobs if each.is_active or each.id in recent]
    lines = [columns(describing.COLUMNS, shown) if shown else "No jobs."]
    for _, machine in strays:
        lines.append(
            f"No job here owns {machine.name} ({machine.place}, {machine.state.lower()}, since {machine.created}). "
            f"Unless it is another workspace's, end it: rl jobs cancel {machine.name}"
        )
    for trouble in troubles:
        say(f"warning: {trouble}")
    state = next((each.state for each in reversed(jobs) if each.is_active), jobs[-1].state if jobs else None)
    listed = [describing.as_json(each) for each in jobs] if as_json else []
    value = {"state": state, "jobs": listed, "strays": [machine._asdict() for _, machine in strays]}
    emit(value, "\n".join(lines), as_json)


@app.command()
def logs(
    job: JobArgument = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on printing until the job ends.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a job's output."""
    opened = Workspace.open(workspace)
    lines, printed = [], dict[Path, int]()
    for found in control.follow(opened, find_job(opened, job), seconds=float("inf") if follow else 0):
        for index, path in control.fetch_logs(opened, found):
            text = path.read_text(encoding="utf-8", errors="replace")
            whole = (text[: text.rfind("\n") + 1] if follow and found.is_active else text).splitlines()
            shard = f"[{index + 1}] " if len(found.shards) > 1 else ""
            new = [shard + line for line in whole[printed.get(path, 0) :]]
            printed[path] = len(whole)
            lines += new
            if new and not as_json:
                print(printable("\n".join(new)), flush=True)
    if as_json:
        emit({"job": found.id, "state": found.state, "log": "\n".join(lines)}, "", as_json)
    elif not lines:
        say(f"Job {found.id} is {found.state}, and has printed nothing.")


@app.command()
def watch(
    job: JobArgument = None,
    every: Annotated[str | None, typer.Option(metavar="DURATION", help="The longest pause between looks.")] = None,
    unattended: Annotated[bool, typer.Option("--unattended", hidden=True)] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a line for each event until the job ends. Exits with 0 if it is done, else with 1."""
    opened, events = Workspace.open(workspace), Events()
    for found in control.follow(opened, find_job(opened, job), _seconds(every)):
        for line in events.since_last(found):
            print(printable(line), file=sys.stderr if as_json else sys.stdout, flush=True)
    _show(opened, found, as_json, seen=not unattended)
    raise typer.Exit(int(found.state != "done"))


@app.command()
def cancel(
    job: Annotated[
        str | None, typer.Argument(metavar="[JOB]", help="A job, by default the newest, or a stray machine.")
    ] = None,
    discard: Annotated[bool, typer.Option("--discard", help="On Kaggle, even if that loses a model or files.")] = False,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Stop a job, keep what it has found, and confirm that its machines are gone."""
    opened = Workspace.open(workspace)
    if job and MACHINE_NAME.fullmatch(job):
        delete_stray(opened, job)
        emit({"machine": job, "state": "cancelled"}, f"Deleted {job}.", as_json)
        return
    found = control.cancel(opened, find_job(opened, job), discard=discard)
    _show(opened, found, as_json)
    if found.is_active:
        raise RefusedError("Its machine is not known to be gone. `rl jobs status` goes on trying.")


@app.command()
def collect(job: JobArgument = None, workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """Fetch what a job has found so far, and replay every path. A job that ends is collected by itself."""
    opened = Workspace.open(workspace)
    found, faults = control.collect(opened, find_job(opened, job))
    _show(opened, found, as_json)
    if faults:
        raise RefusedError(f"The rest is kept, but {summary_of(faults)}")


@app.command()
def resume(
    job: JobArgument = None,
    target: Annotated[str | None, typer.Option(help="Go on somewhere else.")] = None,
    time_limit: TimeLimitOption = None,
    watcher: WatcherOption = True,
    workspace: WorkspaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go on with a job that failed or was cancelled, from its checkpoint and with its own code."""
    from jobs.launch import relaunch

    opened = Workspace.open(workspace)
    (found,) = control.reconcile(Providers(opened), [find_job(opened, job)])
    _started(opened, relaunch(opened, found, target, _seconds(time_limit)), watcher, {}, as_json)


@app.command()
def targets(workspace: WorkspaceOption = None, as_json: JsonOption = False) -> None:
    """List where jobs can run."""
    known = load_targets(JobSettings.of(Workspace.open(workspace))).values()
    rows = [[each.name, each.machine_label, f"{each.memory_gb:g}", f"{each.price:.2f}"] for each in known]
    emit([each.model_dump() for each in known], columns(["target", "machine", "GB", "$/hour"], rows), as_json)


def _seconds(text: str | None) -> float | None:
    return None if text is None else duration(text)


def _started(workspace: Workspace, job: Job, watcher: bool, figures: dict, as_json: bool) -> None:
    if watcher and job.is_active:
        watching = ["jobs", "watch", job.id, "--unattended", "--every", "30s", "--workspace", str(workspace.root)]
        start_detached(["-m", "commands", *watching], SOURCE_ROOT, job.folder / "watcher.txt")
    refresh_views(workspace)
    advice = f"\nNext: rl jobs watch {job.id}" if job.is_active else ""
    emit(describing.as_json(job) | figures, describing.state_line(job, job.note) + advice, as_json)
    if job.state == "failed":
        raise typer.Exit(1)


def _show(workspace: Workspace, job: Job, as_json: bool, *, seen: bool = True) -> None:
    if seen:
        mark_seen(job)
    refresh_views(workspace)
    emit(describing.as_json(job), describing.details(job), as_json)
