"""A study's planned trials as the models see them, and a person's way through them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from catlab.app.design import Study
from catlab.app.design.phases.base import Row
from catlab.app.design.phases.categorize import Adaptive
from catlab.app.design.plans import Cell, build_design
from catlab.app.design.rows import planned_rows
from catlab.app.errors import InputError
from catlab.app.fitting.choices import live_models
from catlab.models.closed_loop import should_withdraw
from catlab.models.forecast import forecast
from catlab.models.registry import LIVE_MODELS
from catlab.models.report import forecasting_models
from catlab.models.simulation import draw_parameters, simulate
from catlab.models.trials import NONE, Coding, Trials, columns_of


class Loop(NamedTuple):
    """A phase whose feedback may stop early."""

    settings: Adaptive
    block_ends: list[int]  # trials played by the end of each of its blocks


@dataclass(frozen=True, eq=False)
class TrialSchedule:
    """One list of one condition."""

    rows: Sequence[Row]
    plan: Trials
    loops: Sequence[Loop] = ()
    live: Sequence[Any] = LIVE_MODELS


@dataclass(frozen=True, eq=False)
class SimulatedPerson:
    model: str
    parameters: dict[str, float]
    trials: Trials  # with their responses, and the feedback that they were really shown
    confidence: Any  # by trial, the probability of their likeliest response


def schedules_of(study: Study) -> list[TrialSchedule]:
    """Gives each list of each of a study's conditions."""
    cells = build_design(study).cells
    schedules = [
        schedule_of(cell, cells) for cell in cells if cell.key_order == 1 and _planned(cell)
    ]
    if not schedules:
        raise InputError(f"The study {study.name} has no categorize phase for a model to play.")
    return schedules


@lru_cache(maxsize=512)
def schedule_of(cell: Cell, cells: tuple[Cell, ...]) -> TrialSchedule:
    """Gives a cell's trials, in the coding that it shares with the design's other `cells`."""
    planned = _planned(cell)
    plan = Trials.from_columns(columns_of(planned), coding_of(cells, _features(planned)))
    return TrialSchedule(planned, plan, _loops(cell), live_models(cell.study))


@lru_cache(maxsize=64)
def coding_of(cells: tuple[Cell, ...], features: frozenset[str]) -> Coding | None:
    """Spans the trials of those cells that have just these features, if any do."""
    rows: list[Row] = []
    categories: set[str] = set()
    for cell in cells:
        planned = _planned(cell) if cell.key_order == 1 or len(cells) == 1 else []
        if planned and _features(planned) == features:
            rows += planned
            categories.update(cell.family.categories)
    return Coding.from_columns(columns_of(rows), categories) if rows else None


def _features(rows: list[Row]) -> frozenset[str]:
    return frozenset(name for name in rows[0] if name.startswith(("feature_", "subtle_")))


def _planned(cell: Cell) -> list[Row]:
    return planned_rows(cell) or [row for row in planned_rows(cell, "reveal") if row["revealed"]]


def _loops(cell: Cell) -> list[Loop]:
    ends: dict[int, dict[int, int]] = {}
    for played, trial in enumerate(cell.trials_of("categorize"), 1):
        ends.setdefault(trial.phase, {})[trial.block] = played
    return [
        Loop(settings, list(by_block.values()))
        for phase, by_block in ends.items()
        if (settings := getattr(cell.phases[phase], "adaptive", None))
    ]


def simulate_person(
    schedule: TrialSchedule, model: str, rng: np.random.Generator, preset: str | None = None
) -> SimulatedPerson:
    """Draws parameters for a model, and plays the trials, closed loop included."""
    plan = schedule.plan
    parameters = draw_parameters(model, plan.coding, 1, rng, preset)
    run = simulate(model, plan, parameters, rng)
    for loop in schedule.loops:
        rule = loop.settings
        *early, last = loop.block_ends[rule.min_blocks - 1 : rule.max_blocks]
        decisions = (decide(schedule, plan.answered(run.response[:end, 0])) for end in early)
        stops = (end for end, made in zip(early, decisions, strict=True) if made and made[0])
        played = next(stops, last)
        feedback = plan.feedback.copy()
        feedback[played : loop.block_ends[-1]] = NONE
        plan = replace(plan, feedback=feedback)
        so_far = plan.answered(run.response[:played, 0])
        run = simulate(model, so_far, parameters, rng, keep_played=True)
    return SimulatedPerson(
        model,
        {name: float(values[0]) for name, values in parameters.items()},
        plan.answered(run.response[:, 0]),
        run.probability[:, :, 0].max(axis=1),
    )


def decide(
    schedule: TrialSchedule, trials: Trials, live: Sequence[Any] = ()
) -> tuple[bool, dict[str, Any]] | None:
    """Says whether feedback stops now, and on what grounds.

    None unless the person has just ended a block with feedback, after which it may stop.
    """
    played = trials.played
    for rule, ends in schedule.loops:
        if played in ends[rule.min_blocks - 1 : rule.max_blocks]:
            had_feedback = trials.taught[trials.block == trials.block[played - 1]].any()
            models = forecasting_models(live or schedule.live)
            if had_feedback and (outlook := forecast(trials, models)):
                done, settings = ends.index(played) + 1, rule.model_dump()
                withdraw = should_withdraw(outlook.ends_aligned, done, **settings)
                return bool(withdraw), {"forecast": asdict(outlook), **settings}
    return None
