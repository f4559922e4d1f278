"""Everything that the models say about one person, as data that JSON can hold."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import numpy as np

from catlab.models import ModelError
from catlab.models.adequacy import Adequacy, check_adequacy
from catlab.models.alignment import (
    Band,
    aligning_models,
    alignment_at_the_time,
    alignment_in_hindsight,
)
from catlab.models.coding import NONE
from catlab.models.forecast import final_accuracy, forecast, forecast_at_withdrawal
from catlab.models.inference import (
    Fits,
    Posterior,
    fit,
    fit_all,
    half_guessing,
    model_probabilities,
)
from catlab.models.registry import STANDARD_MODELS
from catlab.models.sequential import pool, predict_with_evidence
from catlab.models.trials import Trials

DECISIVE = 0.9
DECIMALS = 4
PREDICTING_POINTS = 512  # replaying all of a slow model's would take longer than its fit


def describe(trials: Trials, models: Iterable[str] = STANDARD_MODELS) -> dict[str, Any]:
    """The full account. Alignment and the forecast do not depend on which models are compared."""
    return describe_fits(fit_all(models, trials))


def describe_fits(fits: Fits) -> dict[str, Any]:
    if not fits:
        raise ModelError("name at least one model to fit")
    trials = next(iter(fits.values())).trials
    live = {name: fits.get(name) or fit(name, trials) for name in aligning_models(trials)}
    probabilities = model_probabilities(fits)
    replayed = {name: live.get(name) or fits[name].thinned(PREDICTING_POINTS) for name in fits}
    ahead = {name: predict_with_evidence({name: replayed[name]}) for name in fits}
    predictions = pool([e for _, e in ahead.values()], [p for p, _ in ahead.values()])
    adequacy = check_adequacy(trials, predictions)
    guessing = probability_of_guessing({**live, **fits})
    return {
        "trials": trials.played,
        "categories": list(trials.coding.categories),
        "models": [
            {
                "name": name,
                "log_evidence": posterior.log_evidence,
                "probability": probabilities[name],
                "effective_size": posterior.effective_size,
                "reliable": posterior.reliable,
                **_parameters(posterior),
                "predictions": ahead[name][0].round(DECIMALS).tolist(),
            }
            for name, posterior in fits.items()
        ],
        "predictions": predictions.round(DECIMALS).tolist(),
        "guessing": guessing,
        "alignment": _alignments(live) if trials.coding.has_subtle else None,
        "adequacy": asdict(adequacy),
        "verdict": verdict(fits, adequacy, guessing),
        "forecast": _forecast(trials),
    }


def probability_of_guessing(fits: Fits) -> float:
    return model_probabilities(fits, half_guessing(fits))["guess"]


def verdict(fits: Fits, adequacy: Adequacy, guessing: float) -> dict[str, Any]:
    """What can be said, in a sentence, and the models that remain plausible."""
    ranked = sorted(model_probabilities(fits).items(), key=lambda item: -item[1])
    needed = int(np.searchsorted(np.cumsum([p for _, p in ranked]), DECISIVE)) + 1
    plausible = [name for name, _ in ranked[:needed]]
    if (fits[plausible[0]].trials.response == NONE).all():
        kind, text = "no_data", "There are no responses to fit."
    elif not adequacy.adequate:
        kind, text = "no_model", f"No model describes this person: all miss {adequacy.pattern}."
    elif guessing >= DECISIVE:
        kind, text = "guessing", "This person is probably guessing."
    elif len(fits) == 1:
        kind, text = "one_model", f"Only {plausible[0]} was fitted; the data do not contradict it."
    elif needed == 1:
        kind, text = "one_model", f"Of the models compared, the data favour {plausible[0]}."
    else:
        names = f"{', '.join(plausible[:-1])} and {plausible[-1]}"
        kind, text = "undecided", f"These data cannot tell {names} apart."
    if rough := [name for name in plausible if not fits[name].reliable]:
        text += f" The numbers for {', '.join(rough)} are rough: few parameter values fit."
    return {"kind": kind, "models": plausible, "text": text}


def _parameters(posterior: Posterior) -> dict[str, Any]:
    """A categorical parameter has no mean or interval: its values are only codes."""
    choices, summaries = posterior.choices(), posterior.summaries().items()
    numeric = {name: summary._asdict() for name, summary in summaries if name not in choices}
    return {"parameters": numeric, "choices": choices}


def _alignments(fits: Fits) -> dict[str, Any]:
    return {
        "at_the_time": listed(alignment_at_the_time(fits)),
        "hindsight": listed(alignment_in_hindsight(fits)),
    }


def _forecast(trials: Trials) -> dict[str, Any] | None:
    """The forecast at withdrawal, beside what happened; before then, the forecast for now."""
    at_withdrawal = forecast_at_withdrawal(trials)
    latest = at_withdrawal or forecast(trials)
    if latest is None:
        return None
    observed = final_accuracy(trials) if at_withdrawal else None
    return asdict(latest) | {"at_withdrawal": at_withdrawal is not None, "observed": observed}


def listed(band: Band) -> dict[str, list[float]]:
    return {name: values.round(DECIMALS).tolist() for name, values in band._asdict().items()}
