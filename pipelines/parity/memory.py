"""Refusing at once what cannot fit in memory."""

from decimal import Decimal

import psutil

from pipelines.errors import InputError


def require_memory(size_bytes: int, what: str) -> None:
    available = psutil.virtual_memory().available
    if size_bytes > available:
        raise InputError(f"{what} would need {_gigabytes(size_bytes)} of memory, and {_gigabytes(available)} is free")


def _gigabytes(size_bytes: int) -> str:
    gigabytes = Decimal(size_bytes) / 10**9  # too large for a float, at times
    return f"{gigabytes:,.1f} GB" if gigabytes < 10**9 else f"{gigabytes:.1e} GB"
