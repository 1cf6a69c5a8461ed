"""One policy for every call to a service: a time limit, a few repeats, and two kinds of error."""

import time
from collections.abc import Callable, Container, Iterator
from typing import TypeVar

from pipelines.errors import RefusedError

T = TypeVar("T")
TIMEOUT_SECONDS = 30.0
PAUSES_SECONDS = (0.5, 2.0, 6.0)
THREADS = 64


class UnreachableError(ConnectionError):
    """There was no usable reply, so the request may or may not have taken effect."""


class ServiceError(RefusedError):
    """The service understood the request and said no."""

    def __init__(self, service: str, status: int, message: str) -> None:
        super().__init__(f"{service} answered {status}: {message}")
        self.status = status


Diagnosis = Callable[[Exception], tuple[int | None, str] | None]
"""The HTTP status, if any, and the message of a client's exception. None if it is not the network's."""


def patiently(service: str, diagnose: Diagnosis, call: Callable[[], T]) -> T:
    """`call` must be safe to repeat."""
    pauses = iter(PAUSES_SECONDS)
    while True:
        try:
            return call()
        except Exception as error:
            if not (diagnosis := diagnose(error)):
                raise
            status, message = diagnosis
            if status and status < 500 and status not in (408, 429):
                raise ServiceError(service, status, message) from error
            if (pause := next(pauses, None)) is None:
                raise UnreachableError(f"{service} cannot be reached: {message}") from error
            time.sleep(pause)


def unless_missing(call: Callable[[], T], statuses: Container[int] = (404,)) -> T | None:
    """None if the service says that there is no such thing."""
    try:
        return call()
    except ServiceError as error:
        if error.status in statuses:
            return None
        raise


def polling(longest_pause: float, seconds: float = float("inf")) -> Iterator[None]:
    """Yields at once, then after ever longer pauses, until `seconds` have passed."""
    deadline, pause = time.monotonic() + seconds, 0.05
    yield
    while time.monotonic() < deadline:
        time.sleep(pause := min(1.3 * pause, longest_pause))
        yield
