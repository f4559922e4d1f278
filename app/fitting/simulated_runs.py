"""A simulated person's run, as the player would report it."""

from typing import Any

import numpy as np

from catlab.app.design.phases import phase_class
from catlab.app.design.plans import Cell
from catlab.app.fitting.schedules import schedule_of, simulate_person
from catlab.app.fitting.simulating import played_rows

# Some guess, as many of the paper's participants did.
SHARES = {"delta": 0.4, "prototype": 0.35, "guess": 0.25}


def _play_timed_trials(cell: Cell, rng: np.random.Generator) -> list[dict[str, Any]]:
    """No screen was involved, so the measured durations stay empty."""
    schedule = schedule_of(cell, (cell,))
    model = str(rng.choice(list(SHARES), p=list(SHARES.values())))
    person = simulate_person(schedule, model, rng)
    return [
        {
            "trial": row["trial"],
            "outcome": row["outcome"],
            "rt_ms": row["rt_ms"],
            "code": cell.code_of_label[row["response"]],
            "feedback_shown": row["feedback"] is not None,
        }
        for row in played_rows(schedule, person, rng, cell.study.timing.deadline_ms)
    ]


def simulate_run(cell: Cell, rng: np.random.Generator) -> list[dict[str, Any]]:
    """Gives their record of each trial in order, less `started_at_ms`."""
    records = []
    for kind in cell.kinds:
        if kind == "categorize":  # which a learning model plays
            records += _play_timed_trials(cell, rng)
        else:
            records += phase_class(kind).simulate(cell.trials_of(kind), cell, rng)
    return sorted(records, key=lambda record: record["trial"])
