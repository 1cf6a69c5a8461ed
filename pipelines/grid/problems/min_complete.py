"""The fewest points with no three on a line, to which no point can be added."""

from pipelines.grid.collinearity import collinear, undominated
from pipelines.grid.lines import shadow_of_pairs, sieve_of_pairs
from pipelines.grid.problem import Problem, known

OPTIMA = known("OEIS A277433", dict(enumerate([4, 4, 4, 6, 6, 8, 8, 8, 8, 10, 10], start=2)))

PROBLEM = Problem(
    goal="min",
    fault=lambda points, n: collinear(points, 3) or undominated(points, n),
    shadow=shadow_of_pairs,
    sieve=sieve_of_pairs,
    batch_symmetry="D4",
    bound=OPTIMA.get,
    published=OPTIMA | known("Zhang et al., arXiv:2606.26399", {96: 92}),
)
