"""The result of one check."""

from typing import Literal, NamedTuple

State = Literal["ok", "missing", "unknown", "not set up"]
"""Only `missing` is a fault: `not set up` is a service that this workspace does not use."""


class Finding(NamedTuple):
    check: str
    state: State
    detail: str
    fix: str = ""


def absent(is_needed: bool) -> State:
    return "missing" if is_needed else "not set up"
