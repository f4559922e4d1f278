from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from catlab.app.papers.broker.permutation import sign_flip_test

ALTERNATIVES = ["greater", "less", "two-sided"]


def enumerated(values, alternative):
    """In exact arithmetic, over every pattern of signs."""
    sums = [sum(signed) for signed in product(*((value, -value) for value in values))]
    less = Fraction(sum(each <= sum(values) for each in sums), len(sums))
    greater = Fraction(sum(each >= sum(values) for each in sums), len(sums))
    return {"less": less, "greater": greater, "two-sided": min(1, 2 * min(less, greater))}[
        alternative
    ]


@given(
    st.lists(st.fractions(-1, 1, max_denominator=10), min_size=1, max_size=8),
    st.sampled_from(ALTERNATIVES),
)
def test_agrees_with_enumeration(values, alternative):
    result = sign_flip_test([float(value) for value in values], alternative)
    assert result.exact
    assert result.p == pytest.approx(float(enumerated(values, alternative)), rel=1e-12)


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("denominator", [6, 10, None])
def test_agrees_with_scipy(alternative, denominator):
    rng = np.random.default_rng(3)
    values = rng.binomial(denominator, 0.6, 11) / denominator if denominator else rng.random(11)
    expected = stats.permutation_test(
        (values - 0.5,), np.mean, permutation_type="samples", alternative=alternative
    )
    result = sign_flip_test(values - 0.5, alternative)
    assert result.exact
    assert result.p == pytest.approx(expected.pvalue, rel=1e-12)


def test_sums_that_differ_only_by_rounding_are_ties():
    assert sign_flip_test([0.6 - 0.5, 0.7 - 0.5, 0.2 - 0.5], "greater").p == pytest.approx(5 / 8)


@pytest.mark.parametrize("up", [2500, 2560, 2900])
def test_is_exact_for_five_thousand_people_far_into_the_tail(up):
    values = np.repeat([1 / 6, -1 / 6], [up, 5000 - up])
    result = sign_flip_test(values, "greater")
    assert result.exact
    assert result.p == pytest.approx(stats.binom.sf(up - 1, 5000, 0.5), rel=1e-9, abs=0)


def test_sampling_is_seeded_ignores_order_and_comes_close_to_the_exact_answer():
    rng = np.random.default_rng(0)
    values = rng.binomial(10, 0.52, 60) / 10 - 0.5
    jittered = values + rng.normal(0, 1e-7, 60)
    sampled = sign_flip_test(jittered, "greater")
    assert not sampled.exact
    assert sampled == sign_flip_test(jittered[::-1], "greater")
    bounds = [sign_flip_test(values, "greater").p, 1 - sign_flip_test(values, "less").p]
    assert min(bounds) - 0.01 < sampled.p < max(bounds) + 0.01


def test_a_sampled_p_is_never_zero():
    assert sign_flip_test(np.sqrt(np.arange(2, 60)), "greater").p == 1 / 20_000
