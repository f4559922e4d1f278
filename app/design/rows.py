"""Planned trials and their records as tidy rows, one table for each kind of phase."""

from collections.abc import Iterable

from catlab.app.design.phases.base import PlannedTrial, Row, StoredRecord
from catlab.app.design.plans import Cell, Design

RECORD_COLUMNS = ("outcome", "rt_ms", "started_at_ms", "interrupted", "gap_ms", "trusted")


def planned_rows(cell: Cell, kind: str = "categorize") -> list[Row]:
    return [row for trial in cell.trials_of(kind) for row in _rows(cell, trial, None)]


def listed_rows(design: Design, kind: str) -> list[Row]:
    """The planned rows of every list, once each, since key mappings do not change a list."""
    return [row for cell in design.listed_cells for row in planned_rows(cell, kind)]


def columns_in(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def run_rows(cell: Cell, records: Iterable[StoredRecord], kind: str = "categorize") -> list[Row]:
    """What one run did, without the `participant` and `simulated` columns."""
    rows = []
    for record in records:
        trial = cell.trials[record["trial"] - 1]
        if cell.phases[trial.phase].kind == kind:
            rows += _rows(cell, trial, record)
    return rows


def _rows(cell: Cell, trial: PlannedTrial, record: StoredRecord | None) -> list[Row]:
    rows = []
    for own in cell.phases[trial.phase].rows(trial, record, cell):
        row = {
            "condition": cell.condition,
            "list": cell.list,
            "trial": trial.trial,
            "block": trial.block,
            **own,
        }
        if record:
            for name in RECORD_COLUMNS:
                row[name] = record[name]
        rows.append(row)
    return rows
