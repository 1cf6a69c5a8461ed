"""Every incremental update, and the verifier, against definitions written out as plainly as possible."""

from itertools import combinations, permutations, product

import numpy as np
import pytest

from pipelines.grid.board import EMPTY, UNIT, new_board, toggle
from pipelines.grid.compiling import compiled, shadow_pointer, sieve_pointer
from pipelines.grid.geometry import to_cells, to_points
from pipelines.grid.position import OPEN, PLACED, empty_position, list_actions, new_rules, no_sieve, play
from pipelines.grid.problem import load_problem, problem_names
from pipelines.grid.settings import SearchSettings
from pipelines.grid.symmetry import GROUPS, find_orbits, why_impossible


def on_a_line(*points):
    return all((b[0] - a[0]) * (c[1] - a[1]) == (b[1] - a[1]) * (c[0] - a[0]) for a, b, c in combinations(points, 3))


def isosceles(*points):
    def distance(a, b):
        return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2

    return any(distance(a, b) == distance(a, c) for a, b, c in permutations(points))


def on_a_circle(first, *rest):
    (a, b, c), (d, e, f), (g, h, i) = (
        (x - first[0], y - first[1], (x - first[0]) ** 2 + (y - first[1]) ** 2) for x, y in rest
    )
    return a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g) == 0 and not on_a_line(first, *rest)


FORBIDDEN = {
    "no-three-in-line": (3, on_a_line),
    "min-complete": (3, on_a_line),
    "min-dominating": (3, on_a_line),
    "no-four-in-line": (4, on_a_line),
    "no-isosceles": (3, isosceles),
    "no-four-on-circle": (4, on_a_circle),
}


def completed_sets(name, points, cell):
    size, forbidden = FORBIDDEN[name]
    return [rest for rest in combinations(set(points) - {cell}, size - 1) if forbidden(cell, *rest)]


def is_independent(name, points):
    size, forbidden = FORBIDDEN[name]
    return not any(forbidden(*subset) for subset in combinations(points, size))


def open_cells(name, points, n):
    return [
        cell for cell in product(range(n), range(n)) if cell not in points and not completed_sets(name, points, cell)
    ]


def test_every_problem_has_a_definition_here():
    assert sorted(FORBIDDEN) == sorted(problem_names())


@pytest.mark.parametrize("name", ["no-three-in-line", "no-four-in-line", "no-isosceles", "no-four-on-circle"])
@pytest.mark.parametrize("group", GROUPS)
def test_pressure_and_blame_follow_random_additions_and_removals(name, group):
    problem, rng = load_problem(name), np.random.default_rng(0)
    for n in (6, 7):
        orbits = find_orbits(n, n, group)
        board = new_board(problem.grid(n), orbits, slots=20)
        for _ in range(40):
            members = board.members[board.members != EMPTY]
            orbit = rng.choice(members) if board.size[0] > 9 else rng.integers(len(orbits.sizes) - 1)
            compiled(toggle)(board, shadow_pointer(problem.shadow), int(orbit))
        points = to_points(n, board.points[: board.size[0]])
        pressure, blame = np.zeros_like(board.pressure), np.zeros_like(board.blame)
        for cell in product(range(n), range(n)):
            (orbit,) = orbits.of[to_cells(n, [cell])]
            for rest in completed_sets(name, points, cell):
                pressure[orbit] += UNIT
                blame[board.slot_of[orbits.of[to_cells(n, rest)]], orbit] += UNIT
        assert (board.pressure == pressure).all()
        assert (board.blame == blame).all()


