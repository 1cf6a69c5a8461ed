"""Says why a command is silent.

A thread looks at the other threads' stacks, as a profiler does. So a wait is explained wherever it arises, inside
Numba or an import too, only if it turns out long, and with no message in the code that causes it.
"""

import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

from commands.output import say, seconds_silent

COMPILING = "Compiling, which only a first use needs"
INDEXING = "Reading the runs that the workspace's index lacks"
REASONS = {
    "numba.core.compiler.compile_extra": COMPILING,
    "torch._inductor.compile_fx": "Compiling for the GPU",
    "jax._src.compiler": "Compiling for the devices",
    "pipelines.cayley.ball.Ball.build": "Building the table of exact distances",
    "pipelines.cayley.word_table.build_word_table": "Building the classical solver's table for this puzzle",
    "pipelines.cayley.pieces.Pieces.of": "Finding the puzzle's pieces",
    "pipelines.cayley.chain.Chain.__init__": "Working out the puzzle's group",
    "pipelines.cayley.competition.Competition.refuse_unreachable": "Checking that every state can be solved",
    "pipelines.cayley.symmetries.find_symmetries": "Finding the puzzle's symmetries",
    "pipelines.cayley.submission.check_submission": "Replaying paths",
    "state.records.read_records": INDEXING,
    "state.runs.list_runs": INDEXING,
    "state.polishing.paths_to_polish": "Reading the paths held",
    "state.views.refresh_views": "Bringing the Markdown files up to date",
    "matplotlib.figure": "Drawing",
}
"""By module or function. Where several are on the stack, the first here is given."""
OWN_PACKAGES = {"__main__", "commands", "jobs", "pipelines", "state"}
SECONDS_BETWEEN_LOOKS = 0.25
LOOKS_BEFORE_SAYING = 4
SHORTEST_PAUSE, LONGEST_PAUSE = 2, 15
"""In seconds. Between the two, a silence may be half of the command's time so far."""

_statuses: list[Callable[[], str]] = []


@contextmanager
def explaining_waits() -> Iterator[None]:
    """Within the block, each reason is given once it has cost a second, and again whenever a silence grows long."""
    started, ended, looks = time.monotonic(), threading.Event(), Counter[str | None]()

    def watch() -> None:
        while not ended.wait(SECONDS_BETWEEN_LOOKS):
            reason, seconds = current_reason(), time.monotonic() - started
            looks[reason] += 1
            if reason and looks[reason] == LOOKS_BEFORE_SAYING:
                say(f"{reason}…")
            elif seconds_silent() >= min(max(seconds / 2, SHORTEST_PAUSE), LONGEST_PAUSE):
                for line in [f"{reason}… {seconds:.0f} s"] if reason else [status() for status in _statuses[-1:]]:
                    say(line)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()


@contextmanager
def filling_silences(status: Callable[[], str]) -> Iterator[None]:
    """Within the block, a silence that has no other reason is broken with `status()`."""
    _statuses.append(status)
    try:
        yield
    finally:
        _statuses.pop()


def current_reason() -> str | None:
    places = [place for frame in sys._current_frames().values() for place in _stack(frame)]
    names = {name for module, function in places for name in (module, f"{module}.{function}")}
    loading = [module.partition(".")[0] for module, function in places if function == "<module>"]
    libraries = [package for package in loading if package not in OWN_PACKAGES]
    reason = next((reason for name, reason in REASONS.items() if name in names), None)
    return f"Loading {libraries[-1]}" if libraries and reason != COMPILING else reason


def _stack(frame: FrameType | None) -> Iterator[tuple[str, str]]:
    """Each frame's module and function, from the innermost outwards."""
    while frame:
        yield str(frame.f_globals.get("__name__")), frame.f_code.co_qualname
        frame = frame.f_back
