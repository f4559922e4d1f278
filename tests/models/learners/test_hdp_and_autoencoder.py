from dataclasses import replace

import numpy as np
import pytest

from catlab.models import ModelError
from catlab.models.engine.run import log_likelihood
from catlab.models.inference import fit_all
from catlab.models.learners.hdp import TYPICAL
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


def test_the_hdp_cannot_be_taught_by_responses():
    with pytest.raises(ModelError, match="infers missing labels itself"):
        get_model("hdp-response")


def test_each_is_recovered_on_the_main_experiment():
    plan = fribble_plans()[0]
    for truth, values in (("hdp", {"attention": 0.03}), ("autoencoder", {"pretraining": 1})):
        names = ["hdp", "autoencoder", "guess"]
        group = [fit_all(names, person(truth, plan, seed, "fast", **values)) for seed in range(4)]
        summed = {name: sum(fits[name].log_evidence for fits in group) for name in names}
        assert summed.pop(truth) > max(summed.values()) + 5
        assert all(fits[truth].reliable for fits in group)
