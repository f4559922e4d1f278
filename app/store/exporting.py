"""Reading whole studies quickly, for the export and the analyses."""

from collections.abc import Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from catlab.app.store import tables
from catlab.app.store.database import Database, in_batches


def stream_events(db: Database, run_ids: Sequence[int]) -> Iterator[Sequence[Any]]:
    e = tables.events.c
    return _rows_of(db, tables.events.select().order_by(e.run_id, e.at_ms), e.run_id, run_ids)


def stream_decisions(db: Database, run_ids: Sequence[int]) -> Iterator[Sequence[Any]]:
    d = tables.decisions.c
    return _rows_of(db, tables.decisions.select().order_by(d.run_id, d.block), d.run_id, run_ids)


def _rows_of(
    db: Database,
    query: sa.Select[*tuple[Any, ...]],
    run_id: sa.ColumnElement[int],
    run_ids: Sequence[int],
) -> Iterator[Sequence[Any]]:
    for ids in in_batches(run_ids):
        with db.reading() as connection:
            rows = connection.execute(query.where(run_id.in_(ids))).all()
        yield rows
