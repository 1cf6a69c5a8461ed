"""The base of every pipeline's settings: the one place for a setting's name, default, range and help text."""

import dataclasses
import re
from collections.abc import Callable
from typing import Any, Literal, get_args, get_origin

from pipelines.errors import InputError

LARGEST = 2**40
"""Bounds every number whose setting names no bound, so that none overflows in a kernel."""
SECONDS_IN = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(text: str) -> float:
    """Seconds in `90`, `90s`, `5m`, `1.5h` or `2d`."""
    match = re.fullmatch(r"(\d{0,9}\.?\d{1,18}) *([smhd]?)", text.strip().lower())
    if not match or float(match[1]) == 0:
        raise InputError(f"{text!r} is not a duration; write it like 90s, 5m or 2h")
    return float(match[1]) * SECONDS_IN[match[2]]


def count(text: str) -> int:
    """A whole number written `16384`, `16_384` or `2^14`."""
    match = re.fullmatch(r"(\d{1,30})(?:(?:\^|\*\*)(\d{1,2}))?", text.strip().replace("_", ""))
    if not match:
        raise InputError(f"{text!r} is not a count; write it like 16384 or 2^14")
    return int(match[1]) ** int(match[2] or 1)


def names(text: str) -> tuple[str, ...]:
    """A list written `tails,anneal` or `Tails Anneal`, without repeats."""
    return tuple(dict.fromkeys(text.lower().replace(",", " ").split()))


def setting(
    default: Any,
    help: str,
    *,
    low: float | None = None,
    high: float = LARGEST,
    parse: Callable[[str], Any] | None = None,
) -> Any:
    """A field of a `Settings` class. `parse` reads the value as typed on the command line or in a file."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high, "parse": parse})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Subclasses live in modules that import neither torch nor numba, so that `--help` stays quick."""

    seed: int = setting(0, "Seed of every random choice.", low=0, high=2**32 - 1)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, low, high = getattr(self, field.name), field.metadata["low"], field.metadata["high"]
            if get_origin(field.type) is Literal and value not in get_args(field.type):
                raise InputError(f"{field.name} is {value!r}; choose from {', '.join(get_args(field.type))}")
            if not isinstance(value, int | float):
                continue
            if low is not None and not value >= low:
                raise InputError(f"{field.name} is {value}; it must be at least {low}")
            if not value <= high:
                raise InputError(f"{field.name} is {value}; it must be at most {high}")
