"""Compiles the grid's kernels, which are written as plain Python functions that allocate nothing.

The searches call a problem's geometry through a function pointer. Each search is therefore compiled and cached once
for all problems, holds nothing of any of them, and a new problem compiles only its own few lines.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import register_jitable

from pipelines.grid.geometry import Shadow, Sieve, new_grid

# Reference counting costs more than the geometry in calls as short as these.
OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


@functools.cache
def compiled(function: Callable[..., Any]) -> Any:
    """`function` and the plain functions that it calls, as machine code that releases the interpreter lock."""
    kernel = numba.njit(cache=True, nogil=True, **OPTIONS)(function)
    # Numba watches only the kernel's own file, and would go on running a helper that has since been edited.
    sources = b"".join(Path(file).read_bytes() for file in sorted(_link(function)))
    kernel._cache._cache_file._source_stamp = hashlib.sha256(sources).digest()
    return kernel


def shadow_pointer(shadow: Shadow) -> Any:
    return _pointer(shadow, numba.int64[::1])


def sieve_pointer(sieve: Sieve) -> Any:
    return _pointer(sieve, numba.int32[::1])


@functools.cache
def _pointer(function: Callable[..., int], last_argument: Any) -> Any:
    arguments = numba.typeof(new_grid(1)), numba.int64, numba.int32[::1], last_argument
    kernel = compiled(function)
    kernel.compile(numba.int64(*arguments))
    return numba.types.CompileResultWAP(kernel.overloads[arguments])


@functools.cache
def _link(function: Callable[..., Any]) -> frozenset[str]:
    """Lets compiled code call `function` and its helpers. Returns the files that they come from."""
    register_jitable(forceinline=True, **OPTIONS)(function)
    files = {inspect.getfile(function)}
    for used in map(function.__globals__.get, function.__code__.co_names):
        if inspect.isfunction(used):
            files |= _link(used)
        elif inspect.ismodule(used) and getattr(used, "__file__", None):
            files.add(inspect.getfile(used))
    return frozenset(files)
