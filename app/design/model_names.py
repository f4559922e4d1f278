"""Checks a study's model names without loading a model, which would load numba."""

from collections.abc import Iterator
from pathlib import Path

from catlab.app.design.schema import Models
from catlab.models.registry import MODELS, SUFFIXES

SIGNALS = ("frozen", "soft", "response")
# What the models themselves would refuse. A test keeps the two in step.
UNFIT_SUFFIXES = {
    "guess": SIGNALS,
    "rule": SIGNALS,
    "hdp": ("response",),
    "hdp-unshared": ("response",),
}


def model_problems(models: Models, model_folder: Path) -> Iterator[tuple[str, str]]:
    for setting, names in models:
        for name in names or ():
            if problem := _problem(name, model_folder):
                yield f"models.{setting}", problem


def _problem(name: str, model_folder: Path) -> str | None:
    stem, _, suffix = name.rpartition("-")
    if name in MODELS or suffix not in SUFFIXES:
        stem, suffix = name, ""
    if suffix in UNFIT_SUFFIXES.get(stem, ()):
        return f"There is no model {name}: {stem} cannot end in -{suffix}."
    if stem in MODELS:
        return None
    file = stem.partition(":")[0]
    if not file.endswith(".py"):
        return (
            f"There is no model {name}. Choose from {', '.join(MODELS)} (a learner may end in "
            f"-{', -'.join(SUFFIXES)}), or name a .py file in the data folder's models folder."
        )
    return None if (model_folder / file).is_file() else f"There is no {file} in {model_folder}."
