"""Polishes many paths on all cores: tidies each, then gives the time to whichever operation is saving most."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field

from pipelines.cayley.polish.polisher import EXACT, QUICK, Polisher
from pipelines.cayley.puzzle import Moves
from pipelines.machine import core_count
from pipelines.reporting import SILENT, Reporter

MEMORY_SECONDS = 5.0
"""An operation's rate is that of about this much of its latest work."""
MIN_PASS = 20
"""With fewer paths than this, patience is counted as if there were this many."""
TIDY = "tidy"


@dataclass(eq=False)
class Held:
    """The best path for one state, and others that it may borrow from. `id` and `origin` are only carried along."""

    id: int
    path: Moves
    others: Sequence[Moves] = ()
    origin: str = ""
    seconds: float = 0.0
    tries: Counter[str] = field(default_factory=Counter)


@dataclass
class _Line:
    """The paths waiting for one operation, and how it has fared."""

    name: str
    waiting: deque[Held]
    saved: float = 0.0
    recent_seconds: float = 0.0
    seconds: float = 0.0
    fruitless: int = 0

    @property
    def promise(self) -> float:
        """Recent moves saved a second, plus a hope that fades with use, so that each operation has its turn."""
        return self.saved / self.recent_seconds + 1 / self.seconds if self.seconds else math.inf

    def record(self, saved: int, seconds: float) -> None:
        kept = math.exp(-seconds / MEMORY_SECONDS)
        self.saved, self.recent_seconds = kept * self.saved + saved, kept * self.recent_seconds + seconds
        self.seconds += seconds
        self.fruitless = 0 if saved else self.fruitless + 1


class _Agenda:
    """Says what to try next. No two threads have the same path, or each would claim the same gain."""

    def __init__(self, polisher: Polisher, paths: Sequence[Held]) -> None:
        self.untidy = deque(sorted((held for held in paths if held.path), key=lambda held: -len(held.path)))
        self.lines = {name: _Line(name, self.untidy.copy()) for name in polisher.accounts if name not in QUICK}
        self.patience = polisher.kit.settings.patience * max(len(self.untidy), MIN_PASS)
        self.busy: set[Held] = set()

    def take(self) -> tuple[str, Held] | None:
        if self.untidy:
            self.busy.add(self.untidy[0])
            return TIDY, self.untidy.popleft()
        for line in sorted(self.lines.values(), key=lambda line: -line.promise):
            held = next((held for held in line.waiting if held not in self.busy), None)
            if held and line.fruitless < self.patience:
                line.waiting.remove(held)
                self.busy.add(held)
                return line.name, held
        return None

    def record(self, name: str, held: Held, saved: int, seconds: float) -> None:
        self.busy.remove(held)
        if name != TIDY:
            self.lines[name].record(saved, seconds)
        for line in self.lines.values():
            worth_another_try = saved and held not in line.waiting if line.name in EXACT else line.name == name
            if worth_another_try:
                line.waiting.append(held)


def polish_all(
    polisher: Polisher,
    paths: Sequence[Held],
    seconds: float,
    on_gain: Callable[[Held], None],
    reporter: Reporter = SILENT,
) -> None:
    """Shortens `paths` in place, the longest first, and calls `on_gain` from this thread after every gain."""
    agenda, deadline = _Agenda(polisher, paths), time.monotonic() + seconds
    threads, total = polisher.kit.settings.threads or core_count(), 0

    def work(name: str, held: Held) -> tuple[str, Held, Moves, float]:
        started = time.perf_counter()
        if name == TIDY:
            path = polisher.tidy(held.path)
        else:
            path = polisher.apply(name, held.path, others=held.others, deadline=deadline, repeat=held.tries[name])
        return name, held, path, time.perf_counter() - started

    running: set[Future[tuple[str, Held, Moves, float]]] = set()
    with ThreadPoolExecutor(threads) as pool:
        while True:
            while len(running) < threads and time.monotonic() < deadline and (task := agenda.take()):
                running.add(pool.submit(work, *task))
            if not running:
                return
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for name, held, path, spent in map(Future.result, done):
                saved = len(held.path) - len(path)
                agenda.record(name, held, saved, spent)
                held.tries[name] += 1
                held.seconds += spent / threads
                if saved:
                    held.path, total = path, total + saved
                    on_gain(held)
            reporter.progress(min(seconds - deadline + time.monotonic(), seconds), seconds, f"{total:,} moves saved")
