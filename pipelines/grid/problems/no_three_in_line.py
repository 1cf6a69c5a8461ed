"""The most points with no three on a line."""

from pipelines.grid.collinearity import collinear
from pipelines.grid.lines import shadow_of_pairs, sieve_of_pairs
from pipelines.grid.problem import Known, Problem, known

PROBLEM = Problem(
    goal="max",
    fault=lambda points, n: collinear(points, 3),
    shadow=shadow_of_pairs,
    sieve=sieve_of_pairs,
    batch_symmetry="C4",
    bound=lambda n: Known(2 * n, "two points a row"),
    published=known("Flammenkamp's table", {n: 2 * n for n in [*range(2, 75), 76, 78]})
    | known("Zhang et al., arXiv:2606.26399", {119: 216})
    | known("rStation, unrefereed", {100: 184, 104: 188, 112: 204, 120: 216, 128: 232, 200: 360, 300: 528}),
)
