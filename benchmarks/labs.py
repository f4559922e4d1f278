"""Large labs, made quickly: a few people are simulated, and their rows are then copied."""

import secrets

import numpy as np
import sqlalchemy as sa

from catlab.app.design.phases.base import Row
from catlab.app.fitting.simulated_runs import simulate_run
from catlab.app.store import tables
from catlab.app.store.lab import Lab
from catlab.app.store.studies import require_study
from catlab.app.web.factory import create_app
from tests.support.participant import Participant

TIMEOUT_SHARE = 0.03


def simulate_people(lab: Lab, study: str, count: int, rng: np.random.Generator) -> None:
    """They miss some deadlines, and every tenth reports a technical problem."""
    client = create_app(lab).test_client()
    for number in range(count):
        person = Participant(client, study, f"?id={secrets.token_hex(12)}").begin(simulated=True)
        records = [_as_sent(record, person, rng) for record in simulate_run(person.cell, rng)]
        person.complete(records, technical_problem=number % 10 == 9)


def _as_sent(record: Row, person: Participant, rng: np.random.Generator) -> Row:
    """A timed trial gets what a browser would have measured, since that too must be read."""
    if "feedback_shown" not in record:
        return record | {"started_at_ms": 0}
    if rng.random() < TIMEOUT_SHARE:
        return person.timeout(record["trial"])
    return person.record(record["trial"], stimulus_ms=round(rng.normal(200, 0.1), 1)) | record


def copy_runs(lab: Lab, study: str, total: int) -> None:
    """Makes the study's runs up to `total`, with their trials and fits."""
    of_study = tables.runs.c.study_id == require_study(lab.db, study).id
    with lab.db.writing() as connection:
        originals = connection.execute(tables.runs.select().where(of_study)).mappings().all()
        for number in range(len(originals), total):
            original = originals[number % len(originals)]
            own = {name: f"p{secrets.token_hex(6)}" for name in ("participant", "token_hash")}
            values = {**original, **own, "platform_id": secrets.token_hex(12)}
            del values["id"]
            copy_id = connection.scalar(tables.runs.insert().returning(tables.runs.c.id), values)
            for table in (tables.trials, tables.fits):
                columns = [sa.literal(copy_id), *list(table.c)[1:]]
                rows = sa.select(*columns).where(table.c.run_id == original["id"])
                connection.execute(table.insert().from_select(table.c.keys(), rows))
        # Real times never repeat, and the CSV writer would be flattered by ones that did.
        trials = tables.trials.c
        own_ms = (trials.run_id * 0.0137 + trials.trial) / 100
        times = {"rt_ms": trials.rt_ms + own_ms, "started_at_ms": 1.7e12 + 270_000 * own_ms}
        in_study = trials.run_id.in_(sa.select(tables.runs.c.id).where(of_study))
        connection.execute(tables.trials.update().where(in_study).values(times))
