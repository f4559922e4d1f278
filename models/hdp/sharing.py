"""Does a group share clusters between rounds?

One person's evidence says little on this, and turns on the prior: many settings of `hdp` hardly
learn a second round, and it pays for them once a person. So each model instead learns from the
group how common each of its processes is, guessing included, and is scored on people left out.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from catlab.models.coding import Coding
from catlab.models.engine.run import log_likelihood
from catlab.models.group.evidence import fit_mixture
from catlab.models.hdp.clusters import Doubles
from catlab.models.inference import fit, spread_evenly
from catlab.models.priors import Levels, Parameters, parameters_at
from catlab.models.registry import get_model
from catlab.models.trials import Trials

FOLDS = 10
STEPS = 5  # of beta and of lapse, which come last among the parameters
DRAWS = 8


class GroupFit(NamedTuple):
    """One model's fit to each person of a group."""

    held_out: Doubles  # the log probability of their responses, given other people's
    draws: list[Parameters]  # from their posterior, given everyone's


def fit_group(name: str, coding: Coding, people: Iterable[Trials]) -> GroupFit:
    """Fit a model's processes to a group, and score it on people left out."""
    model, grid = get_model(name), _grid(name, coding)
    scored = [(log_likelihood(model, own, grid), fit("guess", own).log_evidence) for own in people]
    by_point, guessing = map(np.array, zip(*scored, strict=True))
    by_process = logsumexp(by_point.reshape(len(by_point), -1, STEPS**2), axis=2, b=STEPS**-2)
    evidence = np.column_stack([by_process, guessing])
    folds, held_out = np.arange(len(evidence)) % FOLDS, np.empty(len(evidence))
    for left_out in (folds == fold for fold in np.unique(folds)):
        held_out[left_out] = logsumexp(evidence[left_out], axis=1, b=_shares(evidence[~left_out]))
    weights = softmax(by_point + np.log(_shares(evidence)[:-1]).repeat(STEPS**2), axis=1)
    chosen = (spread_evenly(own, DRAWS) for own in weights)
    return GroupFit(held_out, [{key: grid[key][points] for key in grid} for points in chosen])


def _grid(name: str, coding: Coding) -> Parameters:
    priors = get_model(name).priors(coding)
    sizes = [len(prior.values) if isinstance(prior, Levels) else STEPS for prior in priors.values()]
    middles = np.meshgrid(*((np.arange(size) + 0.5) / size for size in sizes), indexing="ij")
    return parameters_at(priors, np.reshape(middles, (len(sizes), -1)))


def _shares(evidence: Doubles) -> Doubles:
    """With one more person spread evenly, so that no process is ruled out."""
    people, processes = evidence.shape
    counts = people * fit_mixture(evidence)[0] if people else np.zeros(processes)
    return (counts + 1 / processes) / (people + 1)
