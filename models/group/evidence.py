"""A group's log evidence, by person and model, and the mixture of models that best explains it."""

import zlib
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize

from catlab.models import ModelError
from catlab.models.sampling import Doubles
from catlab.models.trials import Trials

Evidence = Mapping[str, ArrayLike]  # a model's name -> each person's log evidence
SMALLEST_SHARE = 1e-10


def evidence_matrix(log_evidence: Evidence, models: Sequence[str]) -> Doubles:
    """Arrange log evidence as (people, models), and check that none is missing."""
    columns = [np.asarray(log_evidence[model], dtype=float) for model in models]
    if len({column.shape for column in columns}) != 1 or not columns[0].size:
        raise ModelError("a group needs the same people, at least one, fitted by each model")
    matrix = np.column_stack(columns)
    if not np.isfinite(matrix).all():
        raise ModelError("a log evidence is missing or infinite")
    return matrix


def fit_mixture(log_evidence: Doubles) -> tuple[Doubles, float]:
    """Find by maximum likelihood the share of people who follow each model, and that likelihood."""
    peaks = log_evidence.max(axis=1, keepdims=True)
    likelihood = np.exp(log_evidence - peaks)
    people, models = likelihood.shape

    # Subtracting the shares' sum makes it 1 at the optimum, which leaves only simple bounds.
    def loss(shares: Doubles) -> tuple[float, Doubles]:
        mixed = likelihood @ shares
        return people * shares.sum() - np.log(mixed).sum(), people - (1 / mixed) @ likelihood

    shares = minimize(
        loss,
        np.full(models, 1 / models),
        jac=True,
        method="L-BFGS-B",
        bounds=[(SMALLEST_SHARE, None)] * models,
        options={"ftol": 1e-12, "gtol": 1e-4},
    ).x
    shares /= shares.sum()
    return shares, float(np.log(likelihood @ shares).sum() + peaks.sum())


def own_generator(trials: Trials) -> np.random.Generator:
    """Seed a random generator from a person's responses, so that their fit can be repeated."""
    return np.random.default_rng(zlib.crc32(trials.response[: trials.played].tobytes()))
