"""Shows a run's progress: a bar on a terminal, a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from commands.output import printable, say
from commands.waiting import filling_silences
from pipelines.reporting import Reporter


class Lines(Reporter):
    def __init__(self, title: str) -> None:
        self.title = title
        self.first: tuple[float, float] | None = None
        self.last = 0.0, 0.0, ""

    def progress(self, done: float, total: float, note: str = "") -> None:
        if self.first is None or done < self.first[1]:
            self.first = time.monotonic(), done
        self.last = done, total, note

    def status(self) -> str:
        done, total, note = self.last
        if self.first is None or not total or done <= self.first[1]:
            return f"{self.title}: {note or 'working'}"
        since, done_before = self.first
        left = (time.monotonic() - since) * max(total - done, 0) / (done - done_before)
        return f"{done / total:4.0%}  {timedelta(seconds=round(left))} left  {note}"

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
        lines = Lines(title)
        with filling_silences(lines.status):
            yield lines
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
