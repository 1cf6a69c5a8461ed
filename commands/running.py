"""What every command that makes a run shares: its options, its record and its progress display."""

import dataclasses
import functools
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, say
from commands.progress import showing_progress
from commands.settings_options import option, settings_options
from pipelines.errors import InputError
from pipelines.settings import Settings
from state.recorder import Recorder
from state.runs import Run, find_run, list_runs
from state.workspace import Workspace

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Request(Generic[S]):
    """A request for a run, as typed."""

    workspace: Workspace
    settings: S
    command: list[str]
    idea: str | None = None
    resumed: Run | None = None
    as_json: bool = False

    @contextmanager
    def start(self, kind: str, problem: str, **facts: Any) -> Iterator[Recorder]:
        """Records the block as a run. Check the input first, so that a typing error leaves no run behind."""
        recorder = self._recorder(kind, problem, facts)
        try:
            with showing_progress(f"{kind} {problem}") as recorder.display, recorder:
                yield recorder
        except KeyboardInterrupt:
            say(f"Stopped, with nothing lost. To go on, repeat the command with --resume {recorder.id}")
            raise

    def emit(self, value: Any, text: str) -> None:
        emit(value, text, self.as_json)

    def _recorder(self, kind: str, problem: str, facts: dict[str, Any]) -> Recorder:
        if self.resumed is None:
            asked = {"command": self.command, "settings": dataclasses.asdict(self.settings), "idea": self.idea}
            job = {"job": os.environ["RL_JOB"]} if "RL_JOB" in os.environ else {}
            return Recorder.create(self.workspace, kind, problem, **(asked | job | facts))
        if (self.resumed.kind, self.resumed.problem) != (kind, problem):
            raise InputError(f"run {self.resumed.id} is a {self.resumed.kind} of {self.resumed.problem}")
        return Recorder.reopen(self.resumed)


def run_command(function: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's first parameter, `request: Request[SomeSettings]`, by the options of a run."""
    request, *own = inspect.signature(function).parameters.values()
    (settings_class,) = get_args(request.annotation)
    names = [field.name for field in dataclasses.fields(settings_class)]

    @functools.wraps(function)
    def command(context: typer.Context, **values: Any) -> None:
        workspace = Workspace.open(values["workspace"])
        typed = context.meta["command"]
        settings = settings_class(**{name: values[name] for name in names})
        resumed = find_run(workspace, values["resume"]) if values["resume"] else _unfinished_in_job(workspace, typed)
        if resumed:
            given = [name for name in names if getattr(context.get_parameter_source(name), "name", "") != "DEFAULT"]
            settings = _recorded_settings(resumed, settings, given)
        arguments = {parameter.name: values[parameter.name] for parameter in own}
        function(Request(workspace, settings, typed, values["idea"], resumed, values["as_json"]), **arguments)

    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [
        inspect.Parameter("context", keyword, annotation=typer.Context),
        *(parameter.replace(kind=keyword) for parameter in own),
        *settings_options(settings_class),
        option("idea", str | None, None, "--idea", help="The idea that this run tests."),
        option("resume", str | None, None, "--resume", metavar="RUN", help="Continue a run, with its own settings."),
        inspect.Parameter("workspace", keyword, default=None, annotation=WorkspaceOption),
        inspect.Parameter("as_json", keyword, default=False, annotation=JsonOption),
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def _unfinished_in_job(workspace: Workspace, command: list[str]) -> Run | None:
    """A job that starts again, after preemption say, repeats its command and must pick up its own run."""
    if "RL_JOB" not in os.environ:
        return None
    own = [run for run in list_runs(workspace) if run.record.get("job") == os.environ["RL_JOB"]]
    return next((run for run in own if run.record["command"] == command and run.state == "interrupted"), None)


def _recorded_settings(run: Run, asked: S, given: list[str]) -> S:
    stored = run.record["settings"].items()
    recorded = {name: tuple(value) if isinstance(value, list) else value for name, value in stored}
    if not recorded.keys() <= dataclasses.asdict(asked).keys():
        raise InputError(f"run {run.id} is a {run.kind} of {run.problem}")
    for name in given:
        if recorded.get(name) != getattr(asked, name):
            raise InputError(f"run {run.id} has {name} {recorded.get(name)}, and a resumed run keeps its settings")
    return dataclasses.replace(asked, **recorded)
