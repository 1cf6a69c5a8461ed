"""Driving `rl` as its users do, from the shell."""

import json
import shlex
import subprocess
import sys
import time
from collections.abc import Container
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import psutil

from pipelines.cayley.builtin import scrambled
from pipelines.cayley.competition import Competition
from pipelines.cayley.puzzle import Puzzle

RL = [sys.executable, "-m", "commands"]


class Timing(NamedTuple):
    """`silence` is the longest time in which nothing was printed on either stream."""

    output: str
    seconds: float
    silence: float
    peak_bytes: int


def watch(command: list[str], *, codes: Container[int] = (0,), **options: Any) -> Timing:
    """Runs a command that must end with one of `codes`. `options` are those of `subprocess.Popen`."""
    moments, peak = [time.perf_counter()], 0

    def read(stream: IO[str]) -> str:
        lines = []
        for line in stream:
            moments.append(time.perf_counter())
            lines.append(line)
        return "".join(lines)

    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with psutil.Popen(command, encoding="utf-8", **pipes, **options) as process, ThreadPoolExecutor() as pool:
        streams = [pool.submit(read, stream) for stream in (process.stdout, process.stderr)]
        while wait(streams, timeout=0.02).not_done:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
    moments.append(time.perf_counter())
    output, errors = (stream.result() for stream in streams)
    if process.returncode not in codes:
        raise RuntimeError(f"{shlex.join(command)} ended with code {process.returncode}:\n{output[-2000:]}{errors}")
    return Timing(output, moments[-1] - moments[0], max(b - a for a, b in pairwise(sorted(moments))), peak)


def shell(*arguments: str) -> tuple[str, float, int]:
    """The output, the seconds and the peak resident bytes of an `rl` command."""
    timing = watch([*RL, *arguments])
    return timing.output, timing.seconds, timing.peak_bytes


def write_scrambles(puzzle: Puzzle, count: int, folder: Path) -> Path:
    return write_competition(scrambled(puzzle, count, np.random.default_rng(0)), folder)


def write_competition(competition: Competition, folder: Path) -> Path:
    """A new folder for `rl puzzle add`."""
    folder.mkdir(parents=True)
    (folder / "puzzle_info.json").write_text(json.dumps(competition.puzzle_info()))
    (folder / "test.csv").write_text(competition.test_csv())
    return folder
