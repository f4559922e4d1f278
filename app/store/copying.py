"""Copying one database into another, of either kind."""

from collections.abc import Callable, Iterator

import sqlalchemy as sa

from catlab.app.store import tables
from catlab.app.store.database import Database

ROWS_AT_ONCE = 2000
CACHES = (tables.attempts, tables.summaries, tables.summary_files)
LASTING_TABLES = [table for table in tables.metadata.sorted_tables if table not in CACHES]


def copy_database(
    source: Database, target: Database, after_batch: Callable[[], None] = lambda: None
) -> Iterator[str]:
    """Replaces the target's rows with the source's at one moment, or, if cut short, does nothing.

    Yields each table's name once it is copied.
    """
    with source.snapshot() as reader, target.writing() as writer:
        for table in reversed(LASTING_TABLES):
            writer.execute(table.delete())
        for table in LASTING_TABLES:
            rows = reader.execute(table.select().execution_options(yield_per=ROWS_AT_ONCE))
            for batch in rows.mappings().partitions():
                writer.execute(table.insert(), [dict(row) for row in batch])
                after_batch()
            serial = table.autoincrement_column
            if serial is not None and not target.is_sqlite:
                sequence = sa.func.pg_get_serial_sequence(table.name, serial.name)
                writer.execute(sa.select(sa.func.setval(sequence, sa.func.max(serial))))
            yield table.name
    target.cache.clear()
