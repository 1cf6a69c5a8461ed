"""A scorer that every back end computes to the last bit, and the plainest beam search to check them against."""

import numpy as np

from pipelines.cayley.ball import state_hashes
from pipelines.cayley.builtin import scrambled
from pipelines.cayley.features import derive_features
from pipelines.cayley.integer_network import IntegerScorer
from pipelines.cayley.mixture import Mixture
from pipelines.cayley.model import Model
from pipelines.cayley.wide.shape import BANNED_STEPS

HIDDEN = 8


def whole_number_model(pieces, largest=255):
    """Its sums stay under 2^24, so float32 adds them exactly, in any order."""
    rng, features, outputs = np.random.default_rng(0), derive_features(pieces, pairs=False), 2 * len(pieces.step) + 1
    arrays = {
        "embedding": rng.integers(-largest, largest + 1, (features.row_count, HIDDEN)),
        "layers": rng.integers(-1, 2, (1, HIDDEN, HIDDEN)),
        "biases": np.full((2, HIDDEN), 2 * largest),
        "head": rng.integers(-63, 64, (outputs, HIDDEN)),
        "head_bias": np.zeros(outputs),
        "ranges": np.ones((2, HIDDEN)),
    }
    floats = {name: array.astype(np.float32) for name, array in arrays.items()}
    return Model(pieces.puzzle.fingerprint, features, **floats, mixture=Mixture(0.5, 1.0, 0.0))


class ExactScorer(IntegerScorer):
    def costs(self, states, out):
        model = self.model
        hidden = np.maximum(model.embedding[model.features.rows(states)].sum(axis=1) + model.biases[0], 0)
        hidden += np.maximum(hidden @ model.layers[0].T + model.biases[1], 0)
        out[:] = hidden @ model.head[: out.shape[1]].T


def roots_of(pieces, count):
    states = scrambled(pieces.puzzle, count, np.random.default_rng(1)).states
    return np.array([pieces.encode(state) for state in states.values()])


def plain_beams(pieces, scorer, roots, width):
    """Yields each step's beam, as a score for each hash."""
    states, scores, recent = roots, np.zeros(len(roots), np.float32), [set(state_hashes(roots, pieces.keys).tolist())]
    while True:
        costs = np.empty((len(states), len(pieces.step)), np.float32)
        scorer.costs(states, costs)
        child_scores = (np.float32(scorer.memory) * scores[:, None] + costs).ravel()
        children = np.ascontiguousarray(pieces.step[:, states].swapaxes(0, 1).reshape(-1, pieces.count))
        hashes, banned, kept = state_hashes(children, pieces.keys).tolist(), set().union(*recent[-BANNED_STEPS:]), {}
        for child in np.argsort(child_scores):
            if hashes[child] not in banned and len(kept) < width:
                kept.setdefault(hashes[child], child)
        states, scores = children[list(kept.values())], child_scores[list(kept.values())]
        recent.append(set(kept))
        yield dict(zip(kept, scores.tolist(), strict=True))


def check_steps(backend, pieces, expected, states, steps):
    """Rebuilds each beam from its links alone, and compares. Returns the last."""
    for _, beam in zip(range(steps), expected, strict=False):
        step = backend.step()
        parents, moves = np.divmod(step.links, len(pieces.step))
        states = pieces.step[moves[:, None], states[parents]]
        hashes = state_hashes(states, pieces.keys).tolist()
        assert sorted(hashes) == sorted(beam)
        assert step.best_score == beam[hashes[step.best]] == min(beam.values())
    return states
