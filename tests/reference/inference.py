"""What a fit is held to: evidence by brute force, and the coverage of its intervals."""

from math import log

import numpy as np
from scipy.stats.qmc import Sobol

from catlab.models.base import Model
from catlab.models.engine.run import log_likelihood
from catlab.models.inference import fit
from catlab.models.priors import Choice, Parameters, parameters_at
from catlab.models.registry import get_model
from catlab.models.sampling import Doubles, effective_size, normalise
from catlab.models.trials import Trials
from tests.support.lists import simulated_people

BATCH = 2**14
ROULETTE_AFTER = (80, 256)


def log_weights(
    model: Model, trials: Trials, points: Parameters, rng: np.random.Generator
) -> Doubles:
    """The likelihoods. On a long sequence, points that begin badly play Russian roulette.

    Most of them go no further, and the survivors stand in for them, which leaves no bias.
    """
    alive, log_chance = np.arange(BATCH), np.zeros(BATCH)
    for played in ROULETTE_AFTER if len(trials) > ROULETTE_AFTER[-1] else ():
        survivors = {name: values[alive] for name, values in points.items()}
        so_far = log_likelihood(model, trials.until(played), survivors) - log_chance
        log_odds = np.minimum(0.7 * (so_far - np.quantile(so_far, 0.95)), 0)
        kept = np.log(rng.random(len(alive))) < log_odds
        alive, log_chance = alive[kept], (log_chance + log_odds)[kept]
    survivors = {name: values[alive] for name, values in points.items()}
    weights = np.full(BATCH, -np.inf)
    weights[alive] = log_likelihood(model, trials, survivors) - log_chance
    return weights


def brute_force(name: str, trials: Trials, most_points: int) -> tuple[float, float]:
    """The log evidence from prior points alone, and how many of them were effective."""
    model = get_model(name)
    priors = model.priors(trials.coding)
    sobol, likelihoods, size = Sobol(len(priors), rng=123), np.empty(0), 0.0
    rng = np.random.default_rng(0)
    while size < 1500 and len(likelihoods) < most_points:
        points = parameters_at(priors, sobol.random(BATCH).T)
        likelihoods = np.append(likelihoods, log_weights(model, trials, points, rng))
        weights, log_total = normalise(likelihoods)
        size = effective_size(weights)
    return log_total - log(len(likelihoods)), size


def coverage(name: str, people: int, seed: int) -> dict[str, float]:
    """How often each continuous parameter's 90% interval holds the truth."""
    hits: dict[str, list[bool]] = {}
    for trials, truth in simulated_people(name, people, seed):
        priors = get_model(name).priors(trials.coding)
        for parameter, summary in fit(name, trials).summaries().items():
            if not isinstance(priors[parameter], Choice):
                hits.setdefault(parameter, []).append(
                    summary.low <= truth[parameter] <= summary.high
                )
    return {parameter: float(np.mean(inside)) for parameter, inside in hits.items()}
