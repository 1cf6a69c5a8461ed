"""Q distillation: a new network learns a teacher's value of every child, so that one pass does the work of many."""

from collections.abc import Iterable
from typing import ClassVar

from pipelines.cayley.recipe import BaseRecipe, ParentRole, Targets
from pipelines.cayley.recipes.bellman import backed_up
from pipelines.cayley.recipes.walks import walk_targets
from pipelines.cayley.scorers import IntegerValue


class Recipe(BaseRecipe):
    parent_is: ClassVar[ParentRole] = "teacher"

    def batches(self) -> Iterable[Targets]:
        assert self.parent is not None
        teacher = IntegerValue(self.parent)
        for samples in self.walk_batches():
            targets = backed_up(self, teacher, samples.states)
            targets.policy = walk_targets(samples).policy
            yield targets
