"""Results go to standard output, everything else to standard error."""

import json
import sys
import time
from typing import Any

CONTROL_CHARACTERS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if chr(code) not in "\n\t"}

_last_said = time.monotonic()


def printable(text: str) -> str:
    """Text from a user's file must not steer the terminal."""
    return text.translate(CONTROL_CHARACTERS)


def say(text: str) -> None:
    global _last_said
    _last_said = time.monotonic()
    print(printable(text) + "\n", end="", file=sys.stderr, flush=True)  # one write, as two threads may speak


def seconds_silent() -> float:
    return time.monotonic() - _last_said


def emit(value: Any, text: str, as_json: bool) -> None:
    """Prints a command's result: `value` under `--json`, otherwise `text`."""
    print(json.dumps(value, default=str) if as_json else printable(text), flush=True)
