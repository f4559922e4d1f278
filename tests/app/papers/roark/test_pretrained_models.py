import numpy as np
import pytest

from catlab.app.design import load_study
from catlab.app.fitting.schedules import schedules_of
from catlab.app.papers.roark import reproduction as roark
from catlab.models.group.selection import compare_models
from catlab.models.inference import fit
from catlab.models.learners.autoencoder import Autoencoder
from catlab.models.prior_experience import diagnose
from catlab.models.prior_experience.pretraining import PRETRAININGS, pretrain
from tests.support.sequences import person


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
    plans = [schedule.plan for schedule in schedules_of(load_study("rb-ii"))]
    model = Autoencoder("autoencoder")
    model.seed = 7
    for truth, name in enumerate(PRETRAININGS):
        people = [person(model, plan, seed, pretraining=truth) for seed, plan in enumerate(plans)]
        evidence = np.array([diagnose(trials).log_evidence for trials in people])
        standings = compare_models(dict(zip(PRETRAININGS, evidence.T, strict=True)))
        assert max(standings, key=lambda each: each.frequency).model == name
    whole = fit("autoencoder", people[-1]).log_evidence
    assert np.logaddexp.reduce(evidence[-1]) - np.log(5) == pytest.approx(whole)
