"""The HDP in the task of Canini & Griffiths, where it labels every item not yet revealed."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from catlab.models.hdp.clusters import UNSEEN, Doubles, Observations, Process, log_densities
from catlab.models.trials import Trials

PARTICLES_FOR_MEANS = 32  # their errors cancel over lists


def items_ahead(trials: Trials) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """List each trial's position and those after it, and which of them are in its round."""
    wanted = np.arange(len(trials))[:, None] + np.arange(np.bincount(trials.round).max())
    ahead = np.minimum(wanted, len(trials) - 1)
    return ahead, (ahead == wanted) & (trials.round[ahead] == trials.round[:, None])


def densities_ahead(
    process: Process, trials: Trials, particles: int, rng: np.random.Generator
) -> Doubles:
    """Compute, before each trial, log P(x | category) of its item and the later ones in its round.

    The result is (trials, ahead, categories), with NaN past the end of a round.
    """
    ahead, within = items_ahead(trials)
    # Backwards within each trial, so that the item to be revealed is asked about last.
    trial, back = np.nonzero(within[:, ::-1])
    offset = within.shape[1] - 1 - back
    label = np.where(offset == 0, trials.feedback[trial], UNSEEN).astype(np.int64)
    seen = Observations(trials.inputs[ahead[trial, offset]], label, trials.round[trial])
    densities = np.full((*ahead.shape, len(trials.coding.categories)), np.nan)
    densities[trial, offset] = log_densities(process, trials.coding, seen, particles, rng)
    return densities


def choice_probabilities(densities: Doubles, beta: float, lapse: float = 0) -> Doubles:
    """Turn log densities into the probability of each response."""
    return (1 - lapse) * softmax(beta * densities, axis=-1) + lapse / densities.shape[-1]


def accuracy_ahead(trials: Trials, probabilities: Doubles) -> Doubles:
    """Compute, by trial, the expected share of right labels among items not yet revealed."""
    truth = trials.feedback[items_ahead(trials)[0]]
    return np.nanmean(np.take_along_axis(probabilities, truth[..., None], axis=-1)[..., 0], axis=1)
