"""Simulated people as rows of a trial table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from catlab.app.design import Study
from catlab.app.design.phases.base import Row
from catlab.app.errors import InputError
from catlab.app.fitting import model_errors_as_input
from catlab.app.fitting.choices import Mix, model_shares
from catlab.app.fitting.schedules import (
    SimulatedPerson,
    TrialSchedule,
    schedules_of,
    simulate_person,
)
from catlab.app.fitting.workers import Workers
from catlab.models.inference import spread_evenly
from catlab.models.registry import get_model
from catlab.models.trials import NONE

MAX_PEOPLE = 100_000
FASTEST_RT_MS = 320
TYPICAL_DECISION_MS = 330


@dataclass(frozen=True)
class SimulatedGroup:
    study: Study
    seed: int
    people: dict[str, tuple[TrialSchedule, SimulatedPerson]]

    @property
    def columns(self) -> list[str]:
        schedules = {schedule for schedule, _ in self.people.values()}
        planned = sorted((list(schedule.rows[0]) for schedule in schedules), reverse=True)
        names = dict.fromkeys(name for names in planned for name in names)
        return ["participant", *names, "response", "outcome", "correct", "rt_ms", "simulated"]

    def rows(self) -> Iterator[Row]:
        rng = np.random.default_rng(self.seed)
        for participant, (schedule, person) in self.people.items():
            for row in played_rows(schedule, person, rng, self.study.timing.deadline_ms):
                yield {"participant": participant, **row}

    def truth(self) -> list[Row]:
        return [
            {"participant": participant, "model": person.model, "parameter": name, "value": value}
            for participant, (_, person) in self.people.items()
            for name, value in person.parameters.items()
        ]


@model_errors_as_input()
def simulate_study(
    study: Study, mix: Mix, participants: int, seed: int, preset: str | None, workers: Workers
) -> SimulatedGroup:
    check_people(participants)
    schedules = schedules_of(study)
    tasks = assign_people(schedules, mix, participants, preset, np.random.default_rng(seed))
    # Only the closed loop's forecasts are slow enough to repay starting processes.
    if not any(schedule.loops for schedule in schedules):
        workers = Workers(progress=workers.progress)
    people = workers.map(simulate_person, tasks, "Simulating participants")
    width = len(str(participants))
    # The seed keeps ids apart when tables are joined.
    ids = [f"sim{seed}-{number + 1:0{width}}" for number in range(participants)]
    pairs = [(task[0], person) for task, person in zip(tasks, people, strict=True)]
    return SimulatedGroup(study, seed, dict(zip(ids, pairs, strict=True)))


def assign_people(
    schedules: Sequence[TrialSchedule],
    mix: Mix,
    count: int,
    preset: str | None,
    rng: np.random.Generator,
) -> list[tuple[TrialSchedule, str, np.random.Generator, str | None]]:
    """The arguments of `simulate_person` for each. People take the conditions and lists in turn."""
    shares = model_shares(mix)
    models, presets = list(shares), _presets(list(shares), preset)
    assigned = rng.permutation(spread_evenly(np.array(list(shares.values())), count))
    return [
        (schedules[number % len(schedules)], models[position], own_rng, presets[models[position]])
        for number, (position, own_rng) in enumerate(zip(assigned, rng.spawn(count), strict=True))
    ]


def check_people(count: int) -> None:
    if not 1 <= count <= MAX_PEOPLE:
        raise InputError(f"From 1 to {MAX_PEOPLE:,} people can be simulated, not {count:,}.")


def _presets(models: list[str], preset: str | None) -> dict[str, str | None]:
    """In a mix, a preset is for the models that have it. If none has, the first one objects."""
    having = [model for model in models if preset in get_model(model).presets]
    return {model: preset if model in having or not having else None for model in models}


def played_rows(
    schedule: TrialSchedule, person: SimulatedPerson, rng: np.random.Generator, deadline_ms: float
) -> list[Row]:
    trials, labels = person.trials, person.trials.coding.categories
    rts_ms = _response_times_ms(person, rng, deadline_ms)
    played = zip(
        schedule.rows, trials.feedback.tolist(), trials.response.tolist(), rts_ms, strict=True
    )
    return [
        {
            **row,
            "feedback": None if shown == NONE else labels[shown],
            "response": labels[chosen],
            "outcome": "answered",
            "correct": labels[chosen] == row.get("category"),
            "rt_ms": rt_ms,
            "simulated": True,
        }
        for row, shown, chosen, rt_ms in played
    ]


def _response_times_ms(
    person: SimulatedPerson, rng: np.random.Generator, deadline_ms: float
) -> list[float]:
    """Skewed, different from person to person, and slower in doubt. No model predicts them."""
    doubt = 1 - person.confidence.astype(float)
    decision_ms = TYPICAL_DECISION_MS * rng.lognormal(rng.normal(0, 0.2) + 0.6 * doubt, 0.35)
    fastest_ms = min(FASTEST_RT_MS, 0.8 * deadline_ms)
    room_ms = deadline_ms - fastest_ms - 1
    return (fastest_ms + room_ms * np.tanh(decision_ms / room_ms)).round(1).tolist()
