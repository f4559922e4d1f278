"""The zips are backups of simulated runs, each written by an earlier schema. Never remake them."""

import json
import sqlite3
import zipfile
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.config import Config

from catlab.app.design.rows import run_rows
from catlab.app.jobs.backup import restore
from catlab.app.store.copying import LASTING_TABLES
from catlab.app.store.database import Database
from catlab.app.store.lab import DATABASE_FILE, open_lab, sqlite_url
from catlab.app.store.payments import batches_of
from catlab.app.store.runs import cell_of, select_runs
from catlab.app.store.trials import records_of
from catlab.app.web.factory import create_app
from tests.support.dashboard import Admin
from tests.support.participant import Participant
from tests.support.pay import PayTab

FIRST, SECOND = (Path(__file__).with_name(f"{nth}_schema.zip") for nth in ("first", "second"))
each_backup = pytest.mark.parametrize("backup", [FIRST, SECOND], ids=["first", "second"])


@pytest.fixture
def folder(tmp_path, backup):
    with zipfile.ZipFile(backup) as archive:
        archive.extractall(tmp_path / "old")
    return tmp_path / "old"


def row_counts(folder):
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as database:
        names = {name for (name,) in database.execute("SELECT name FROM sqlite_master")}
        return {
            table: database.execute(f"SELECT count(*) FROM {table.name}").fetchone()[0]
            for table in LASTING_TABLES
            if table.name in names
        }


def assert_whole(lab, folder, counts):
    with lab.db.reading() as connection:
        for table, count in counts.items():
            assert connection.scalar(sa.select(sa.func.count()).select_from(table)) == count
        runs = {run.participant: run for run in select_runs(connection)}
    admin = Admin(create_app(lab))
    for participant, tasks in json.loads((folder / "rows.json").read_text()).items():
        run = runs[participant]
        cell, records = cell_of(lab.db, run), records_of(lab.db, run.id)
        for kind, rows in tasks.items():
            for then, now in zip(rows, run_rows(cell, records, kind), strict=True):
                assert then.items() <= now.items()
        assert participant in admin.page(f"/admin/studies/{cell.study.name}/runs/{participant}")


@each_backup
def test_its_database_opens_whole(folder):
    counts = row_counts(folder)
    lab = open_lab(folder)
    with closing(lab.db):
        assert_whole(lab, folder, counts)


@pytest.mark.both_databases
@each_backup
def test_its_backup_restores_whole(lab, folder, backup):
    restore(lab, backup, overwrite=False)
    assert_whole(lab, folder, row_counts(folder))


@pytest.mark.parametrize("backup", [SECOND])
def test_its_lists_stand_and_its_runs_can_finish(folder):
    lab = open_lab(folder)
    with closing(lab.db):
        app = create_app(lab)
        for study, token in json.loads((folder / "under_way.json").read_text()).items():
            person = Participant(app.test_client(), study)
            person.token, person.headers = token, {"Authorization": f"Bearer {token}"}
            person.cell = cell_of(lab.db, person.run)
            assert person.complete(person.records()[person.run.trial_count :])["code"]
        pay = PayTab(Admin(app))
        assert pay.lists(1) == [["paid"], ["paid,1.00"]]
        both = {"choice:paid": "approve", "choice:unpaid": "approve"}
        assert pay.send(pay.form(finished="1", **both)) == 3  # the second had been cancelled
        assert pay.lists(3) == [["unpaid"], ["unpaid,1.00"]]


@pytest.mark.both_databases
def test_payments_keep_their_numbers_through_the_migration(tmp_path, database_url):
    with closing(Database(database_url or sqlite_url(tmp_path))) as db:
        config = Config()
        config.set_main_option("script_location", str(files("catlab") / "migrations"))
        with db.writing() as connection:
            config.attributes["connection"] = connection
            command.upgrade(config, "0002")
            for insert in (
                "studies (id, name, status, pilot_key, erased_count, created_at)"
                " VALUES (1, 'a', 'open', 'k', 0, 0)",
                "payments (study_id, platform_id, submission_id, kind, amount_cents, batch,"
                " author, created_at) VALUES (1, 'x', 's', 'bonus', 50, 1, 'ada', 5)",
                "log (study_id, author, action, note, created_at) VALUES"
                " (1, 'ada', 'made payment lists 1', '', 5),"
                " (1, 'bo', 'made payment lists 12', '', 6)",
            ):
                connection.exec_driver_sql(f"INSERT INTO {insert}")
        db.migrate()
        found = [(b.number, b.author, b.cancelled, b.bonus_cents) for b in batches_of(db, 1)]
        assert found == [(12, "bo", True, 0), (1, "ada", False, 50)]
