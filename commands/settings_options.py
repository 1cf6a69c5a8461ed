"""Turns a pipeline's settings class into command-line options and `--config` files."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from pipelines.errors import InputError
from pipelines.settings import Settings
from state.documents import read_settings

OPTION_NAMES = {"parent": "from"}
"""`from` cannot name a Python field."""


def option(name: str, annotation: Any, default: Any, *flags: str, **details: Any) -> inspect.Parameter:
    annotated = Annotated[annotation, typer.Option(*flags, **details)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotated)


def settings_options(settings_class: type[Settings]) -> list[inspect.Parameter]:
    """An option for each field, and `--config`."""
    fields = sorted(dataclasses.fields(settings_class), key=lambda field: field.name == "seed")

    def read_config(context: typer.Context, path: Path | None) -> None:
        if path:
            context.default_map = _config_defaults(path, [field.name for field in fields])
            _check_defaults(context, path, context.default_map)

    config_help = "A YAML file of settings. Options on the command line win."
    config = option("config", Path | None, None, "--config", help=config_help, callback=read_config, is_eager=True)
    return [*map(_field_option, fields), config]


def _field_option(field: dataclasses.Field) -> inspect.Parameter:
    flag = OPTION_NAMES.get(field.name, field.name).replace("_", "-")
    details = {"help": field.metadata["help"], "rich_help_panel": "Settings"}
    annotation = field.type
    if parse := field.metadata["parse"]:
        annotation = str
        details |= {"parser": _parser(parse), "metavar": parse.__name__.upper()}
    is_switch = bool in (annotation, *get_args(annotation))
    return option(
        field.name, annotation, field.default, f"--{flag}/--no-{flag}" if is_switch else f"--{flag}", **details
    )


def _parser(parse: Callable[[str], Any]) -> Callable[[Any], Any]:
    def parser(value: Any) -> Any:
        try:
            return parse(value) if isinstance(value, str) else value
        except InputError as error:
            raise typer.BadParameter(str(error)) from error

    return parser


def _config_defaults(path: Path, fields: list[str]) -> dict[str, str]:
    """The file's values as text, so that they are read and checked exactly as options are."""
    field_names = {flag: name for name, flag in OPTION_NAMES.items()}
    defaults = {}
    for key, value in read_settings(path).items():
        name = "_".join(str(key).lower().replace("-", " ").split())
        name = field_names.get(name, name)
        if name not in fields:
            choices = ", ".join(OPTION_NAMES.get(field, field) for field in fields)
            raise InputError(f"{path}: {key!r} is not a setting; choose from {choices}")
        if name in defaults:
            raise InputError(f"{path}: {key!r} appears twice")
        if isinstance(value, dict):
            raise InputError(f"{path}: {key!r} takes one value or a list")
        if value is not None:
            defaults[name] = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    return defaults


def _check_defaults(context: typer.Context, path: Path, defaults: Mapping[str, str]) -> None:
    """Left to Typer, a bad value would be blamed on an option that nobody typed."""
    for parameter in context.command.params:
        if parameter.name in defaults:
            try:
                parameter.process_value(context, defaults[parameter.name])
            except typer.BadParameter as error:
                raise InputError(f"{path}: {parameter.name}: {error.message}") from error
