"""Results go to standard output, everything else to standard error."""

import json
import sys
from typing import Any

CONTROL_CHARACTERS = {code: f"\\x{code:02x}" for code in [*range(32), *range(127, 160)] if chr(code) not in "\n\t"}


def printable(text: str) -> str:
    """Text from a user's file must not steer the terminal."""
    return text.translate(CONTROL_CHARACTERS)


def say(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


def emit(value: Any, text: str, as_json: bool) -> None:
    """Prints a command's result: `value` under `--json`, otherwise `text`."""
    print(json.dumps(value, default=str) if as_json else printable(text), flush=True)
