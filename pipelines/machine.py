"""What this process may use of the machine, which in a container is less than the machine has."""

import math
import os
from decimal import Decimal
from pathlib import Path

import psutil

from pipelines.errors import InputError

CONTROL_GROUP = Path("/sys/fs/cgroup")
"""Where a container sees its own limits (cgroup v2). Neither `os` nor psutil reads them."""


def core_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    match _control("cpu.max"):
        case [quota, period] if quota != "max":
            return min(cores, math.ceil(int(quota) / int(period)))
    return cores


def total_memory() -> int:
    """In bytes."""
    limit = _memory_limit()
    return min(psutil.virtual_memory().total, limit) if limit else psutil.virtual_memory().total


def free_memory() -> int:
    """In bytes. Cached files count as free."""
    available = psutil.virtual_memory().available
    if not (limit := _memory_limit()):
        return available
    usage = _control("memory.stat")
    return min(available, max(limit - int(usage[usage.index("anon") + 1]), 0))


def require_memory(size_bytes: int, what: str) -> None:
    """Refuses at once what would otherwise be killed halfway."""
    if size_bytes > (free := free_memory()):
        raise InputError(f"{what} would need {_gigabytes(size_bytes)} of memory, and {_gigabytes(free)} is free")


def _control(name: str) -> list[str]:
    path = CONTROL_GROUP / name
    return path.read_text(encoding="ascii").split() if path.exists() else []


def _memory_limit() -> int | None:
    return next((int(word) for word in _control("memory.max") if word != "max"), None)


def _gigabytes(size_bytes: int) -> str:
    gigabytes = Decimal(size_bytes) / 10**9  # too large for a float, at times
    return f"{gigabytes:,.1f} GB" if gigabytes < 10**9 else f"{gigabytes:.1e} GB"
