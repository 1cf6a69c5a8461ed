"""What small decompositions have in common, in terms of linear forms of the coordinates. No form is favoured."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from pipelines.cycles.rules import Form, values
from pipelines.cycles.torus import coordinates_along, follow


class Example(NamedTuple):
    m: int
    orders: np.ndarray
    """int8 [m³, 3]: the axis that each cycle bumps at each vertex."""


def linear_forms(variables: int, largest: int) -> list[Form]:
    """One form of each set of multiples: coprime coefficients, the first of them positive."""
    forms = product(range(-largest, largest + 1), repeat=variables)
    return [form for form in forms if math.gcd(*form) == 1 and form > (0,) * variables]


def score_clocks(examples: list[Example], largest: int) -> dict[Form, float]:
    """For each form, best first: the share of all steps at which its value is the number of steps taken, modulo m."""
    forms = linear_forms(3, largest)
    hits = np.zeros(len(forms))
    for m, orders in examples:
        for cycle in follow(m, orders):
            readings = coordinates_along(m, cycle) @ np.array(forms).T
            hits += ((readings - np.arange(m**3)[:, None]) % m == 0).mean(axis=0)
    return _best_first(dict(zip(forms, hits / (3 * len(examples)), strict=True)))


def score_lines(examples: list[Example], clock: Form, largest: int) -> dict[Form, float]:
    """For each form of i and j, best first: the bits that a vertex's order tells about that of the next vertex with the
    same value of the form and of the clock. Within one reading of the clock, k follows from i and j.
    """
    layers = [_layers(example, clock) for example in examples]
    scores = {}
    for a, b in linear_forms(2, largest):
        pairs = [layer * 9 + np.roll(layer, (b, -a), axis=(1, 2)) for layer in layers]
        joint = np.bincount(np.concatenate(pairs, axis=None), minlength=81).reshape(9, 9)
        scores[a, b] = _entropy(joint.sum(axis=0)) + _entropy(joint.sum(axis=1)) - _entropy(joint)
    return _best_first(scores)


def _layers(example: Example, clock: Form) -> np.ndarray:
    """[clock, i, j]: each vertex's order as a number below 9."""
    m, orders = example
    i, j, _ = np.indices((m, m, m))
    layers = np.zeros((m, m, m), np.int64)
    layers[values(clock, m), i, j] = (3 * orders[:, 0] + orders[:, 1]).reshape(m, m, m)
    return layers


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def _best_first(scores: dict) -> dict[Form, float]:
    return {form: float(score) for form, score in sorted(scores.items(), key=lambda item: -item[1])}
