"""What a caller of a search hands in and gets back. Nothing here imports Numba."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.errors import InputError
from pipelines.grid.configuration import Configuration
from pipelines.grid.geometry import Point
from pipelines.grid.problem import Problem, load_problem
from pipelines.grid.symmetry import why_impossible

Points = Sequence[Point]


@dataclass(frozen=True)
class Found:
    configuration: Configuration
    symmetry: str
    seconds: float
    """When it was found."""


class Journal:
    """Forgets everything. A run overrides these methods to store what it needs to resume."""

    def improved(self, found: Found) -> None:
        """A verified configuration, better than all before it."""

    def played(self, games: list[Points]) -> None:
        """The points that each game of the tree search has played so far."""


FORGETFUL = Journal()


def check_request(name: str, n: int, symmetry: str = "auto", start: Configuration | None = None) -> Problem:
    problem = load_problem(name)
    if not 2 <= n <= problem.largest_n:
        raise InputError(f"n is {n}; {name} can be searched for n from 2 to {problem.largest_n}")
    if symmetry != "auto" and (reason := why_impossible(problem, symmetry)):
        raise InputError(f"{name} cannot have the symmetry {symmetry}: {reason}")
    if start and (start.problem != name or start.n > n):
        raise InputError(f"the start is for {start.problem} at n={start.n}; it must be for {name} at n={n} or below")
    if start and (fault := start.fault()):
        raise InputError(f"the start is not valid: {fault}")
    return problem
