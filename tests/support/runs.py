"""Reading a study's runs straight from the database."""

from catlab.app.store import tables
from catlab.app.store.runs import select_runs


def runs_of_study(db, study_id, *, include_pilots=False):
    with db.reading() as connection:
        runs = select_runs(connection, tables.runs.c.study_id == study_id)
    return [run for run in runs if include_pilots or not run.pilot]
