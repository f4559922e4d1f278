"""Which versions of studies a lab still needs the stimuli of."""

import sqlalchemy as sa

from catlab.app.store import tables
from catlab.app.store.database import Database


def versions_in_use(db: Database) -> list[tuple[int, str, int]]:
    """The id, study and number of each study's newest version, and of every one that has a run."""
    c = tables.versions.c
    newest = sa.select(sa.func.max(c.id)).group_by(c.study_id).correlate(None)
    played = sa.select(tables.runs.c.version_id)
    query = (
        sa.select(c.id, tables.studies.c.name, c.number)
        .join(tables.studies)
        .where(c.id.in_(newest) | c.id.in_(played))
    )
    with db.reading() as connection:
        return [(row.id, row.name, row.number) for row in connection.execute(query.order_by(c.id))]
