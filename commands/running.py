"""What every command that makes a run shares: its options, its record and its progress display."""

import dataclasses
import functools
import inspect
import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

import typer

from commands.options import JsonOption, WorkspaceOption
from commands.output import emit, say
from commands.progress import showing_progress
from commands.settings_options import OPTION_NAMES, option, settings_options
from jobs.steps import without_options
from pipelines.errors import InputError
from pipelines.settings import Settings
from state import wording
from state.conditions import identical_twin
from state.families import admit_idea
from state.recorder import Recorder
from state.runs import Run, find_run, list_runs
from state.shared_files import CATALOG
from state.views import refresh_views
from state.workspace import Workspace

S = TypeVar("S", bound=Settings)
NOT_RECORDED = {"--workspace": 1, "--config": 1, "--resume": 1, "--out": 1, "--json": 0}
"""Options that would tie a recorded command to one machine or one sitting."""
OUTPUT_OPTIONS = ("out", "svg")


@dataclass(frozen=True)
class Request(Generic[S]):
    """A request for a run, as typed."""

    workspace: Workspace
    settings: S
    command: list[str]
    idea: str | None = None
    resumed: Run | None = None
    as_json: bool = False
    facts: dict[str, Any] = field(default_factory=dict)
    """More for run.yaml."""

    @contextmanager
    def start(self, kind: str, problem: str, **facts: Any) -> Iterator[Recorder]:
        """Records the block as a run. Check the input first, so that a typing error leaves no run behind."""
        recorder = self._recorder(kind, problem, facts)
        try:
            with showing_progress(f"{kind} {problem}") as recorder.display, recorder:
                yield recorder
        except KeyboardInterrupt:
            say(f"Stopped, with nothing lost. To go on: {_resuming(recorder.record['command'], recorder.id)}")
            raise
        finally:
            research = refresh_views(self.workspace)
        run = research.by_id.get(recorder.id)
        if run and (twin := identical_twin(run, research.runs, research.by_id)):
            say(f"note: {wording.same_output(*twin)}")

    def emit(self, value: Any, text: str) -> None:
        emit(value, text, self.as_json)

    def _recorder(self, kind: str, problem: str, facts: dict[str, Any]) -> Recorder:
        if self.resumed is None:
            asked = {"command": self.command, "settings": dataclasses.asdict(self.settings), "idea": self.idea}
            job = {"job": os.environ["RL_JOB"]} if "RL_JOB" in os.environ else {}
            return Recorder.create(self.workspace, kind, problem, **(asked | job | self.facts | facts))
        if (self.resumed.kind, self.resumed.problem) != (kind, problem):
            raise InputError(f"run {self.resumed.id} is a {self.resumed.kind} of {self.resumed.problem}")
        for name, what in {"model_hash": "model", "test_set": "test set"}.items():
            if name in facts and self.resumed.record.get(name, facts[name]) != facts[name]:
                raise InputError(f"the {what} has changed since run {self.resumed.id} began; start a new run")
        return Recorder.reopen(self.resumed)


def run_command(function: Callable[..., None]) -> Callable[..., None]:
    """Replaces a command's first parameter, `request: Request[SomeSettings]`, by the options of a run."""
    request, *own = inspect.signature(function).parameters.values()
    (settings_class,) = get_args(request.annotation)
    names = [field.name for field in dataclasses.fields(settings_class)]

    @functools.wraps(function)
    def command(context: typer.Context, **values: Any) -> None:
        workspace = Workspace.open(values["workspace"])
        sources = {name: getattr(context.get_parameter_source(name), "name", "") for name in names}
        settings = settings_class(**{name: values[name] for name in names})
        configured = {name: values[name] for name in names if sources[name] == "DEFAULT_MAP"}
        typed = without_options(context.meta["command"], NOT_RECORDED)
        typed += _as_options(configured, context.default_map or {})
        resumed = find_run(workspace, values["resume"]) if values["resume"] else unfinished_in_job(workspace, typed)
        if resumed:
            settings = _recorded_settings(resumed, settings, [name for name in names if sources[name] != "DEFAULT"])
        idea = resumed.idea if resumed else admitted(workspace, values["idea"])
        arguments = {parameter.name: values[parameter.name] for parameter in own}
        for path in filter(None, map(arguments.get, OUTPUT_OPTIONS)):
            workspace.check_output(path)
        facts = _recorded_options(context, arguments) | context.meta.get("facts", {})
        function(Request(workspace, settings, typed, idea or None, resumed, values["as_json"], facts), **arguments)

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
    command.settings_class = settings_class  # type: ignore[attr-defined]
    return command


def admitted(workspace: Workspace, idea: str | None) -> str | None:
    """A job was checked when it was launched, and its machine has no catalogue."""
    if idea is None or ("RL_JOB" in os.environ and not (workspace.root / CATALOG).exists()):
        return idea
    return admit_idea(workspace, idea)


def _resuming(command: list[str], run_id: str) -> str:
    """The run may be one that another command started, such as the training before a solve."""
    own = command.index("--") if "--" in command else len(command)
    return shlex.join(["rl", *command[:own], "--resume", run_id, *command[own:]])


def _as_options(settings: dict[str, Any], spelled: Mapping[str, Any]) -> list[str]:
    """A settings file may change or be left behind, so the recorded command spells out what it said."""
    words: list[str] = []
    for name, value in settings.items():
        flag = OPTION_NAMES.get(name, name).replace("_", "-")
        words += [f"--{'' if value else 'no-'}{flag}"] if isinstance(value, bool) else [f"--{flag}", spelled[name]]
    return words


def _recorded_options(context: typer.Context, arguments: dict[str, Any]) -> dict[str, Any]:
    """A command's own options may change its result as settings do, unless they only say where to put it."""
    options = {parameter.name for parameter in context.command.params if parameter.param_type_name == "option"}
    given = {
        name: value.name if isinstance(value, Path) else value if isinstance(value, int | float) else str(value)
        for name, value in arguments.items()
        if name in options and name not in OUTPUT_OPTIONS and value is not None
    }
    return {"arguments": given} if given else {}


def unfinished_in_job(workspace: Workspace, command: list[str]) -> Run | None:
    """A job that starts again, after preemption say, repeats its command and must pick up its own run."""
    if "RL_JOB" not in os.environ:
        return None
    return interrupted((run for run in list_runs(workspace) if run.record.get("job") == os.environ["RL_JOB"]), command)


def interrupted(runs: Iterable[Run], command: list[str]) -> Run | None:
    return next((run for run in runs if run.record.get("command") == command and run.state == "interrupted"), None)


def _recorded_settings(run: Run, asked: S, given: list[str]) -> S:
    stored = run.record["settings"].items()
    recorded: dict[str, Any] = {name: tuple(value) if isinstance(value, list) else value for name, value in stored}
    if not recorded.keys() <= dataclasses.asdict(asked).keys():
        raise InputError(f"run {run.id} is a {run.kind} of {run.problem}")
    for name in given:
        if recorded.get(name) != getattr(asked, name):
            raise InputError(f"run {run.id} has {name} {recorded.get(name)}, and a resumed run keeps its settings")
    return dataclasses.replace(asked, **recorded)
