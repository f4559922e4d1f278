"""Reading trials and events."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json

from catlab.app.store import tables
from catlab.app.store.database import Database, in_batches

Records = list[dict[str, Any]]
t, r = tables.trials.c, tables.runs.c
_RECORDS = (
    sa.select(
        t.run_id,
        sa.cast(t.detail, sa.Text),
        t.trial,
        t.outcome,
        t.rt_ms,
        t.started_at_ms,
        t.received_at,
    )
    .where(t.run_id.in_(sa.bindparam("run_ids", expanding=True)))
    .order_by(t.run_id, t.trial)
)


def read_records(
    connection: sa.Connection, run_ids: Sequence[int], *conditions: sa.ColumnElement[bool]
) -> dict[int, Records]:
    records: dict[int, Records] = {run_id: [] for run_id in run_ids}
    rows = connection.execute(_RECORDS.where(*conditions), {"run_ids": run_ids}).all()
    for run_id, detail, trial, outcome, rt_ms, started_at_ms, received_at in rows:
        record = from_json(detail)
        record.update(
            trial=trial,
            outcome=outcome,
            rt_ms=rt_ms,
            started_at_ms=started_at_ms,
            received_at=received_at,
        )
        records[run_id].append(record)
    return records


def records_of(db: Database, run_id: int) -> Records:
    """In order of trial, each with the `received_at` of the server."""
    return next(stream_records(db, [run_id]))


def stream_records(db: Database, run_ids: Sequence[int]) -> Iterator[Records]:
    """The records of each run in turn."""
    for ids in in_batches(run_ids):
        with db.reading() as connection:
            records = read_records(connection, ids)
        yield from records.values()


def records_since_live_fit(db: Database, run_ids: Sequence[int]) -> dict[int, Records]:
    """Unless trials arrived out of order, those that each run's live fit lacks."""
    with db.reading() as connection:
        return read_records(
            connection, run_ids, r.id == t.run_id, r.id.in_(run_ids), t.trial > r.live_trials
        )


def stored_trials(db: Database, run_id: int) -> list[int]:
    with db.reading() as connection:
        query = sa.select(t.trial).where(t.run_id == run_id).order_by(t.trial)
        return list(connection.scalars(query))


def events_of(db: Database, run_id: int) -> list[dict[str, Any]]:
    e = tables.events.c
    query = sa.select(e.kind, e.at_ms, e.trial, e.detail).where(e.run_id == run_id)
    with db.reading() as connection:
        return [dict(row) for row in connection.execute(query.order_by(e.at_ms)).mappings()]
