"""The 3×3×3 cube in quarter turns, built from its geometry, and random states of any puzzle."""

import numpy as np

from pipelines.cayley.competition import Competition
from pipelines.cayley.puzzle import Puzzle

X, Y, Z = np.eye(3, dtype=np.int64)
FACES = {"U": (Y, -Z), "D": (-Y, Z), "L": (-X, Y), "R": (X, Y), "B": (-Z, Y), "F": (Z, Y)}
"""Each face's outward normal, and the direction that is up for someone looking at it."""
SCRAMBLE_MOVES = 1000


def cube3() -> Puzzle:
    """Stickers are numbered as in DeepCubeA: face by face, columns from the left, each from the bottom up."""
    centres = [
        3 * normal + across * np.cross(up, normal) + height * up
        for normal, up in FACES.values()
        for across in (-2, 0, 2)
        for height in (-2, 0, 2)
    ]
    number = {tuple(centre): sticker for sticker, centre in enumerate(centres)}

    def turn(normal: np.ndarray, clockwise: int) -> list[int]:
        """For each place, the place that its sticker comes from."""
        sources = [
            normal * (normal @ centre) + clockwise * np.cross(normal, centre) if normal @ centre >= 2 else centre
            for centre in centres
        ]
        return [number[tuple(source)] for source in sources]

    generators = {
        sign + face: turn(normal, clockwise)
        for sign, clockwise in (("", 1), ("-", -1))
        for face, (normal, _) in FACES.items()
    }
    return Puzzle.from_generators([sticker // 9 for sticker in range(len(centres))], generators)


def scrambled(puzzle: Puzzle, count: int, rng: np.random.Generator) -> Competition:
    """Deep scrambles. A step may stand still, since walks of one length reach only one parity."""
    steps = np.vstack([puzzle.undo_moves, np.arange(len(puzzle.goal))])
    states = np.tile(puzzle.goal, (count, 1))
    for _ in range(SCRAMBLE_MOVES):
        states = np.take_along_axis(states, steps[rng.integers(len(steps), size=count)], axis=1)
    return Competition(puzzle, dict(enumerate(states)))
