from dataclasses import replace
from math import inf

import numpy as np
import pytest

from catlab.app.design import load_study
from catlab.app.fitting.schedules import courses_of
from catlab.app.papers.canini import reproduction as canini
from catlab.app.papers.roark import reproduction as roark
from catlab.models import ModelError
from catlab.models.engine.run import log_likelihood
from catlab.models.group.selection import compare_models
from catlab.models.hdp.overlapping import generate_world
from catlab.models.inference import fit, fit_all
from catlab.models.learners.autoencoder import Autoencoder
from catlab.models.learners.hdp import TYPICAL
from catlab.models.prior_experience import diagnose
from catlab.models.prior_experience.pretraining import PRETRAININGS, pretrain
from catlab.models.registry import get_model
from catlab.models.simulation import draw_parameters, simulate
from catlab.models.trials import NONE, Trials
from tests.support.lists import fribble_plans
from tests.support.sequences import one_point, person, probabilities, random_trials

OURS = ("hdp", "hdp-unshared", "autoencoder")
SHARP = one_point(TYPICAL._asdict() | {"beta": 1, "lapse": 0})


@pytest.mark.parametrize("name", OURS)
@pytest.mark.parametrize(("categories", "scales", "feedback"), [(4, 5, 0.6), (3, 0, 0)])
def test_simulating_and_scoring_agree(name, categories, scales, feedback):
    trials = random_trials(0, categories=categories, scales=scales, feedback=feedback)
    rng = np.random.default_rng(0)
    parameters = draw_parameters(name, trials.coding, 3, rng)
    run = simulate(name, trials, parameters, rng)
    answered = np.flatnonzero(trials.response != NONE)
    expected = np.log(run.probability[answered, run.response[answered, 2], 2]).sum()
    scored = log_likelihood(get_model(name), trials.answered(run.response[:, 2]), parameters)
    assert scored[2] == pytest.approx(expected, abs=1e-3)
    assert np.ptp(run.probability) > 0.01


@pytest.mark.parametrize("name", OURS)
def test_without_feedback_the_keys_can_be_exchanged(name):
    trials = random_trials(1, trials=12, categories=3, feedback=0, missing=0)
    parameters = draw_parameters(name, trials.coding, 3, np.random.default_rng(0))
    relabelled = probabilities(name, trials.answered((trials.response + 1) % 3), parameters)
    original = probabilities(name, trials, parameters)
    assert relabelled == pytest.approx(np.roll(original, 1, axis=1), abs=1e-4)


@pytest.mark.parametrize("name", OURS)
def test_a_prediction_knows_nothing_of_later_feedback(name):
    trials = random_trials(2, feedback=1, missing=0)
    changed = replace(trials, feedback=np.append(trials.feedback[:20], 1 - trials.feedback[20:]))
    parameters = draw_parameters(name, trials.coding, 3, np.random.default_rng(0))
    before, after = (probabilities(name, each, parameters) for each in (trials, changed))
    assert np.array_equal(before[:21], after[:21])
    assert not np.array_equal(before[21], after[21])


def test_unlabelled_items_carry_a_label_along_unless_they_timed_out():
    """The last item is nearer to A's one example, but unlabelled items draw B's cluster to it."""
    x = [-1, 1, *[-1, 0.4] * 10, -0.1]
    columns = {"feature_x": x, "feedback": ["A", "B"] + [None] * 21, "response": ["A"] * 23}
    trials = Trials.from_columns(columns)
    timed_out = trials.answered([0, 0, *[NONE] * 20, 0])
    parameters = SHARP | one_point({"alpha": 0.25, "smoothing": 1})
    frozen = probabilities("hdp-frozen", trials, parameters)[-1, 1, 0]
    assert frozen < 0.5 < probabilities("hdp", trials, parameters)[-1, 1, 0]
    assert probabilities("hdp", timed_out, parameters)[-1, 1, 0] == frozen


def test_only_with_sharing_does_an_earlier_round_matter():
    plan = courses_of(load_study("transfer"))[0].plan
    shuffled = np.random.default_rng(0).permutation(plan.feedback[:16])
    other = replace(plan, feedback=np.append(shuffled, plan.feedback[16:]))

    def change_in_round_two(name):
        rng = np.random.default_rng(0)
        values = {key: SHARP[key] for key in get_model(name).priors(plan.coding)}
        one, two = (simulate(name, each, values, rng).probability[16:32] for each in (plan, other))
        assert one[0] == pytest.approx(0.5)
        return np.abs(one - two).mean()

    assert change_in_round_two("hdp") > 4 * change_in_round_two("hdp-unshared")


def test_the_hdp_cannot_be_taught_by_responses():
    with pytest.raises(ModelError, match="infers missing labels itself"):
        get_model("hdp-response")


def test_they_join_the_comparison_on_the_main_experiment():
    assert {"hdp", "autoencoder"} <= set(load_study("semi-supervised").models.compare)
    plan = fribble_plans()[0]
    for truth, values in (("hdp", {"attention": 0.03}), ("autoencoder", {"pretraining": 1})):
        names = ["hdp", "autoencoder", "guess"]
        group = [fit_all(names, person(truth, plan, seed, "fast", **values)) for seed in range(4)]
        summed = {name: sum(fits[name].log_evidence for fits in group) for name in names}
        assert summed.pop(truth) > max(summed.values()) + 5
        assert all(fits[truth].reliable for fits in group)


def test_xor_is_easier_when_consistent_only_with_sharing():
    lists = canini.xor_lists(seed=0, count=20)

    def last_round(process):
        return [canini.xor_accuracy(process, lists[c], 0)[:, 2].mean() for c in canini.CONDITIONS]

    consistent, inconsistent = last_round(TYPICAL)
    assert consistent > inconsistent + 0.08
    consistent, inconsistent = last_round(TYPICAL._replace(gamma=inf))
    assert consistent == pytest.approx(inconsistent, abs=0.002)


def test_sharing_helps_with_overlapping_categories():
    rng = np.random.default_rng(0)
    led = canini.steps_led_by_sharing(canini.overlap_curves(generate_world(rng), rng, sequences=2))
    assert (led[["members", "ranking"]] >= 9).all(axis=None)
    assert led["gap"].iloc[0] >= 9


def test_two_scales_give_the_posters_network():
    assert pretrain(roark.PLANE.features, 0).weights.shape == (5, 20, 10)


@pytest.mark.parametrize("seed", range(4))
def test_opposite_pretrainings_favour_opposite_structures(seed):
    independent, *others = roark.accuracy_table(seed)
    assert independent.min() > 0.95
    for own, accuracy in enumerate(others):
        assert accuracy[own] > 0.95
        assert accuracy[own] > accuracy[own ^ 1] + 0.1


def test_a_groups_pretraining_is_recovered_from_other_networks():
    plans = [course.plan for course in courses_of(load_study("rb-ii"))]
    model = Autoencoder("autoencoder")
    model.seed = 7
    for truth, name in enumerate(PRETRAININGS):
        people = [person(model, plan, seed, pretraining=truth) for seed, plan in enumerate(plans)]
        evidence = np.array([diagnose(trials).log_evidence for trials in people])
        standings = compare_models(dict(zip(PRETRAININGS, evidence.T, strict=True)))
        assert max(standings, key=lambda each: each.frequency).model == name
    whole = fit("autoencoder", people[-1]).log_evidence
    assert np.logaddexp.reduce(evidence[-1]) - np.log(5) == pytest.approx(whole)
