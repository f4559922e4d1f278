"""Published orderings: Fig. 3 of Bröker, Love & Dayan (2022), and Shepard's six problems."""

import numpy as np
import pytest

from catlab.models.curves import predicted_curves
from tests.support.lists import fribble_plans, shepard_errors


@pytest.fixture(scope="module", params=["delta", "prototype"])
def panels(request):
    plans = [plan for seed in range(3) for plan in fribble_plans(feedback_blocks=10, seed=seed)]
    return predicted_curves(request.param, plans, 100, np.random.default_rng(0))


def end(curve):
    return curve[-2:].mean()


def test_unindicative_items_are_learned_in_every_panel(panels):
    assert len(panels) == 5
    for _, unindicative in panels.values():
        assert end(unindicative) > max(0.8, unindicative[0] + 0.1)


def test_a_without_feedback_indicative_items_start_below_chance_and_worsen(panels):
    indicative = panels["unsupervised"].indicative
    assert end(indicative) + 0.1 < indicative[0] < 0.5


def test_b_fast_learners_approach_perfection(panels):
    indicative = panels["supervised, fast"].indicative
    assert 0.6 < indicative[2] < indicative[4] < end(indicative)
    assert end(indicative) > 0.9
    assert np.diff(indicative).min() > -0.04


def test_c_slow_learners_follow_a_u(panels):
    indicative = panels["supervised, slow"].indicative
    assert indicative[2:5].mean() < min(0.45, indicative[0] - 0.05)
    assert 0.7 < end(indicative) < end(panels["supervised, fast"].indicative)


def test_d_fast_learners_improve_unaided_as_much_as_with_feedback(panels):
    indicative = panels["semi-supervised, fast"].indicative
    assert end(indicative) > indicative[3] + 0.03 > indicative[2]
    assert end(indicative) == pytest.approx(end(panels["supervised, fast"].indicative), abs=0.04)


def test_e_slow_learners_worsen_unaided_toward_the_unsupervised(panels):
    indicative = panels["semi-supervised, slow"].indicative
    assert end(indicative) < indicative[2] - 0.08
    assert end(indicative) == pytest.approx(end(panels["unsupervised"].indicative), abs=0.06)


@pytest.mark.parametrize("model", ["alcove", "sustain"])
def test_the_six_problems_are_ordered_as_people_find_them(model):
    one, two, *middle, six = shepard_errors(model, 40, np.random.default_rng(0)).mean(axis=1)
    assert one < two < min(middle)
    assert max(middle) < six
