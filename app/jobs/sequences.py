"""A run's trials in the form that models take."""

from collections.abc import Sequence
from pathlib import Path

from catlab.app.data.played import with_records
from catlab.app.design.phases.base import StoredRecord
from catlab.app.design.plans import Cell, Design
from catlab.app.fitting.schedules import course_of
from catlab.models.trials import Trials


def played_trials(design: Design, cell: Cell, records: Sequence[StoredRecord]) -> Trials | None:
    """The plan, with responses as far as they have arrived without a hole; None if none have."""
    if "categorize" not in cell.kinds:
        return None
    return with_records(course_of(cell, design.cells).plan, cell, records)


def located(names: Sequence[str], model_folder: Path) -> list[str]:
    """A study file may name a model's file, but only one in the lab's own folder."""
    return [str(model_folder / name) if ".py" in name else name for name in names]
