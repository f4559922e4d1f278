"""Replicating a person whose model sums out a hidden state."""

from itertools import product

import numpy as np
import pytest

from catlab.models.base import Model
from catlab.models.inference import Posterior, fit
from catlab.models.learners.rule import Rule
from catlab.models.sampling import Sample
from catlab.models.simulation import simulate_posterior
from catlab.models.trials import NONE, Trials


class Sticky(Model):
    """Always gives one category, never the last. Which one is summed out."""

    def priors(self, coding):
        return self.common_priors()

    def start(self, parameters, trials):
        return np.array([[0.5], [0.5], [0]]) + 0 * parameters["lapse"]

    def predict(self, state, step, t):
        step.belief[:] = state

    def learn(self, state, step, t, taught):
        state *= (1 - step.lapse) * (np.arange(3)[:, None] == step.response) + step.lapse / 3
        state /= state.sum(axis=0)

    def draw_hidden(self, parameters, trials, lapse, rng):
        commonest = np.bincount(trials.response, minlength=3)[:2].argmax()
        return np.eye(3)[commonest, :, None] + 0 * lapse[:, None], 0 * lapse


@pytest.mark.parametrize("tires", [False, True])
def test_rules_are_drawn_from_their_exact_posterior(tires):
    marks, response = "ppqqpq", ["B", "B", None, "B", "A", "B"]
    trials = Trials.from_columns(
        {
            "subtle_mark": list(marks),
            "feedback": ["A", "B", None, None, None, "A"],
            "ruled_out": [None, None, None, "B", None, None],
            "response": response,
        }
    )
    model = Rule("rule", tires=tires)
    shares = np.full((len(model.priors(trials.coding)), 1), 0.7)
    posterior = Posterior(model, trials, Sample.weighted(shares, np.zeros(1), np.zeros(1)))
    values = {name: value[0] for name, value in posterior.parameters.items()}
    rate, lapse = values["change_rate"], np.full(6, values["lapse"])
    if tires:
        late = np.maximum(np.arange(1, 7) / 6 - values["onset"], 0) / (1 - values["onset"])
        lapse += (1 - lapse) * values["fatigue"] * late

    rules = [(1 / 2, [mark == chosen for mark in marks]) for chosen in "pq"]
    starts = [(1 / 2, [0.5] * 6)] + [(prior / 2, chance_of_b) for prior, chance_of_b in rules]
    changes = {1: rate, 2: (1 - rate) * rate, 4: (1 - rate) ** 2 * rate, 6: (1 - rate) ** 3}
    paths, weights = [], []
    for (p1, first), (p2, second), (at, p3) in product(starts, rules, changes.items()):
        paths.append(lapse / 2 + (1 - lapse) * np.array(first[:at] + second[at:]))
        chosen = [b if r == "B" else 1 - b for b, r in zip(paths[-1], response, strict=True) if r]
        weights.append(p1 * p2 * p3 * np.prod(chosen))

    run = simulate_posterior(posterior, 3000, np.random.default_rng(0))
    expected = np.average(paths, axis=0, weights=weights)
    assert run.probability[:, 1].mean(axis=1) == pytest.approx(expected, abs=0.02)
    assert np.delete(run.response.mean(axis=1) - expected, 2) == pytest.approx(0, abs=0.03)
    assert (run.response[2] == NONE).all()


def test_hidden_state_is_drawn_under_each_key_mapping():
    trials = Trials.from_columns({"feature_x": [0] * 32, "response": [*"C" * 30, "A", "B"]})
    run = simulate_posterior(fit(Sticky("sticky"), trials), 200, np.random.default_rng(0))
    assert np.mean(run.response == 2) > 0.85
