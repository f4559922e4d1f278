"""Studies and their versions. A version never changes once it is written."""

import logging
import secrets
import time
from dataclasses import dataclass
from typing import Literal

import sqlalchemy as sa

from catlab.app.design import StudyError
from catlab.app.design.cell_changes import describe_cell_changes
from catlab.app.design.plans import Design
from catlab.app.design.readiness import opening_problems
from catlab.app.errors import InputError
from catlab.app.store import tables
from catlab.app.store.database import Database
from catlab.app.store.log import write_log

logger = logging.getLogger(__name__)

Status = Literal["draft", "open", "paused", "closed"]


@dataclass(frozen=True)
class StoredStudy:
    id: int  # a deleted draft's may be used again, so nothing is cached by it
    name: str
    status: Status
    pilot_key: str
    erased_count: int
    created_at: float
    version_id: int  # of the newest version
    version: int


@dataclass(frozen=True)
class Version:
    id: int
    number: int
    author: str
    created_at: float
    source: str


_STUDIES = (
    sa.select(
        tables.studies,
        sa.func.max(tables.versions.c.id).label("version_id"),
        sa.func.max(tables.versions.c.number).label("version"),
    )
    .join(tables.versions)
    .group_by(tables.studies.c.id)
)


def list_studies(db: Database) -> list[StoredStudy]:
    with db.reading() as connection:
        rows = connection.execute(_STUDIES.order_by(tables.studies.c.name))
        return [StoredStudy(**row) for row in rows.mappings()]


def find_study(db: Database, name: str) -> StoredStudy | None:
    if not name.isprintable():
        return None
    with db.reading() as connection:
        return _find(connection, name)


def require_study(db: Database, name: str) -> StoredStudy:
    if study := find_study(db, name):
        return study
    names = ", ".join(study.name for study in list_studies(db)) or "none"
    raise InputError(f"There is no study named {name} in this data folder. It has: {names}.")


def lock_study(connection: sa.Connection, name: str) -> StoredStudy | None:
    """The study, held against other writers until the transaction ends."""
    held = sa.select(tables.studies.c.id).where(tables.studies.c.name == name)
    connection.execute(held.with_for_update(key_share=True))
    return _find(connection, name)


def _find(connection: sa.Connection, name: str) -> StoredStudy | None:
    row = connection.execute(_STUDIES.where(tables.studies.c.name == name)).mappings().first()
    return StoredStudy(**row) if row else None


def list_versions(db: Database, study_id: int) -> list[Version]:
    """Oldest first."""
    c = tables.versions.c
    query = sa.select(c.id, c.number, c.author, c.created_at, c.source).where(
        c.study_id == study_id
    )
    with db.reading() as connection:
        return [Version(*row) for row in connection.execute(query.order_by(c.number))]


def source_of(db: Database, study_id: int, number: int) -> str | None:
    c = tables.versions.c
    with db.reading() as connection:
        return connection.scalar(
            sa.select(c.source).where(c.study_id == study_id, c.number == number)
        )


def design_of(db: Database, version_id: int) -> Design:
    key = ("design", version_id)
    if key not in db.cache:
        query = sa.select(tables.versions.c.design).where(tables.versions.c.id == version_id)
        with db.reading() as connection:
            db.cache[key] = Design.model_validate_json(connection.execute(query).scalar_one())
    return db.cache[key]


def check_successor(existing: StoredStudy | None, design: Design, after: int | None) -> None:
    """Refuses a version that may not follow the study's newest."""
    if after is not None and after != (existing.version if existing else 0):
        taken = ("name", f"The lab already has a study named {design.study.name}.")
        overtaken = ("", "Someone else saved this study a moment ago. Save again to compare.")
        raise StudyError([overtaken if after else taken])
    if existing and existing.status != "draft" and (problems := opening_problems(design)):
        raise StudyError(problems)


def save_version(
    db: Database,
    source: str,
    design: Design,
    author: str,
    *,
    only_if_new: bool = False,
    after: int | None = None,
) -> StoredStudy:
    """Adds a version to the study of that name, which begins as a draft if there is none.

    `after` is the number of the version that it must follow; 0 if the study must be new.
    """
    name, now = design.study.name, time.time()
    with db.writing() as connection:
        study_id = connection.scalar(
            db.insert(tables.studies)
            .values(name=name, status="draft", pilot_key=secrets.token_urlsafe(12), created_at=now)
            .on_conflict_do_nothing()
            .returning(tables.studies.c.id)
        )
        existing = lock_study(connection, name)
        if existing and only_if_new:
            return existing
        check_successor(existing, design, after)
        study_id, number = (existing.id, existing.version + 1) if existing else (study_id, 1)
        connection.execute(
            tables.versions.insert().values(
                study_id=study_id,
                number=number,
                author=author,
                created_at=now,
                source=source,
                design=design.model_dump_json(),
            )
        )
        changes = ""
        if existing and existing.status != "draft":
            changes = describe_cell_changes(design_of(db, existing.version_id), design)
        write_log(connection, author, f"saved version {number}", changes, study_id=study_id)
        saved = _find(connection, name)
    if changes:
        logger.warning("Version %d of %s has other cells. %s", number, name, changes)
    assert saved
    return saved


def set_status(db: Database, name: str, status: Status, author: str) -> None:
    """Runs under way carry on whatever the status; it governs only who may begin."""
    require_study(db, name)
    with db.writing() as connection:
        if not (study := lock_study(connection, name)):
            raise InputError(f"Someone has just deleted {name}.")
        if status == "draft" or (study.status == "draft" and status != "open"):
            raise InputError("A draft can only be opened, and a study cannot become one again.")
        if status == "open" and (problems := opening_problems(design_of(db, study.version_id))):
            raise StudyError(problems)
        connection.execute(
            tables.studies.update().where(tables.studies.c.id == study.id).values(status=status)
        )
        write_log(connection, author, f"set the status to {status}", study_id=study.id)
