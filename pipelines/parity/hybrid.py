"""The bandit picks candidate subsets; Q-learning then learns to query among their inputs alone."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from pipelines.parity.bandit import Bandit
from pipelines.parity.q_learning import q_learning
from pipelines.parity.search import Guess, Task
from pipelines.parity.settings import ParitySettings


def hybrid(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    bandit = Bandit(task, settings, rng)
    for guess in bandit.run(stop=True):
        yield guess._replace(converged=0)
    pulls = guess.episodes
    if settings.episodes:
        if settings.episodes == pulls:
            return
        settings = dataclasses.replace(settings, episodes=settings.episodes - pulls)
    candidates = min(settings.candidates, pulls)
    arms = np.argpartition(bandit.means, -candidates)[-candidates:]
    columns = np.unique([guess.subset, *map(bandit.subset, arms)])
    narrowed = task._replace(samples=task.samples._replace(inputs=task.samples.inputs[columns]))
    for guess in q_learning(narrowed, settings, rng):
        converged = guess.converged and pulls + guess.converged
        yield guess._replace(
            subset=columns[guess.subset], episodes=pulls + guess.episodes, converged=converged, predict=None
        )
