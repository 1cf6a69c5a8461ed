"""A one-hidden-layer ReLU network on all the inputs, trained by SGD on the hinge loss (Barak et al. 2022).

Its subset is the k inputs with the largest weights. The network memorises its samples long before it generalises, so it
has converged only once that subset fits and the network computes its parity on new, unlabelled inputs.
"""

from collections.abc import Iterator

import numpy as np

from pipelines.parity.q_learning import CONVERGED_SHARE
from pipelines.parity.samples import Samples, count_errors, ones, pack
from pipelines.parity.search import Guess, Task
from pipelines.parity.settings import ParitySettings

BATCH = 32
LEARNING_RATE = 0.1
WEIGHT_DECAY = 0.01
EPOCHS = 2000
PROBES = 256


def sgd(task: Task, settings: ParitySettings, rng: np.random.Generator) -> Iterator[Guess]:
    """By hand in NumPy: a step takes less time than torch needs to dispatch it."""
    samples, n, hidden = task.samples, task.samples.n, settings.hidden
    inputs, labels = _with_bias(samples), 1 - 2 * samples.unpack(samples.labels).astype(np.float32)
    first = rng.standard_normal((n + 1, hidden), np.float32) * (2 / n) ** 0.5
    second = rng.standard_normal(hidden, np.float32) * (2 / hidden) ** 0.5

    def predict(on: Samples) -> np.ndarray:
        return pack(np.maximum(_with_bias(on) @ first, 0) @ second < 0)

    probes = Samples.of(rng.random((PROBES, n)) < 0.5, np.zeros(PROBES, bool))
    for epoch in range(1, (settings.episodes or EPOCHS) + 1):
        order = rng.permutation(samples.size)
        for start in range(0, samples.size, BATCH):
            x, y = inputs[order[start : start + BATCH]], labels[order[start : start + BATCH]]
            units = np.maximum(x @ first, 0)
            margins = y * (units @ second)
            push = y * (margins < 1) * (LEARNING_RATE / BATCH)
            first *= 1 - LEARNING_RATE * WEIGHT_DECAY
            first += (x.T * push) @ (units > 0).astype(np.float32) * second
            second *= 1 - LEARNING_RATE * WEIGHT_DECAY
            second += push @ units
        subset = np.argsort(-np.abs(first[:n]) @ np.abs(second))[: task.k].copy()
        fits = count_errors(samples, subset) <= task.most_errors
        converged = fits and bool(ones(predict(probes) ^ probes.parity(subset)) <= (1 - CONVERGED_SHARE) * PROBES)
        yield Guess(subset, epoch, epoch * converged, (n, hidden), n, predict)
        if converged:
            return


def _with_bias(samples: Samples) -> np.ndarray:
    """±1 [samples, n + 1]."""
    signs = np.ones((samples.size, samples.n + 1), np.float32)
    signs[:, :-1] -= 2 * samples.unpack(samples.inputs).T
    return signs
