"""Checks cycles from their text alone. It shares no code with anything that finds them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from pipelines.errors import InputError
from pipelines.tables import TextFile

EXPECTED = '{"m": 3, "cycles": ["0120…"]}'


def read_cycles(file: TextFile) -> tuple[int, list[str]]:
    """The `m` and `cycles` of a JSON file."""
    document = file.json()
    if not isinstance(document, dict) or not {"m", "cycles"} <= document.keys():
        raise InputError(f"{file.name}: expected {EXPECTED}")
    if document.get("format", 1) != 1:
        raise InputError(f"{file.name}: this rl reads format 1, not {document['format']!r}; upgrade rl")
    m, cycles = document["m"], document["cycles"]
    if type(m) is not int or m < 2:
        raise InputError(f"{file.name}: m is {m!r}; it must be a whole number from 2, without quotes")
    if not isinstance(cycles, list) or not cycles or not all(isinstance(cycle, str) for cycle in cycles):
        raise InputError(f"{file.name}: cycles must be a list of one or more strings, as in {EXPECTED}")
    return m, ["".join(cycle.split()) for cycle in cycles]


def find_fault(m: int, cycles: Sequence[str]) -> str | None:
    """Why these are not Hamiltonian cycles without a common arc, or None if they are. Three such use every arc.

    A cycle is the axes that it bumps, starting at the origin.
    """
    axis_at = []
    for number, cycle in enumerate(cycles):
        axes = np.frombuffer(cycle.encode("ascii", "replace"), np.uint8) - np.uint8(ord("0"))
        if (axes > 2).any():
            step = int(np.argmax(axes > 2))
            return f"cycle {number}, step {step + 1}: {cycle[step]!r} is not an axis; they are 0, 1 and 2"
        if len(axes) != m**3:
            return f"cycle {number} has {len(axes):,} steps, but there are {m**3:,} vertices"
        reached = np.zeros(m**3, np.int32)
        for axis in range(3):
            bumps = np.cumsum(axes == axis, dtype=np.int32)
            reached = reached * m + (bumps - bumps // m * m)  # NumPy vectorises // by a constant, but not %
        if reached[-1] != 0:
            return f"cycle {number} ends at {_name(reached[-1], m)}, not at the origin"
        axis_at.append(np.full(m**3, 3, np.uint8))
        axis_at[-1][np.roll(reached, 1)] = axes
        if (missed := axis_at[-1] == 3).any():
            return f"cycle {number} never visits {_name(missed.argmax(), m)}"
    for first, second in combinations(range(len(cycles)), 2):
        if (shared := axis_at[first] == axis_at[second]).any():
            return f"cycles {first} and {second} share an arc out of {_name(shared.argmax(), m)}"
    return None


def _name(vertex: int | np.integer, m: int) -> str:
    return str(tuple(map(int, np.unravel_index(vertex, (m, m, m)))))
