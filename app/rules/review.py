"""Everything that the rules say of one run, as the store keeps it beside the run."""

from collections.abc import Mapping, Sequence
from typing import Any

from catlab.app.phases.base import Row, StoredRecord
from catlab.app.rules.exclusions import exclusion_reasons, warnings_after
from catlab.app.rules.flags import bot_flags
from catlab.app.store.runs import Review, Run
from catlab.app.studies.design import Cell
from catlab.app.studies.played import labelled_trials, right_answers
from catlab.models.trials import NONE


def review_run(
    run: Run,
    cell: Cell,
    records: Sequence[StoredRecord],
    rows: Sequence[Row],
    answers: Mapping[str, Any] | None = None,
) -> Review:
    """`rows` are the run's rows of the trial table, and `answers` its closing answers."""
    rules = cell.study.rules
    shortest_ms = [phase.shortest_trial_ms(cell) for phase in cell.phases]
    return Review(
        exclusions=exclusion_reasons(
            rows,
            rules,
            other_trials=records,
            technical_problem=bool(answers and answers["technical_problem"]),
        ),
        flags=bot_flags(
            records,
            webdriver=bool(run.device.get("webdriver")),
            elapsed_ms=1000 * (max(record["received_at"] for record in records) - run.started_at),
            shortest_ms=0
            if run.simulated
            else sum(
                shortest_ms[cell.trials[record["trial"] - 1].phase]
                for record in records[:-1]
                if not record["interrupted"]
            ),
        ),
        warnings=len(warnings_after(rows, rules)),
        accuracy=accuracy_of(cell, records, rows),
        on_time_share=_share(
            [
                _on_time(row, cell.study.timing.stimulus_ms)
                for row in rows
                if row["stimulus_ms"] is not None and row["frame_ms"] is not None
            ]
        ),
    )


def accuracy_of(cell: Cell, records: Sequence[StoredRecord], rows: Sequence[Row]) -> float | None:
    """In a study without feedback, people decide which key means which category."""
    is_taught = any(trial.feedback for trial in cell.trials_of("categorize"))
    if is_taught or not (trials := labelled_trials(cell, records)):
        return _share([row["correct"] for row in rows])
    response = trials.response[: trials.played]
    return _share(((response == right_answers(trials)) & (response != NONE)).tolist())


def _on_time(row: Row, planned_ms: float) -> bool:
    # The extra millisecond covers the rounding of browsers' clocks.
    return abs(row["stimulus_ms"] - planned_ms) <= row["frame_ms"] / 2 + 1


def _share(hits: list[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None
