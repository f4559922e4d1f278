"""A study's design: every cell, with the trials planned for it.

It is stored whole with each version of a study, so that a run keeps its meaning even if a later
release would make other lists from the same seed.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from pydantic_core import to_json

from catlab.app.design.files import StudyError
from catlab.app.design.phases.base import Assignment, Materials, Phase, PlannedTrial
from catlab.app.design.schema import Condition, Study
from catlab.app.design.text import default_text
from catlab.app.settings import Settings
from catlab.stimuli.family import Family, Item, TrialList

MAX_TRIALS = 5000
# Lists keep to the paper's strictest rule even in laxer studies, so that those share their lists.
LONGEST_KEY_RUN = 11
ORDERS_WITHOUT_LISTS = 4


class Plan(Settings):
    condition: str
    list: int
    trials: tuple[PlannedTrial, ...]
    files: dict[str, str]  # by item id
    mask: str | None


@dataclass(frozen=True, eq=False)
class Cell(Assignment):
    """One condition, list and key mapping."""

    study: Study
    condition: str
    key_order: int
    phases: tuple[Phase, ...]
    files: dict[str, str]
    mask: str | None

    @property
    def key(self) -> tuple[str, int, int]:
        return self.condition, self.list, self.key_order

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(phase.kind for phase in self.phases))

    def trials_of(self, kind: str) -> tuple[PlannedTrial, ...]:
        return self._trials_by_kind.get(kind, ())

    @cached_property
    def _trials_by_kind(self) -> dict[str, tuple[PlannedTrial, ...]]:
        return {
            kind: tuple(trial for trial in self.trials if self.phases[trial.phase].kind == kind)
            for kind in self.kinds
        }


class Design(Settings):
    study: Study
    plans: tuple[Plan, ...]
    text: dict[str, str]  # the defaults of its day, with the study's own on top

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        return tuple(cell for plan in self.plans for cell in self._cells_of(plan))

    @property
    def listed_cells(self) -> tuple[Cell, ...]:
        """One cell for each condition and list."""
        return tuple(cell for cell in self.cells if cell.key_order == 1)

    @cached_property
    def cell_by_key(self) -> dict[tuple[str, int, int], Cell]:
        return {cell.key: cell for cell in self.cells}

    @cached_property
    def file_names(self) -> frozenset[str]:
        return frozenset(n for plan in self.plans for n in (*plan.files.values(), plan.mask) if n)

    def stimuli_of(self, condition: str) -> list[tuple[Item, str]]:
        """What its lists show, each with its file, in order of category and features."""
        shown = {
            (item.id, item.category): (item, plan.files[item.id])
            for plan in self.plans
            if plan.condition == condition
            for trial in plan.trials
            for item in trial.items
        }
        return sorted(shown.values(), key=lambda pair: _place(pair[0]))

    def _cells_of(self, plan: Plan) -> Iterator[Cell]:
        condition = next(each for each in self.study.all_conditions if each.name == plan.condition)
        keys = self.study.keys
        codes = keys.codes if any(phase.uses_keys for phase in condition.phases) else ()
        for shift in range(len(codes) if codes and keys.counterbalance else 1):
            rotated = codes[shift:] + codes[:shift]
            yield Cell(
                study=self.study,
                timing=self.study.timing,
                keys=keys,
                key_order=shift + 1,
                family=condition.stimuli,
                phases=condition.phases,
                code_of_label=dict(zip(condition.stimuli.categories, rotated, strict=False)),
                **dict(plan),
            )


def key_name(code: str) -> str:
    return code.removeprefix("Key").removeprefix("Digit")


def _place(item: Item) -> tuple[object, ...]:
    return item.category or "", sorted(item.subtle.items()), sorted(item.features.items()), item.id


def build_design(study: Study) -> Design:
    """Makes a study's trial lists, for every condition, from its seed."""
    try:
        plans = [plan for each in study.all_conditions for plan in _plans(study, each)]
    except ValueError as error:
        raise StudyError([("phases", str(error))]) from error
    return Design(study=study, plans=tuple(plans), text=default_text() | study.text)


def _plans(study: Study, condition: Condition) -> Iterator[Plan]:
    family = condition.stimuli
    # Separate streams, so that editing the feedback schedule leaves the lists as they were.
    list_rng, pool_rng, phase_rng = np.random.default_rng(study.seed).spawn(3)
    blocks = sum(phase.blocks_needed for phase in condition.phases)
    if blocks > MAX_TRIALS // 10:
        raise ValueError(f"a run may have at most {MAX_TRIALS // 10} blocks")
    longest_run = min(LONGEST_KEY_RUN, study.rules.key_run_trials - 1)
    lists: list[TrialList] = (
        family.lists(blocks, longest_run, list_rng) if blocks else [[]] * ORDERS_WITHOUT_LISTS
    )
    pool = family.items(pool_rng)
    mask = mask_name(family)
    for number, trial_list in enumerate(lists, 1):
        listed = frozenset(item.id for block in trial_list for item in block)
        materials = Materials(iter(trial_list), pool, family.categories, phase_rng, family, listed)
        trials = _number_trials(condition.phases, materials)
        files = {item.id: file_name(family, item) for trial in trials for item in trial.items}
        yield Plan(condition=condition.name, list=number, trials=trials, files=files, mask=mask)


def _number_trials(phases: tuple[Phase, ...], materials: Materials) -> tuple[PlannedTrial, ...]:
    trials: list[PlannedTrial] = []
    for index, phase in enumerate(phases):
        blocks_before = trials[-1].block if trials else 0
        trials += [
            replace(trial, trial=number, block=blocks_before + trial.block, phase=index)
            for number, trial in enumerate(phase.plan(materials), len(trials) + 1)
        ]
        if len(trials) > MAX_TRIALS:
            raise ValueError(f"a run may have at most {MAX_TRIALS:,} trials")
    return tuple(trials)


def file_name(family: Family, item: Item) -> str:
    """The name of an item's stimulus file: a hash of all that decides what it shows."""
    return family.stored_file(item) or _hashed(family, item.id, item.look) + family.suffix


def mask_name(family: Family) -> str | None:
    return _hashed(family, "mask") + ".webp" if family.has_mask else None


def _hashed(family: Family, *identity: Any) -> str:
    return hashlib.sha256(to_json([family, family.revision, *identity])).hexdigest()[:32]
