import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipelines.cayley.competition import Competition, read_competition
from pipelines.cayley.puzzle import Puzzle
from pipelines.cayley.submission import check_submission, format_submission
from pipelines.tables import TextFile

NAMES = ["a", "A", "-a", "(0,1)", 'say "x"', "1", "a b;c"]


@given(st.lists(st.permutations(range(6)), min_size=7, max_size=7), st.lists(st.integers(0, 6)), st.integers(0, 6))
def test_a_written_path_is_valid_exactly_when_it_reaches_the_goal(generators, path, extra):
    goal = [0, 0, 1, 2, 3, 3]
    puzzle = Puzzle.from_generators(goal, dict(zip(NAMES, generators, strict=True)))
    state = goal
    for move in reversed(path):
        state = [state[generators[move].index(place)] for place in range(6)]
    competition = Competition(puzzle, {0: np.array(state), 1: np.array(state)})
    paths = {0: puzzle.spell(path), 1: puzzle.spell([*path, extra])}
    verdict = check_submission(competition, TextFile("s.csv", format_submission(paths)))
    harmless = [goal[place] for place in generators[extra]] == goal
    assert verdict.paths == (paths if harmless else {0: paths[0]})
    assert verdict.accepted == harmless
    assert verdict.total == len(path) + harmless * (len(path) + 1)


@pytest.mark.parametrize(
    ("puzzle", "file", "total"),
    [("cube3", "optimal.csv", 20_637), ("ihes", "best_known.csv", 21_968), ("megaminx", "best_known.csv", 69_630)],
)
def test_published_totals(shared_data, puzzle, file, total):
    verdict = check_submission(read_competition(shared_data / puzzle), TextFile.read(shared_data / puzzle / file))
    assert (verdict.accepted, verdict.total) == (True, total)
