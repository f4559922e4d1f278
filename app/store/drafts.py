"""Deleting a draft. A study that has been opened can never be one."""

import sqlalchemy as sa

from catlab.app.errors import InputError
from catlab.app.store import tables
from catlab.app.store.database import Database
from catlab.app.store.log import write_log
from catlab.app.store.studies import StoredStudy, lock_study

DELETED = "deleted the draft "
r = tables.runs.c


def count_trials(db: Database, study: StoredStudy) -> int:
    with db.reading() as connection:
        query = sa.select(sa.func.sum(r.trial_count)).where(r.study_id == study.id)
        return connection.scalar(query) or 0


def delete_draft(db: Database, name: str, version_id: int, trials: int, author: str) -> None:
    """Only as the author saw it: at that version, and with that many trials of pilots.

    Its stimulus files stay, since other studies may share them.
    """
    with db.writing() as connection:
        study = lock_study(connection, name)
        if not study or study.version_id != version_id:
            raise InputError("Someone has just edited the study, so it was not deleted.")
        # Counted as they are deleted, so that no trial can arrive in between.
        own = tables.runs.delete().where(r.study_id == study.id)
        runs = connection.execute(own.returning(r.pilot, r.trial_count)).all()
        paid = connection.scalar(sa.exists().where(tables.payments.c.study_id == study.id).select())
        if study.status != "draft" or paid or not all(run.pilot for run in runs):
            raise InputError("A study that has been opened, or has payments, cannot be deleted.")
        if sum(run.trial_count for run in runs) != trials:
            raise InputError(
                "Its pilots have trials that you have not agreed to delete, so nothing was deleted."
            )
        # Its versions and its own log go with it, so the entry is the lab's.
        connection.execute(tables.studies.delete().where(tables.studies.c.id == study.id))
        note = f"Versions: {study.version}. Pilots: {len(runs)}. Trials: {trials:,}."
        write_log(connection, author, DELETED + name, note)
    db.empty_log()


def deleted_names(db: Database) -> set[str]:
    c = tables.log.c
    query = sa.select(c.action).where(c.study_id.is_(None), c.action.startswith(DELETED))
    with db.reading() as connection:
        return {action.removeprefix(DELETED) for action in connection.scalars(query)}
