import dataclasses
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from pipelines.errors import RefusedError
from pipelines.grid import problems
from pipelines.grid.ablation import ablate, tabulate
from pipelines.grid.configuration import Configuration
from pipelines.grid.problem import load_problem, problem_names
from pipelines.grid.problems import no_three_in_line
from pipelines.grid.request import Journal
from pipelines.grid.search import search
from pipelines.grid.settings import VARIANTS, AblationSettings, SearchSettings
from pipelines.grid.tree_search import Game

ROOT = Path(__file__).parents[3]
PATIENT = SearchSettings(budget=60, threads=2)
OPTIMA = {
    "no-three-in-line": {n: 2 * n for n in range(2, 17)},
    "min-complete": dict(enumerate([4, 4, 4, 6, 6, 8, 8, 8, 8, 10, 10], start=2)),
    "min-dominating": dict(enumerate([4, 4, 4, 6, 6, 7], start=2)),
    "no-four-in-line": {2: 4, 3: 9, 4: 12, 5: 15, 9: 27, 30: 90, 41: 123},
    "no-isosceles": dict(enumerate([2, 4, 6, 7, 9, 10, 13, 16, 18], start=2)),
    "no-four-on-circle": dict(enumerate([3, 5, 7, 9, 11, 14, 15, 18], start=2)),
}


def local(name, n, start=None, **settings):
    return search(name, n, dataclasses.replace(PATIENT, **settings), start)


def tree(name, n, **settings):
    return search(name, n, SearchSettings(method="mcts", threads=1, **settings)).configuration


@pytest.mark.parametrize("name", OPTIMA)
def test_local_search_reaches_the_known_values_for_small_n(name):
    merit = load_problem(name).merit
    for n, size in OPTIMA[name].items():
        found = local(name, n, target=size).configuration
        assert found.fault() is None
        assert merit(found.size) >= merit(size)
        assert found.standing()["optimal"] == (name != "no-four-on-circle")


@pytest.mark.parametrize("name", OPTIMA)
def test_tree_search_reaches_the_known_values_for_small_n(name):
    merit = load_problem(name).merit
    for n in (2, 4, 5):
        assert merit(tree(name, n, iterations=100).size) >= merit(OPTIMA[name][n])


def test_local_search_passes_the_paper_on_a_large_grid():
    assert local("no-three-in-line", 70, target=128).configuration.size >= 128
    assert local("min-dominating", 96, target=76).configuration.size <= 76


def test_a_chosen_symmetry_holds_unless_the_finish_breaks_it():
    points = set(local("no-three-in-line", 21, symmetry="C4", finish=False, target=40).configuration.points)
    assert len(points) == 40
    assert {(y, 20 - x) for x, y in points} == points
    # 39 is no multiple of 4, nor one more than a multiple.
    finished = local("no-four-in-line", 13, symmetry="C4")
    assert (finished.configuration.size, finished.symmetry) == (39, "C4, then none")


def test_a_seed_repeats_its_result():
    first, again, other = (local("no-three-in-line", 30, target=56, seed=seed).configuration for seed in (1, 1, 2))
    assert first == again != other
    assert tree("no-isosceles", 8, seed=1) == tree("no-isosceles", 8, seed=1) != tree("no-isosceles", 8, seed=2)


def test_a_smaller_start_is_centred_and_never_lost():
    start = local("no-three-in-line", 12).configuration
    kept = local("no-three-in-line", 16, start, target=24).configuration
    assert sorted(kept.points) == [(x + 2, y + 2) for x, y in start.points]
    assert local("no-three-in-line", 13, start).configuration.size == 26
    cover = local("min-complete", 8).configuration
    assert local("min-complete", 11, cover).configuration.size == 10


def test_only_improvements_are_reported():
    class Sizes(Journal, list):
        def improved(self, found):
            self.append(found.configuration.size)

    sizes = Sizes()
    search("min-complete", 40, dataclasses.replace(PATIENT, target=40), journal=sizes)
    assert sizes == sorted(set(sizes), reverse=True)
    assert sizes[-1] <= 40


def test_a_wrong_kernel_is_caught_by_the_verifier(monkeypatch):
    wrong = dataclasses.replace(no_three_in_line.PROBLEM, shadow=load_problem("no-isosceles").shadow)
    monkeypatch.setattr(
        no_three_in_line, "PROBLEM", dataclasses.replace(wrong, table=load_problem("no-isosceles").table)
    )
    with pytest.raises(RefusedError, match="disagree with its definition"):
        local("no-three-in-line", 20)


def test_the_tree_search_optimises_each_way_with_one_compiled_kernel():
    switches = {"symmetry": "none", "anytime": False}
    assert tree("min-complete", 9, **switches).size <= 11
    assert tree("no-three-in-line", 9, **switches).size >= 16


def test_a_full_tree_still_plays_the_game_out():
    game = Game(load_problem("no-three-in-line"), 8, SearchSettings(method="mcts"), 0, np.empty(0, np.int32), 20)
    while not game.over:
        game.think()
    assert len(game.result()) >= 14


def test_the_ablation_shows_the_gain_from_feasible_actions():
    outcomes = list(ablate("no-three-in-line", 10, AblationSettings(seeds=3)))
    sizes = {row["variant"]: row["size"] for row in tabulate(outcomes)}
    assert tuple(sizes) == VARIANTS
    assert sizes["baseline"] + 1 < sizes["feasible"] <= sizes["reuse"]
    by_game = {(outcome.variant, outcome.seed): outcome.size for outcome in outcomes}
    for seed in range(3):
        assert by_game["feasible", seed] == by_game["incremental", seed]
        assert by_game["anytime", seed] >= by_game["batch", seed]


@pytest.mark.parametrize("name", problem_names())
def test_every_variant_ends_in_a_valid_set(name):
    assert len(list(ablate(name, 5, AblationSettings(seeds=1, iterations=2)))) == len(VARIANTS)


def python(code, *paths):
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, *paths])), "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, check=True, capture_output=True, text=True
    ).stdout


def test_a_second_process_compiles_nothing():
    searches = (
        "[search(p, 5, SearchSettings(method=m)) for p in ('min-complete', 'no-isosceles') for m in ('local', 'mcts')]"
    )
    eval(searches)
    code = f"""
from numba.core.event import install_recorder
from pipelines.grid.search import SearchSettings, search
with install_recorder("numba:compile") as compiles:
    {searches}
print(len(compiles.buffer))"""
    assert python(code) == "0\n"


def test_editing_a_helper_in_another_file_recompiles(tmp_path):
    (tmp_path / "outer.py").write_text("from inner import helper\ndef kernel(): return helper()")
    for value in (1, 2):
        (tmp_path / "inner.py").write_text(f"def helper(): return {value}")
        code = "import outer; from pipelines.grid.compiling import compiled; print(compiled(outer.kernel)())"
        assert python(code, tmp_path) == f"{value}\n"


def test_the_kept_configurations_are_valid():
    files = list((ROOT / "docs" / "grid").glob("*.json"))
    assert files
    assert not any(Configuration.read(file).fault() for file in files)


def test_the_seventh_problem_of_the_docs_needs_nothing_else(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "grid.md").read_text(encoding="utf-8")
    (tmp_path / "no_midpoint.py").write_text(page.split("`no_midpoint.py`:\n\n```python")[1].split("```")[0])
    monkeypatch.setattr(problems, "__path__", [*problems.__path__, str(tmp_path)])
    # The square of {0, 1, 3, 4} has no midpoint.
    assert local("no-midpoint", 5, target=16).configuration.size == 16
    assert tree("no-midpoint", 5, symmetry="D4").size == 16
