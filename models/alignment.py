"""Alignment by trial: the share of attention that a person paid to the subtle features.

It is averaged over models, and a guesser attends to nothing. So `guess` belongs among the fits:
a learner can only explain a guesser as someone whose many errors switched attention long ago.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from catlab.models.engine.run import trace
from catlab.models.inference import INTERVAL, Fits, draw_across, half_guessing
from catlab.models.registry import LIVE_MODELS
from catlab.models.sampling import Doubles
from catlab.models.sequential import pool, replay
from catlab.models.trials import Trials

DRAWS = 400
BINS = 200


class Band(NamedTuple):
    """For each played trial, the posterior mean and a 90% interval."""

    mean: Doubles
    low: Doubles
    high: Doubles


def aligning_models(trials: Trials, learners: Iterable[str] = LIVE_MODELS) -> list[str]:
    """Name the models that alignment is averaged over.

    With no feedback at all `rule` joins them, since no learner can follow a sort of one's own.
    """
    untaught = ["rule"] if trials.chose_mapping and trials.coding.has_subtle else []
    return list(dict.fromkeys([*learners, "guess", *untaught]))


def alignment_in_hindsight(fits: Fits, draws: int = DRAWS) -> Band:
    """Estimate alignment on each trial, given all the responses so far."""
    trials = next(iter(fits.values())).trials
    response = trials.response[: trials.played]
    paths = np.hstack(
        [
            trace(posterior.model, trials, parameters, response).alignment
            for posterior, parameters in draw_across(fits, draws, half_guessing(fits))
        ]
    )
    paths.sort(axis=1)
    low, high = (paths[:, round(share * (draws - 1))].astype(float) for share in INTERVAL)
    return Band(paths.mean(axis=1).astype(float), low, high)


def alignment_at_the_time(fits: Fits) -> Band:
    """Estimate alignment on each trial, given only the responses up to and including it."""
    log_masses, means, histograms = [], [], []
    for followed, weights, log_mass in replay(fits, half_guessing(fits)):
        played = len(followed.alignment)
        bins = (followed.alignment * BINS).astype(np.int32).clip(0, BINS - 1)
        cells = bins + BINS * np.arange(played)[:, None]
        histogram = np.bincount(cells.ravel(), weights[1:].ravel(), minlength=played * BINS)
        histograms.append(histogram.astype(float).reshape(played, BINS))
        means.append((followed.alignment * weights[1:]).sum(axis=1))
        log_masses.append(log_mass[1:])
    cumulative = pool(log_masses, histograms).cumsum(axis=1)
    low, high = ((cumulative < share).sum(axis=1) for share in INTERVAL)
    return Band(pool(log_masses, means), low / BINS, (high + 1) / BINS)
