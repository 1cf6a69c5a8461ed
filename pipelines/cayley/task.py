"""What a solver is asked, and how it answers."""

from typing import NamedTuple

import numpy as np

from pipelines.cayley.puzzle import Moves
from pipelines.cayley.settings import DEFAULT_WIDTH


class Task(NamedTuple):
    """A sticker state to solve. With `max_length` or `once` there is no rescue, no widening and no fallback."""

    id: int
    state: np.ndarray
    width: int = DEFAULT_WIDTH
    max_length: int | None = None
    once: bool = False

    @property
    def insists(self) -> bool:
        return self.max_length is None and not self.once


class Result(NamedTuple):
    """`moves` is None if nothing was found. `seconds` is this search's share of the machine's time."""

    task: Task
    moves: Moves | None
    seconds: float
    expanded: int
    classical: bool = False


class OutOfTimeError(Exception):
    pass


class StoppedError(OutOfTimeError):
    """Unlike a search that has used up its time, this one may be wanted again."""
