"""The classic heuristic: one distance a state, fitted to the depth of a random walk. Searching scores every child."""

from collections.abc import Iterable

from pipelines.cayley.recipe import BaseRecipe, Targets


class Recipe(BaseRecipe):
    @property
    def scoring(self) -> str:
        return "value"

    def batches(self) -> Iterable[Targets]:
        return (Targets(samples.states, value=samples.depths) for samples in self.walk_batches())
