"""The learning curves that Bröker, Love & Dayan (2022) predict in their Fig. 3, simulated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from catlab.models.base import Model
from catlab.models.sampling import Doubles
from catlab.models.scoring import is_correct
from catlab.models.simulation import draw_parameters, simulate
from catlab.models.trials import Trials

# Each panel's preset, and how many blocks have feedback (None: all).
PANELS = {
    "unsupervised": ("slow", 0),
    "supervised, fast": ("fast", None),
    "supervised, slow": ("slow", None),
    "semi-supervised, fast": ("fast", 3),
    "semi-supervised, slow": ("slow", 3),
}


class Curves(NamedTuple):
    """Mean accuracy in each block."""

    indicative: Doubles
    unindicative: Doubles


def predicted_curves(
    model: Model | str, plans: Sequence[Trials], people: int, rng: np.random.Generator
) -> dict[str, Curves]:
    """Simulates the five panels, with `people` on each plan. Plans have feedback throughout."""
    panels = {}
    for panel, (preset, blocks) in PANELS.items():
        by_plan = []
        for plan in plans:
            taught = len(plan) if blocks is None else int(np.sum(plan.block <= blocks))
            trials = plan.without_feedback(after=taught)
            parameters = draw_parameters(model, plan.coding, people, rng, preset)
            response = simulate(model, trials, parameters, rng).response
            accuracy = is_correct(trials, response).mean(axis=1)
            by_plan.append(
                [
                    [accuracy[kind & (plan.block == b)].mean() for b in np.unique(plan.block)]
                    for kind in (plan.indicative, ~plan.indicative)
                ]
            )
        panels[panel] = Curves(*np.mean(by_plan, axis=0))
    return panels
