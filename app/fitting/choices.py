"""Models as users name them: a list to fit, or a mix of people to simulate."""

import math
from collections.abc import Iterable, Mapping, Sequence

from catlab.app.errors import InputError
from catlab.models.registry import STANDARD_MODELS, get_model
from catlab.models.trials import Trials

Models = str | Sequence[str]
Mix = Models | Mapping[str, float]
# Only these know that labels mean something new in each round.
ROUND_MODELS = ("hdp", "hdp-unshared", "guess")


def default_models(sequences: Iterable[Trials]) -> tuple[str, ...]:
    return ROUND_MODELS if any(trials.round[-1] > 1 for trials in sequences) else STANDARD_MODELS


def model_names(models: Models) -> tuple[str, ...]:
    """From `"a,b"` or a sequence. Each is looked up now, so that a slip costs no time."""
    listed = models.split(",") if isinstance(models, str) else models
    names = tuple(dict.fromkeys(name.strip() for name in listed if name.strip()))
    if not names:
        raise InputError("Name at least one model.")
    for name in names:
        get_model(name)
    return names


def model_shares(mix: Mix) -> dict[str, float]:
    """From `"delta=60,guess=96"`, a mapping, or names, which share equally."""
    if isinstance(mix, Mapping):
        weights = dict(mix)
    else:
        weights = {}
        for part in mix.split(",") if isinstance(mix, str) else mix:
            name, _, weight = (piece.strip() for piece in part.partition("="))
            try:
                weights[name] = weights.get(name, 0) + float(weight or 1)
            except ValueError:
                raise InputError(f"The share in {part!r} is not a number.") from None
    for name in weights:
        get_model(name)
    total = sum(weights.values())
    if not 0 < total < math.inf or min(weights.values()) < 0:
        raise InputError("A mix of models needs shares of zero or more, and one above zero.")
    return {name: weight / total for name, weight in weights.items() if weight}
