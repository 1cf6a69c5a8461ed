"""The parts of workspace.yaml that concern jobs and submissions."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from pipelines.errors import InputError
from pipelines.settings import duration
from state.workspace import SETTINGS_FILE, Workspace

Seconds = Annotated[float, BeforeValidator(lambda value: duration(str(value)))]
Dollars = Annotated[float, BeforeValidator(lambda value: str(value).strip("$ ")), Field(ge=0, allow_inf_nan=False)]
M = TypeVar("M", bound=BaseModel)


class Section(BaseModel):
    """A misspelt limit must not pass for an absent one, so unknown keys are errors."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            raise ValueError("expected lines of `name: value`")
        if unknown := [key for key in fields if key not in cls.model_fields]:
            raise ValueError(f"{unknown[0]!r} is not a setting; choose from {', '.join(cls.model_fields)}")
        return {key: value for key, value in fields.items() if value is not None}


class Limits(Section):
    cost: Dollars = 20
    local_time: Seconds = 4 * 3600
    stall: Seconds = 20 * 60
    """Without progress for this long, a job is reported as stalled. A machine that has never reported is deleted."""
    queue: Seconds = 2 * 3600
    """How long a job keeps asking for a machine."""


class SubmissionPolicy(Section):
    origin: Literal["own", "any"] = "own"


class JobSettings(Section):
    limits: Limits = Field(default_factory=Limits)
    submission: SubmissionPolicy = Field(default_factory=SubmissionPolicy)
    default_job: str | list[str] = "rl campaign {puzzle} --budget 1h"
    gcp: dict[str, Any] = {}
    targets: dict[str, dict[str, Any]] = {}

    @classmethod
    def of(cls, workspace: Workspace) -> Self:
        return validated(cls, workspace.settings)


def validated(model: type[M], fields: dict[str, Any], *section: str) -> M:
    try:
        return model.model_validate(fields)
    except ValidationError as errors:
        error = errors.errors()[0]
        where = [SETTINGS_FILE, ".".join(map(str, [*section, *error["loc"]]))]
        raise InputError(": ".join([*filter(None, where), error["msg"].removeprefix("Value error, ")])) from errors
