"""The fewest points such that every other cell is on a line through two of them."""

from pipelines.grid.collinearity import undominated
from pipelines.grid.lines import shadow_of_pairs, sieve_of_pairs
from pipelines.grid.problem import Problem, known

OPTIMA = known("exhaustive search", dict(enumerate([4, 4, 4, 6, 6, 7], start=2)))
CONSTRUCTION = known("2⌈n/2⌉, Aichholzer et al., arXiv:2203.13170", {n: n + n % 2 for n in range(8, 301)})

PROBLEM = Problem(
    goal="min",
    fault=undominated,
    shadow=shadow_of_pairs,
    sieve=sieve_of_pairs,
    independent=False,
    batch_symmetry="mirrors",
    bound=OPTIMA.get,
    # A complete set dominates too.
    published=CONSTRUCTION | OPTIMA | known("a complete set, Zhang et al., arXiv:2606.26399", {96: 92}),
)