@pytest.mark.parametrize("name", FORBIDDEN)
@pytest.mark.parametrize("incremental", [True, False])
def test_random_games_keep_the_open_cells_and_batch_whole_orbits_only_if_legal(name, incremental):
    problem, rng, batches = load_problem(name), np.random.default_rng(1), set()
    geometry = shadow_pointer(problem.shadow), sieve_pointer(problem.sieve or no_sieve)
    for n, group in [(7, "C2"), (6, "mirror"), (7, "C4"), (6, "none")]:
        rules = new_rules(problem, n, group, SearchSettings(method="mcts", incremental=incremental))
        position, points = empty_position(n), set()
        while position.counts[OPEN]:
            cell = int(rng.choice(position.open[: position.counts[OPEN]]))
            orbit = set(to_points(n, rules.orbits.cells[rules.orbits.of[cell]]))
            whole = not orbit & points and (not problem.independent or is_independent(name, points | orbit))
            points |= orbit if whole else {divmod(cell, 2 * n)}
            batches.add(whole)
            assert compiled(play)(rules, *geometry, position, cell, True)
            assert sorted(to_points(n, position.points[: position.counts[PLACED]])) == sorted(points)
            assert list(to_points(n, position.open[: position.counts[OPEN]])) == open_cells(name, points, n)
    assert True in batches
    assert False in batches or not problem.independent


def test_circles_stay_exact_on_the_largest_grid():
    problem, rng = load_problem("no-four-on-circle"), np.random.default_rng(2)
    n = problem.largest_n
    corners = [(0, 0), (n - 1, 0), (n - 1, n - 1), (n - 2, n - 3), (1, n - 1), (74, 75)]
    points = corners + [tuple(point) for point in rng.integers(n, size=(4, 2)).tolist()]
    orbits = find_orbits(n, n, "none")
    board = new_board(problem.grid(n), orbits, slots=len(points))
    for orbit in orbits.of[to_cells(n, points)].tolist():
        compiled(toggle)(board, shadow_pointer(problem.shadow), orbit)
    x, y = np.mgrid[:n, :n]
    expected = np.zeros((n, n), int)
    for triple in combinations(points, 3):
        (a, b, c), (d, e, f), (g, h, i) = ((u - x, v - y, (u - x) ** 2 + (v - y) ** 2) for u, v in triple)
        determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
        expected += (determinant == 0) & (c * f * i != 0) & (not on_a_line(*triple))
    assert expected.sum() > 20
    assert (board.pressure[:-1] == UNIT * expected.ravel()).all()


@pytest.mark.parametrize("name", FORBIDDEN)
def test_the_verifier_agrees_with_the_definition_and_names_real_offenders(name):
    problem, rng, n, verdicts = load_problem(name), np.random.default_rng(3), 4, set()
    for _ in range(400):
        points = [divmod(cell, n) for cell in rng.choice(n * n, rng.integers(2, 11), replace=False).tolist()]
        valid = not problem.independent or is_independent(name, points)
        valid &= problem.goal == "max" or not open_cells(name, points, n)
        fault = problem.fault(points, n)
        assert (fault is None) == valid
        verdicts.add(valid)
        if fault and len(fault.points) == 1:
            assert fault.points[0] in open_cells(name, points, n)
        elif fault:
            assert set(fault.points) <= set(points)
            assert not is_independent(name, fault.points)
    assert verdicts == {True, False}


def test_canonical_pruning_keeps_one_action_of_each_class():
    def actions(points, group="none", **switches):
        rules = new_rules(load_problem("no-three-in-line"), 5, group, SearchSettings(method="mcts", **switches))
        position, found = empty_position(5), np.zeros(25, np.int32)
        geometry = shadow_pointer(load_problem("min-complete").shadow), sieve_pointer(no_sieve)
        for cell in to_cells(5, points).tolist():
            compiled(play)(rules, *geometry, position, cell, False)
        return to_points(5, found[: list_actions(rules, position, found)])

    assert actions([]) == ((0, 0), (0, 1), (0, 2), (1, 1), (1, 2), (2, 2))
    assert len(actions([(0, 0)])) == 14
    assert len(actions([(0, 1)])) == 24
    assert len(actions([], canonical=False)) == 25
    # Transposing would turn one mirror's batch into the other's.
    assert len(actions([], "mirror")) == 9


def test_symmetries_that_a_problem_cannot_have():
    impossible = {name: {g for g in GROUPS if why_impossible(load_problem(name), g)} for name in FORBIDDEN}
    assert impossible.pop("no-isosceles") == {"D4", "C4"}
    assert impossible.pop("no-four-on-circle") == {"D4", "C4", "mirrors", "diagonals"}
    assert not any(impossible.values())
