import numpy as np
import pytest

from catlab.models.identifiability import distinct_models, idle_parameters
from catlab.models.registry import STANDARD_MODELS, get_model
from catlab.models.report import describe
from catlab.models.simulation import draw_parameters, simulate
from catlab.models.trials import Trials


def learner(taught, subtle=True):
    rng = np.random.default_rng(0)
    size, shade = rng.integers(4, size=(2, 64))
    labels = np.where(shade > 1, "A", "B")
    features = {"feature_size": size, "subtle_shade" if subtle else "feature_shade": shade}
    plan = Trials.from_columns({**features, "category": labels, "feedback": labels})
    plan = plan.without_feedback(after=taught)
    parameters = draw_parameters("delta", plan.coding, 1, rng, "fast")
    return plan.answered(simulate("delta", plan, parameters, rng).response[:, 0])


def twins(models, trials):
    return {model.name: same for model, same in distinct_models(models, trials).items() if same}


def test_models_are_one_just_where_the_trials_cannot_part_them():
    assert twins(STANDARD_MODELS, learner(32)) == {}
    assert twins(STANDARD_MODELS, learner(62)) == {}
    assert twins(STANDARD_MODELS, learner(64)) == {
        "delta": ["delta-frozen"],
        "prototype": ["prototype-frozen"],
    }


def test_one_model_under_two_names_does_not_split_its_probability():
    trials = learner(64)
    once, twice = (
        describe(trials, [*names, "guess"]) for names in (["delta"], ["delta", "delta-soft"])
    )
    assert [model["probability"] for model in twice["models"]] == [
        model["probability"] for model in once["models"]
    ]
    assert twice["verdict"] == once["verdict"]
    assert twice["verdict"]["kind"] == "one_model"


@pytest.mark.parametrize("name", STANDARD_MODELS)
def test_no_parameter_is_idle_in_a_study_that_has_everything(name):
    assert idle_parameters(get_model(name), learner(32)) == []


def test_parameters_that_the_data_cannot_touch_are_not_reported():
    (touched,), (untouched,) = (describe(learner(n), ["delta"])["models"] for n in (32, 64))
    assert touched["parameters"].keys() - untouched["parameters"].keys() == {"self_weight"}
    (untaught,) = describe(learner(0), ["delta-frozen"])["models"]
    assert "eta" not in untaught["parameters"]
