"""The result of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    check: str
    state: Literal["ok", "missing", "unknown", "not set up"]
    """Only `missing` is a fault: `not set up` is a service that this workspace does not use."""
    detail: str
    fix: str = ""
