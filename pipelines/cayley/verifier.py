"""Replaying a path as a submission spells it. This shares no code with any search."""

from pipelines.cayley.competition import Competition


def path_length(path: str) -> int:
    return path.count(".") + 1 if path else 0


class Verifier:
    def __init__(self, competition: Competition) -> None:
        self.states = competition.states
        self.goal = competition.puzzle.goal
        self.generators = dict(zip(competition.puzzle.names, competition.puzzle.moves, strict=True))

    def why_invalid(self, state_id: int, path: str) -> str | None:
        """None when the path takes that state of the test set to the goal."""
        if state_id not in self.states:
            return "the test set has no such id"
        state, generators = self.states[state_id], self.generators
        for name in path.split(".") if path else []:
            if name not in generators:
                return f"unknown move {name[:40]!r}"
            state = state[generators[name]]
        if wrong := int((state != self.goal).sum()):
            return f"the {'path' if path else 'empty path'} leaves {wrong} of {len(state)} stickers wrong"
        return None
