"""Everything that the rules say of one run, as the store keeps it beside the run."""

from collections.abc import Mapping, Sequence
from typing import Any

from catlab.app.data.played import labelled_trials
from catlab.app.design.phases.base import Row, StoredRecord
from catlab.app.design.plans import Cell
from catlab.app.design.rules import MIN_MS_AN_ITEM, bot_flags, exclusion_reasons, warnings_after
from catlab.app.store.runs import Review, Run
from catlab.models.scoring import is_correct


def review_run(
    run: Run,
    cell: Cell,
    records: Sequence[StoredRecord],
    rows: Sequence[Row],
    answers: Mapping[str, Any] | None = None,
) -> Review:
    """Applies the study's rules to a run, from its rows of the trial table and closing answers."""
    rules = cell.study.rules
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
            shortest_ms=_shortest_ms(cell, records),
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


def _shortest_ms(cell: Cell, records: Sequence[StoredRecord]) -> float:
    """The least time in which these records can be made. What they claim can only lengthen it.

    An interrupted trial counts in full, since taking the task up again takes about as long.
    """
    timed_ms = [phase.shortest_trial_ms(cell) for phase in cell.phases]
    total_ms = 0.0
    for record in records:
        trial = cell.trials[record["trial"] - 1]
        # The last record is sent before its feedback and its blank.
        played_ms = 0 if record is records[-1] else timed_ms[trial.phase]
        total_ms += max(played_ms, record["rt_ms"] or 0, MIN_MS_AN_ITEM * len(trial.items))
    return total_ms


def accuracy_of(cell: Cell, records: Sequence[StoredRecord], rows: Sequence[Row]) -> float | None:
    """Scores a run, for the dashboard and the bonus. Someone who was never taught is held to the
    keys that they chose."""
    # Once anyone has been taught, the rows say all, and no plan needs to be built.
    trials = None if any(row["feedback"] for row in rows) else labelled_trials(cell, records)
    if trials is None or not trials.chose_mapping:
        return _share([row["correct"] for row in rows])
    return float(is_correct(trials, trials.response[: trials.played, None]).mean())


def _on_time(row: Row, planned_ms: float) -> bool:
    # The extra millisecond covers the rounding of browsers' clocks.
    return abs(row["stimulus_ms"] - planned_ms) <= row["frame_ms"] / 2 + 1


def _share(hits: list[bool]) -> float | None:
    return sum(hits) / len(hits) if hits else None
