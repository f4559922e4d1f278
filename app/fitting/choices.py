"""Models as users name them: a list to fit, or a mix of people to simulate."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from catlab.app.design import Study
from catlab.app.errors import InputError
from catlab.models.registry import LIVE_MODELS, STANDARD_MODELS, get_model
from catlab.models.trials import Trials

Models = str | Sequence[str]
Mix = Models | Mapping[str, float]
# Only these know that labels mean something new in each round.
ROUND_MODELS = ("hdp", "hdp-unshared", "guess")


def live_models(study: Study | None, model_folder: Path | None = None) -> tuple[Any, ...]:
    """Gives the models behind a study's alignment, forecasts and closed loop."""
    return _located(study.models.live if study else (), model_folder) or LIVE_MODELS


def compared_models(
    study: Study | None, model_folder: Path | None = None
) -> tuple[Any, ...] | None:
    """Gives the models that a study compares, or None if it leaves that to `default_models`."""
    names = study.models.compare if study else None
    return None if names is None else _located(names, model_folder)


def _located(names: Iterable[str], model_folder: Path | None) -> tuple[Any, ...]:
    """A study file may be a stranger's, so it can name only files in a lab's own folder."""
    models: list[Any] = []
    for name in names:
        if ".py" not in name:
            models.append(name)
        elif model_folder:
            models.append(get_model(str(model_folder / name)))
            models[-1].name = name  # its folders are nobody's business
    return tuple(models)


def default_models(sequences: Iterable[Trials]) -> tuple[str, ...]:
    """Chooses the models to compare where nobody has named any."""
    return ROUND_MODELS if any(trials.round[-1] > 1 for trials in sequences) else STANDARD_MODELS


def model_names(models: Models) -> tuple[str, ...]:
    """Reads `"a,b"` or a sequence. Each is looked up now, so that a slip costs no time."""
    listed = models.split(",") if isinstance(models, str) else models
    names = tuple(dict.fromkeys(name.strip() for name in listed if name.strip()))
    if not names:
        raise InputError("Name at least one model.")
    for name in names:
        get_model(name)
    return names


def model_shares(mix: Mix) -> dict[str, float]:
    """Reads `"delta=60,guess=96"`, a mapping, or names, which share equally."""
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
