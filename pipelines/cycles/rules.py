"""Rules that give a decomposition for a whole family of m, as data that can be evaluated and printed."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Form = tuple[int, ...]
"""Coefficients of i, j and k, or of i and j alone. Values are taken modulo m."""

Condition = tuple[tuple[Form, int], ...]
"""Each of these forms has the value given with it, where −1 stands for m − 1."""


class Layer(NamedTuple):
    """The first branch whose condition holds gives a vertex its order: the axis that cycles 0, 1 and 2 bump there."""

    branches: tuple[tuple[Condition, str], ...]
    otherwise: str

    def orders(self, m: int) -> np.ndarray:
        """int8 [m, m, 3], by i and j."""
        orders = np.tile(np.array(list(self.otherwise), np.int8), (m, m, 1))
        for condition, order in reversed(self.branches):
            orders[holds(condition, m)] = list(map(int, order))
        return orders


STRAIGHT = Layer((), "012")


@dataclass(frozen=True)
class Rule:
    """Where the clock reads 0, 1, … the listed layers apply. Everywhere else cycle c bumps axis c."""

    clock: Form
    layers: tuple[Layer, ...]

    @property
    def branches(self) -> int:
        return sum(len(layer.branches) for layer in self.layers)

    def orders(self, m: int) -> np.ndarray:
        """int8 [m³, 3]: the axis that each cycle bumps at each vertex."""
        orders = np.tile(np.arange(3, dtype=np.int8), (m, m, m, 1))
        clock = values(self.clock, m)
        for reading, layer in enumerate(self.layers):
            i, j, k = np.nonzero(clock == reading)
            orders[i, j, k] = layer.orders(m)[i, j]
        return orders.reshape(-1, 3)

    def source(self, name: str) -> str:
        """The rule as a Python function."""
        lines = [
            f"def {name}(i, j, k, m):",
            '    """The axes that cycles 0, 1 and 2 bump at (i, j, k)."""',
            f"    s = {expression(self.clock)}",
        ]
        for reading, layer in enumerate(self.layers):
            lines.append(f"    if s == {reading}:")
            for condition, order in layer.branches:
                tests = (f"{expression(form)} == {'m - 1' if value < 0 else value}" for form, value in condition)
                lines += [f"        if {' and '.join(tests)}:", f'            return "{order}"']
            lines.append(f'        return "{layer.otherwise}"')
        return "\n".join([*lines, f'    return "{STRAIGHT.otherwise}"'])


def values(form: Form, m: int) -> np.ndarray:
    """The form's value at every point, with one axis per coefficient."""
    coordinates = np.indices((m,) * len(form), np.int16, sparse=True)
    terms = (coefficient * coordinate for coefficient, coordinate in zip(form, coordinates, strict=True))
    return np.mod(sum(terms), m)


def holds(condition: Condition, m: int) -> np.ndarray:
    """bool [m, m], by i and j."""
    return np.all([values(form, m) == value % m for form, value in condition], axis=0)


def expression(form: Form) -> str:
    terms = [f"{c} * {name}".replace("1 * ", "") for c, name in zip(form, "ijk", strict=False) if c]
    text = " + ".join(terms).replace("+ -", "- ")
    return text if len(text) == 1 else f"({text}) % m"
