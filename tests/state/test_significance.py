import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.workspace import SITUATIONS, paired, verdicts
from state.significance import Estimate, judge

results = st.none() | st.integers(1, 40)


@pytest.mark.parametrize("situation", [name for name in SITUATIONS if name.startswith("equal") and "1,000" not in name])
def test_equal_methods_are_rarely_called_better(situation):
    assert verdicts(situation, 1000)["better"] <= 50


def test_one_move_in_a_hundred_states_is_found():
    assert verdicts("one move shorter, 100 states", 500)["better"] >= 490


def test_the_interval_is_students():
    # Student's own sleep data, for which R's t.test gives 0.7001 to 2.4599.
    estimate = Estimate.of([1.2, 2.4, 1.3, 1.3, 0.0, 1.0, 1.8, 0.8, 4.6, 1.4], 0.05)
    assert (estimate.mean, estimate.low, estimate.high) == pytest.approx((1.58, 0.7001, 2.4599), abs=1e-4)


def test_the_smallest_detectable_effect_is_found_four_times_in_five():
    rng = np.random.default_rng(1)
    effect = np.mean([judge(paired(rng, 50)).estimate.detectable for _ in range(100)])
    found = np.mean([judge(paired(rng, 50, -effect)).verdict == "better" for _ in range(1000)])
    assert found == pytest.approx(0.8, abs=0.05)


def test_no_difference_needs_a_narrow_interval():
    rng = np.random.default_rng(2)
    assert judge(paired(rng, 18)).verdict == "inconclusive"
    assert judge(paired(rng, 3000)).verdict == "no difference"


def test_giving_up_on_hard_states_is_no_gain():
    ahead = [(22, 21), (22, 22), (23, 22)] * 10
    assert judge(ahead).verdict == "better"
    assert judge([*ahead, *[(30, None)] * 3]).verdict == "inconclusive"
    assert judge([*ahead, *[(30, None)] * 20]).verdict == "inconclusive"
    assert judge([(22, 22)] * 30 + [(30, None)] * 20).verdict == "worse"


def test_a_large_gain_survives_one_failure():
    assert judge([(30, 22), (31, 24)] * 50 + [(30, None)]).verdict == "better"


def test_two_results_prove_nothing():
    assert judge([(30, 20), (30, 20)]).verdict == "inconclusive"


@given(st.lists(st.tuples(results, results), min_size=1, max_size=40), st.sampled_from(["min", "max"]))
def test_swapping_the_sides_mirrors_the_verdict(pairs, goal):
    forward, backward = judge(pairs, goal=goal), judge([pair[::-1] for pair in pairs], goal=goal)
    assert (forward.verdict == "better") == (backward.verdict == "worse")
