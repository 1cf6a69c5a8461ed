"""How a beam weighs what a network says."""

from typing import NamedTuple


class Mixture(NamedTuple):
    """A child's score is `memory * score(parent) + q_weight * Q(move) - policy_weight * log p(move)`."""

    memory: float = 0.7
    q_weight: float = 0.5
    policy_weight: float = 1.0


DISTANCE_ALONE = Mixture(memory=0.0, q_weight=1.0, policy_weight=0.0)


def default_mixture(walk_length: int) -> Mixture:
    """Long walks make Q noisy, and call for a long memory."""
    return Mixture(round(max(1 - 8 / walk_length, 0.4), 2), round(min((23 / walk_length) ** 2.5, 1.3), 4), 1.0)
