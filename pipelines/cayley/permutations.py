"""Small tools for permutations held as arrays. `a[b]` is the move a followed by the move b."""

import math
import random
from collections.abc import Collection, Iterable, Iterator

import numpy as np


def cycle_lengths(permutation: np.ndarray) -> list[int]:
    images, lengths = dict(enumerate(permutation.tolist())), []
    while images:
        _, point = images.popitem()
        length = 1
        while point in images:
            point, length = images.pop(point), length + 1
        lengths.append(length)
    return lengths


def cycle_order(permutation: np.ndarray) -> int:
    """The least positive power that is the identity."""
    return math.lcm(*cycle_lengths(permutation))


def is_odd(permutation: np.ndarray) -> bool:
    return bool((len(permutation) - len(cycle_lengths(permutation))) % 2)


def orbit_of(point: int, generators: Collection[np.ndarray]) -> set[int]:
    orbit, frontier = {point}, {point}
    while frontier := {image for generator in generators for image in generator[list(frontier)].tolist()} - orbit:
        orbit |= frontier
    return orbit


def power(permutation: np.ndarray, exponent: int) -> np.ndarray:
    result = np.arange(len(permutation))
    for bit in f"{exponent:b}":
        result = result[result][permutation] if bit == "1" else result[result]
    return result


def random_elements(generators: Iterable[np.ndarray], rng: random.Random) -> Iterator[np.ndarray]:
    """Nearly uniform elements of the group, by product replacement with an accumulator (Leedham-Green's "rattle")."""
    pool = list(generators)
    pool *= math.ceil(10 / len(pool))
    element, steps = pool[0], 30 * len(pool)
    while True:
        for _ in range(steps):
            changed, other = rng.sample(range(len(pool)), 2)
            pool[changed] = pool[changed][pool[other]]
            element = element[pool[changed]]
        steps = 3
        yield element


def scatter(values: np.ndarray) -> np.ndarray:
    """uint64: a hash of each value (SplitMix64), so that a sum of them stands for a multiset."""
    mixed = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> 27)) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> 31)
