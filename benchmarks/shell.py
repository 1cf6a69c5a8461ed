"""Driving `rl` as its users do, from the shell."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from pipelines.cayley.builtin import scrambled
from pipelines.cayley.puzzle import Puzzle

RL = [sys.executable, "-m", "commands"]


def shell(*arguments: str) -> tuple[str, float, int]:
    """The output, the seconds and the peak resident bytes of an `rl` command."""
    started, peak = time.perf_counter(), 0
    process = psutil.Popen([*RL, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0, arguments
    return process.stdout.read(), time.perf_counter() - started, peak


def write_scrambles(puzzle: Puzzle, count: int, folder: Path) -> Path:
    """A competition of fresh scrambles, for `rl puzzle add`."""
    competition = scrambled(puzzle, count, np.random.default_rng(0))
    folder.mkdir()
    (folder / "puzzle_info.json").write_text(json.dumps(competition.puzzle_info()))
    (folder / "test.csv").write_text(competition.test_csv())
    return folder
