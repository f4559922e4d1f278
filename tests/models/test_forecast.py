from dataclasses import replace

import numpy as np
import pytest

from catlab.models import ModelError
from catlab.models.closed_loop import Branches, compare_rules, should_withdraw, simulate_branches
from catlab.models.forecast import final_accuracy, final_items, forecast, forecast_at_withdrawal
from catlab.models.inference import fit
from catlab.models.simulation import draw_parameters
from catlab.models.trials import NONE
from tests.support.forecasts import auc, forecasts_and_outcomes
from tests.support.lists import fribble_plans
from tests.support.misfits import of_model
from tests.support.sequences import person


@pytest.fixture(scope="module")
def plan():
    return fribble_plans()[0]


def test_practice_helps_the_aligned_and_hurts_the_misaligned(plan):
    by_body = (plan.inputs[:48, 0] > 0).astype(int)
    aligned = forecast(plan.answered(np.append(by_body[:16], plan.category[16:48])))
    misaligned = forecast_at_withdrawal(person("prototype", plan, seed=0, preset="slow"))
    assert aligned.ends_aligned > 0.9
    assert misaligned.ends_aligned < 0.2
    assert aligned.helps > aligned.hurts
    assert misaligned.hurts > misaligned.helps
    assert misaligned.change_low < misaligned.change < 0 < aligned.change < aligned.change_high


def test_the_forecast_uses_nothing_from_later(plan):
    whole = person("delta", plan, seed=0)
    still_supervised = fribble_plans(feedback_blocks=10)[0].answered(whole.response[:48])
    assert forecast_at_withdrawal(whole) == forecast(still_supervised)
    assert forecast_at_withdrawal(whole.until(47)) is None
    assert forecast(whole) is None


def test_it_beats_block_3_accuracy_and_is_calibrated():
    chance, block_3, aligned = forecasts_and_outcomes(
        of_model("prototype-soft"), fribble_plans(), 100, seed=0
    )
    assert auc(chance, aligned) > auc(block_3, aligned)
    assert chance.mean() == pytest.approx(aligned.mean(), abs=0.08)
    assert aligned[chance > 0.8].mean() > 0.8
    assert aligned[chance < 0.2].mean() < 0.2


def test_models_are_weighed_by_the_square_root_of_their_evidence(plan):
    trials = person("delta", plan, seed=8).until(48)
    models = ("prototype", "guess")
    roots = np.exp([fit(name, trials).log_evidence / 2 for name in models])
    alone = [forecast(trials, (name,)).accuracy for name in models]
    together = forecast(trials, models).accuracy
    assert together == pytest.approx(np.average(alone, weights=roots), abs=0.01)
    assert together != pytest.approx(np.average(alone, weights=roots**2), abs=0.02)


def test_which_items_decide(plan):
    assert np.array_equal(final_items(plan), plan.indicative & (plan.block > 6))
    longer = fribble_plans(feedback_blocks=13, blocks=13)[0]
    unaided = (longer.block > 3) & (longer.block <= 10)
    resumed = replace(longer, feedback=np.where(unaided, NONE, longer.feedback))
    assert set(resumed.block[final_items(resumed)]) == {7, 8, 9, 10}
    plain = replace(plan, indicative=np.zeros(160, dtype=bool))
    assert forecast(plain.answered(plan.category[:48])).items == "all"
    unlabelled = replace(plan, category=np.full(160, NONE))
    assert forecast(unlabelled.answered(plan.category[:48])) is None


def test_final_accuracy_counts_missing_as_wrong_and_allows_chosen_keys(plan):
    assert final_accuracy(plan.answered(np.where(plan.block == 10, NONE, plan.category))) == 0.75
    assert final_accuracy(plan.answered(plan.category[:100])) is None
    swapped = plan.without_feedback().answered(1 - plan.category)
    assert final_accuracy(swapped) == 1
    assert forecast(swapped.until(80)).ends_aligned > 0.9


@pytest.mark.parametrize(
    ("chance", "blocks_done", "withdraw"),
    [(1, 1, False), (0.91, 2, True), (0.9, 2, False), (0.5, 5, False), (0, 6, True)],
)
def test_the_closed_loop_rule(chance, blocks_done, withdraw):
    assert should_withdraw(chance, blocks_done, 0.9, min_blocks=2, max_blocks=6) is withdraw


def test_rules_are_compared_on_equal_feedback():
    branches = Branches(
        range(2, 4),
        forecast=np.array([[1, 1, 0, 0], [0, 0, 0, 0]]),
        accuracy=np.array([[0, 1, 1, 0], [0, 0, 0, 0]]),
        aligned=np.array([[1, 1, 0, 0], [1, 1, 1, 0]], dtype=bool),
    )
    loop, fixed, by_accuracy = compare_rules(branches, 0.9).values()
    assert loop.feedback_blocks == fixed.feedback_blocks == by_accuracy.feedback_blocks == 2.5
    assert (loop.early, loop.early_unaligned, loop.aligned) == (0.5, 0, 0.75)
    assert (by_accuracy.early_unaligned, by_accuracy.aligned) == (0.5, 0.5)


def test_the_closed_loop_withdraws_those_who_are_ready():
    plan = fribble_plans(feedback_blocks=10)[0]
    people = draw_parameters("prototype", plan.coding, 40, np.random.default_rng(0))
    outcomes = compare_rules(simulate_branches("prototype", plan, people, range(4, 7), 0), 0.95)
    assert outcomes["closed loop"].early > 0.2
    assert outcomes["closed loop"].early_unaligned <= 0.1
    assert outcomes["fixed schedule"].early_unaligned > 0.2
    with pytest.raises(ModelError, match="blocks 1 to 9"):
        simulate_branches("prototype", plan, people, range(3, 11), 0)
