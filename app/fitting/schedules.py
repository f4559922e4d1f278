"""A study's planned trials as the models see them, and a simulated person's way through them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from catlab.app.design import Study
from catlab.app.design.phases.base import Row
from catlab.app.design.phases.categorize import Adaptive
from catlab.app.design.plans import Cell, build_design
from catlab.app.design.rows import planned_rows
from catlab.app.errors import InputError
from catlab.models.closed_loop import should_withdraw
from catlab.models.forecast import forecast
from catlab.models.simulation import Simulation, draw_parameters, simulate
from catlab.models.trials import NONE, Coding, Trials, columns_of


class Loop(NamedTuple):
    """A phase whose feedback may stop early."""

    settings: Adaptive
    block_ends: list[int]  # trials played by the end of each of its blocks


@dataclass(frozen=True, eq=False)
class Course:
    """One list of one condition."""

    rows: Sequence[Row]
    plan: Trials
    loops: Sequence[Loop] = ()


@dataclass(frozen=True, eq=False)
class SimulatedPerson:
    model: str
    parameters: dict[str, float]
    trials: Trials  # with their responses, and the feedback that they were really shown
    confidence: Any  # by trial, the probability of their likeliest response


def courses_of(study: Study) -> list[Course]:
    cells = build_design(study).cells
    courses = [course_of(cell, cells) for cell in cells if cell.key_order == 1 and _planned(cell)]
    if not courses:
        raise InputError(f"The study {study.name} has no categorize phase for a model to play.")
    return courses


@lru_cache(maxsize=512)
def course_of(cell: Cell, cells: tuple[Cell, ...]) -> Course:
    """Coded as a table of all the `cells` would be, so that live and offline fits agree."""
    planned = _planned(cell)
    plan = Trials.from_columns(columns_of(planned), _coding(cells, _features(planned)))
    return Course(planned, plan, _loops(cell))


@lru_cache(maxsize=64)
def _coding(cells: tuple[Cell, ...], features: frozenset[str]) -> Coding:
    rows: list[Row] = []
    categories: set[str] = set()
    for cell in cells:
        planned = _planned(cell) if cell.key_order == 1 or len(cells) == 1 else []
        if planned and _features(planned) == features:
            rows += planned
            categories.update(cell.family.categories)
    return Coding.from_columns(columns_of(rows), categories)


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
    course: Course, model: str, rng: np.random.Generator, preset: str | None = None
) -> SimulatedPerson:
    plan = course.plan
    parameters = draw_parameters(model, plan.coding, 1, rng, preset)
    run = simulate(model, plan, parameters, rng)
    for loop in course.loops:
        played = _withdrawal(loop, plan, run)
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


def _withdrawal(loop: Loop, plan: Trials, run: Simulation) -> int:
    """The trials after which feedback stops. Each forecast sees only the responses until then."""
    rule = loop.settings
    for done in range(rule.min_blocks, rule.max_blocks):
        played = loop.block_ends[done - 1]
        outlook = forecast(plan.answered(run.response[:played, 0]))
        if outlook and should_withdraw(
            outlook.ends_aligned, done, rule.threshold, rule.min_blocks, rule.max_blocks
        ):
            return played
    return loop.block_ends[rule.max_blocks - 1]
