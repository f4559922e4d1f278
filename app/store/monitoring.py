"""Where each run stands, with counts and lists. They read the runs' own columns, never trials."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

import sqlalchemy as sa

from catlab.app.design.plans import Design
from catlab.app.store import tables
from catlab.app.store.database import Database
from catlab.app.store.enrolment import holds_a_place
from catlab.app.store.headcount import Headcount, Standing
from catlab.app.store.log import write_log
from catlab.app.store.runs import RUN_COLUMNS, USABLE, Run
from catlab.app.store.studies import StoredStudy, design_of

c = tables.runs.c
CellKey = tuple[str, int, int]

GOOD_TIMING, FAIR_TIMING = 0.99, 0.95  # shares of stimuli that lasted as planned
SORT_COLUMNS = {
    "participant": c.participant,
    "platform_id": c.platform_id,
    "condition": c.condition,
    "trials": c.trial_count,
    "accuracy": c.accuracy,
    "alignment": c.alignment,
    "timing": c.on_time_share,
    "started": c.started_at,
    "seen": c.last_seen_at,
}


@dataclass(frozen=True)
class Selection:
    study_id: int
    pilots: bool
    group: str = "all"
    condition: str = ""
    search: str = ""


def standing_in(db: Database, study_id: int) -> sa.ColumnElement[Standing]:
    """Where a run of the study stands. No one is excluded until they finish or fall silent."""
    v = tables.versions.c
    with db.reading() as connection:
        newest = connection.scalar(sa.select(sa.func.max(v.id)).where(v.study_id == study_id))
    stale_minutes = design_of(db, newest).study.recruitment.stale_minutes
    return sa.case(
        (c.state == "withdrawn", "withdrawn"),
        (USABLE, "usable"),
        ((c.state == "active") & (c.last_seen_at > time.time() - 60 * stale_minutes), "playing"),
        else_="excluded",
    )


def standings(
    db: Database, study_id: int, *conditions: sa.ColumnElement[bool], order: Any = c.id
) -> list[tuple[Run, Standing]]:
    query = sa.select(*RUN_COLUMNS, standing_in(db, study_id))
    query = query.where(c.study_id == study_id, *conditions).order_by(order, c.id)
    with db.reading() as connection:
        return [(Run(*row[:-1]), row[-1]) for row in connection.execute(query)]


def find_run(db: Database, study_id: int, participant: str) -> tuple[Run, Standing] | None:
    if not participant.isprintable():
        return None
    return next(iter(standings(db, study_id, c.participant == participant)), None)


def count_heads(db: Database, study: StoredStudy, pilots: bool) -> Headcount:
    """Of runs that are alike in all that bears on their standing, only one is read."""
    own = sa.select(tables.runs, standing_in(db, study.id).label("standing"))
    runs = own.where(c.study_id == study.id, c.pilot == pilots).subquery().c
    alike = (
        sa.select(sa.func.min(runs.id).label("example"), runs.standing, sa.func.count().label("n"))
        .group_by(runs.standing, runs.state, runs.exclusions, runs.override, runs.trial_count > 0)
        .subquery()
    )
    query = sa.select(*RUN_COLUMNS, alike.c.standing, alike.c.n).where(c.id == alike.c.example)
    with db.reading() as connection:
        rows = connection.execute(query).all()
    groups = ((row.standing, Run(*row[:-2]).exclusion_reasons, row.n) for row in rows)
    return Headcount.of(groups, 0 if pilots else study.erased_count)


def _groups(db: Database, study_id: int) -> Mapping[str, sa.ColumnElement[bool]]:
    standing = standing_in(db, study_id)
    return {
        "all": sa.true(),
        **{name: standing == name for name in get_args(Standing)},
        "unfinished": (c.state == "active") & (standing == "excluded"),
        "responded": c.trial_count > 0,
        "finished": c.finished_at.is_not(None),
        "overruled": c.override.is_not(None),
        "flagged": c.flags != "",
        "simulated": c.simulated,
        "good_timing": c.on_time_share >= GOOD_TIMING,
        "fair_timing": (c.on_time_share >= FAIR_TIMING) & (c.on_time_share < GOOD_TIMING),
        "poor_timing": c.on_time_share < FAIR_TIMING,
    }


def _chosen(db: Database, selection: Selection) -> sa.ColumnElement[bool]:
    conditions = [c.study_id == selection.study_id, c.pilot == selection.pilots]
    if selection.condition:
        conditions.append(c.condition == selection.condition)
    if selection.search:
        ids = (c.participant, c.platform_id)
        conditions.append(
            sa.or_(*(id_.icontains(selection.search, autoescape=True) for id_ in ids))
        )
    return sa.and_(*conditions, _groups(db, selection.study_id)[selection.group])


def count_runs(db: Database, selection: Selection) -> int:
    query = sa.select(sa.func.count()).where(_chosen(db, selection))
    with db.reading() as connection:
        return connection.execute(query).scalar_one()


def list_runs(
    db: Database, selection: Selection, sort: str, descending: bool, limit: int, offset: int = 0
) -> list[tuple[Run, Standing]]:
    order = (SORT_COLUMNS[sort].desc() if descending else SORT_COLUMNS[sort].asc()).nulls_last()
    # Ids alone are sorted, which spares a late page the decoding of every row before it.
    ids = sa.select(c.id).where(_chosen(db, selection)).order_by(order, c.id)
    return standings(db, selection.study_id, c.id.in_(ids.limit(limit).offset(offset)), order=order)


def count_groups(db: Database, selection: Selection, *names: str) -> dict[str, int]:
    """Of these groups, or else of all."""
    groups = _groups(db, selection.study_id)
    counts = [sa.func.count().filter(groups[name]).label(name) for name in names or groups]
    query = sa.select(*counts).where(_chosen(db, selection))
    with db.reading() as connection:
        return dict(connection.execute(query).one()._mapping)


def count_cells(
    db: Database, selection: Selection, design: Design
) -> dict[CellKey, tuple[int, int]]:
    """Each cell's usable runs, and the others that hold a place in it."""
    key, count = (c.condition, c.list, c.key_order), sa.func.count()
    query = sa.select(*key, count.filter(USABLE), count.filter(~USABLE))
    query = query.where(_chosen(db, selection), holds_a_place(design)).group_by(*key)
    with db.reading() as connection:
        return {(row[0], row[1], row[2]): (row[3], row[4]) for row in connection.execute(query)}


def count_flags(db: Database, selection: Selection) -> Counter[str]:
    query = sa.select(c.flags, sa.func.count()).where(_chosen(db, selection), c.flags != "")
    flags: Counter[str] = Counter()
    with db.reading() as connection:
        for joined, count in connection.execute(query.group_by(c.flags)):
            flags.update(dict.fromkeys(joined.split(";"), count))
    return flags


def count_visits(db: Database, selection: Selection) -> Counter[str]:
    v = tables.visits.c
    query = sa.select(v.stage, sa.func.count()).where(
        v.study_id == selection.study_id, v.pilot == selection.pilots
    )
    with db.reading() as connection:
        return Counter({row[0]: row[1] for row in connection.execute(query.group_by(v.stage))})


def mean_duration_s(db: Database, selection: Selection) -> float | None:
    query = sa.select(sa.func.avg(c.finished_at - c.started_at)).where(_chosen(db, selection))
    with db.reading() as connection:
        return connection.scalar(query)


def note_export(db: Database, study_id: int, author: str, note: str) -> None:
    with db.writing() as connection:
        write_log(connection, author, "downloaded the data", note, study_id=study_id)
