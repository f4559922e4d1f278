"""What one person's trials can tell at all: which parameters they touch, and which models differ.

With feedback on every trial, `self_weight` does nothing, and `delta` is `delta-frozen`. Such things
are found from the likelihood itself, so that they are found in anyone's model.
"""

import zlib
from collections.abc import Iterable

import numpy as np

from catlab.models.base import Model
from catlab.models.engine.run import log_likelihood
from catlab.models.mappings import over_mappings
from catlab.models.priors import parameters_at
from catlab.models.registry import get_model
from catlab.models.sampling import Doubles
from catlab.models.trials import Trials

# A few points show most differences. Only what they miss is looked for in many.
FEW_POINTS, MANY_POINTS = 4, 96
ROUNDING_NATS = 1e-4


def distinct_models(models: Iterable[Model | str], trials: Trials) -> dict[Model, list[str]]:
    """Keeps the first of each set of models that are one on these trials, and names the others."""
    kept: dict[Model, list[str]] = {}
    glimpses: dict[Model, Doubles] = {}
    for model in (over_mappings(get_model(each), trials) for each in models):
        glimpse = _likelihoods(model, trials, FEW_POINTS)
        alike = (other for other in kept if _agree(glimpses[other], glimpse))
        twins = (
            other
            for other in alike
            if _agree(*(_likelihoods(each, trials, MANY_POINTS) for each in (model, other)))
        )
        if twin := next(twins, None):
            kept[twin].append(model.name)
        else:
            kept[model], glimpses[model] = [], glimpse
    return kept


def idle_parameters(model: Model, trials: Trials) -> list[str]:
    """Lists the parameters that the likelihood does not depend on."""
    idle = list(model.priors(trials.coding))
    for points in (FEW_POINTS, MANY_POINTS):
        if idle:
            usual, *changed = _likelihoods(model, trials, points, idle)
            idle = [name for name, each in zip(idle, changed, strict=True) if _agree(usual, each)]
    return idle


def _likelihoods(model: Model, trials: Trials, points: int, moved: Iterable[str] = ()) -> Doubles:
    """A row at fixed points, and another for each parameter that is moved from them.

    A parameter's values follow from its name, so that they are the same in every model.
    """
    priors = model.priors(trials.coding)
    rngs = {name: np.random.default_rng(zlib.crc32(name.encode())) for name in priors}
    rows = [None, *moved]
    shares = [
        (rng.random(points) + [[0.5 * (row == name)] for row in rows]).ravel() % 1
        for name, rng in rngs.items()
    ]
    parameters = parameters_at(priors, np.array(shares))
    return log_likelihood(model, trials, parameters).reshape(len(rows), points)


def _agree(first: Doubles, second: Doubles) -> bool:
    return np.allclose(first, second, rtol=0, atol=ROUNDING_NATS)
