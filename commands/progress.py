"""Shows a run's progress: a bar on a terminal, a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from commands.output import printable, say
from pipelines.reporting import Reporter

SECONDS_BETWEEN_LINES = 15


class Lines(Reporter):
    def __init__(self) -> None:
        self.last_line = time.monotonic()
        self.first: tuple[float, float] | None = None

    def progress(self, done: float, total: float, note: str = "") -> None:
        now = time.monotonic()
        if self.first is None or done < self.first[1]:
            self.first = now, done
        since, done_before = self.first
        if now - self.last_line >= SECONDS_BETWEEN_LINES and total and done > done_before:
            self.last_line = now
            left = (now - since) * max(total - done, 0) / (done - done_before)
            say(f"{done / total:4.0%}  {timedelta(seconds=round(left))} left  {note}")

    def log(self, text: str) -> None:
        say(text)


class Bar(Reporter):
    def __init__(self, bar: Any, title: str) -> None:
        self.bar, self.task = bar, bar.add_task(title, total=None, note="")

    def progress(self, done: float, total: float, note: str = "") -> None:
        self.bar.update(self.task, completed=done, total=total, note=printable(note))

    def log(self, text: str) -> None:
        self.bar.console.print(printable(text), markup=False, highlight=False)


@contextmanager
def showing_progress(title: str) -> Iterator[Reporter]:
    if not sys.stderr.isatty():
        yield Lines()
        return
    from rich import console, progress

    columns = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=20),
        progress.TimeRemainingColumn(),
        progress.TextColumn("{task.fields[note]}", markup=False),
    ]
    with progress.Progress(
        *columns, console=console.Console(stderr=True), transient=True, redirect_stdout=False
    ) as bar:
        yield Bar(bar, title)
