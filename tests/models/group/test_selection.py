import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import special, stats

from catlab.models import ModelError
from catlab.models.group.evidence import fit_mixture
from catlab.models.group.selection import compare_models, exceedance_probabilities

EVIDENCE = arrays(
    float, st.tuples(st.integers(1, 20), st.integers(1, 4)), elements=st.floats(-40, 0)
)


def test_certain_people_give_the_exact_dirichlet_posterior():
    a, b = compare_models({"a": [0] * 9 + [-50] * 3, "b": [-50] * 9 + [0] * 3})
    risk = 0.5**12 / (0.5**12 + special.beta(10, 4))
    assert (a.model, a.best_for, b.log_bayes_factor) == ("a", 9, -300)
    assert a.frequency == pytest.approx(10 / 14)
    assert a.frequency_low == pytest.approx(stats.beta(10, 4).ppf(0.05))
    assert a.exceedance == pytest.approx(stats.beta(10, 4).sf(0.5), abs=1e-3)
    assert a.omnibus_risk == pytest.approx(risk)
    assert a.protected_exceedance == pytest.approx((1 - risk) * a.exceedance + risk / 2)


def test_one_outlier_sways_summed_evidence_but_not_random_effects():
    first, second = compare_models({"usual": [0] * 20 + [-500], "odd": [-5] * 20 + [0]})
    assert first.model == "odd"
    assert second.protected_exceedance > 0.99


def test_exceedance_agrees_with_sampling():
    counts = np.array([1.2, 30, 26, 22.5])
    winners = np.random.default_rng(0).dirichlet(counts, 100_000).argmax(axis=1)
    sampled = np.bincount(winners, minlength=4) / len(winners)
    assert exceedance_probabilities(counts) == pytest.approx(sampled, abs=0.005)


@given(EVIDENCE)
def test_probabilities_sum_to_one(matrix):
    standings = compare_models({str(k): column for k, column in enumerate(matrix.T)})
    assert sum(s.protected_exceedance for s in standings) == pytest.approx(1)
    assert sum(s.frequency for s in standings) == pytest.approx(1)


@given(EVIDENCE)
def test_no_shift_of_share_improves_the_fitted_mixture(matrix):
    shares, log_likelihood = fit_mixture(matrix)
    mixed = np.exp(matrix) @ shares
    assert log_likelihood == pytest.approx(np.log(mixed).sum(), abs=1e-6)
    # By concavity this bounds the log likelihood that is left to gain.
    assert (np.exp(matrix) / mixed[:, None]).sum(axis=0).max() - len(matrix) < 0.05


@pytest.mark.parametrize("b", [[0.0], [0.0, np.nan]])
def test_missing_evidence_is_refused(b):
    with pytest.raises(ModelError):
        compare_models({"a": [0.0, 0.0], "b": b})
