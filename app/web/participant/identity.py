"""The name under which a browser keeps a run. Only the token kept there opens the run."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress

from catlab.app.design.links import BadLinkError, read_arrival
from catlab.app.store.database import Database
from catlab.app.store.enrolment import run_of_platform_id, versions_with_runs
from catlab.app.store.studies import StoredStudy, design_of


def identity_of(study: StoredStudy, platform_id: str | None, pilot: bool) -> dict[str, str | bool]:
    """Browsers hold runs under these names, so the formula must never change."""
    digest = hashlib.sha256(repr((study.pilot_key, pilot, platform_id)).encode()).hexdigest()
    return {"identity": digest[:32], "anonymous": platform_id is None}


def returning_ids(db: Database, study: StoredStudy, query: Mapping[str, str]) -> list[str | None]:
    """The ids under which someone with this link may have begun, spelt as their runs have them.

    Each version reads the link in its own way. None comes last, if one of them finds no id in it.
    """
    read = []
    for version_id in dict.fromkeys([study.version_id, *versions_with_runs(db, study)]):
        with suppress(BadLinkError):
            recruitment = design_of(db, version_id).study.recruitment
            read.append(read_arrival(recruitment, query).platform_id)
    with db.reading() as connection:
        runs = [run_of_platform_id(connection, study, each) for each in dict.fromkeys(read)]
    return [run.platform_id for run in runs if run] + [None] * (None in read)
