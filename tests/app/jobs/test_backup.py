import sqlite3
import zipfile
from contextlib import closing

import pytest
from click.testing import CliRunner

from catlab.app.cli import main
from catlab.app.errors import InputError
from catlab.app.jobs.backup import back_up, restore
from catlab.app.store.copying import LASTING_TABLES
from catlab.app.store.lab import DATABASE_FILE, open_lab
from catlab.app.web.factory import create_app
from tests.support.dashboard import Admin, add_account
from tests.support.participant import Participant
from tests.support.small_study import small_source
from tests.support.studies import add_study


def contents(lab):
    with lab.db.reading() as connection:
        return {
            table.name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for table in LASTING_TABLES
        }


@pytest.fixture
def backup(lab, client, tmp_path):
    add_study(lab, small_source(), draw=True)
    (lab.asset_folder / "upload.webp").write_bytes(b"an uploaded image")
    Participant(client, query="id=a").begin().complete(comments="分类")
    Participant(client).begin()
    back_up(lab, tmp_path / "backup.zip")
    return tmp_path / "backup.zip"


@pytest.mark.both_databases
@pytest.mark.parametrize("into", ["sqlite", "postgres"])
def test_a_backup_restores_whole_into_either_database(lab, backup, tmp_path, postgres, into):
    url = postgres.new_database() if into == "postgres" else None
    restored = open_lab(tmp_path / "restored", database_url=url)
    with closing(restored.db):
        restore(restored, backup, overwrite=False)
        assert contents(restored) == contents(lab)
        assert (restored.asset_folder / "upload.webp").read_bytes() == b"an uploaded image"
        assert Participant(create_app(restored).test_client()).begin().run.id == 3


def test_restore_overwrites_only_when_asked(lab, client, backup):
    before = contents(lab)
    Participant(client).begin()
    command = ["restore", str(backup), "--data", str(lab.folder)]
    refusal = CliRunner().invoke(main, command)
    assert (refusal.exit_code, "--overwrite" in refusal.stderr) == (1, True)
    assert len(contents(lab)["runs"]) == 3
    assert CliRunner().invoke(main, [*command, "--overwrite"]).exit_code == 0
    assert contents(lab) == before


def test_restore_leaves_a_running_server_alone(lab, backup):
    with lab.in_use(), pytest.raises(InputError, match="running server"):
        restore(lab, backup, overwrite=True)


def test_a_damaged_backup_changes_nothing(lab, backup):
    before, whole = contents(lab), backup.read_bytes()
    for damaged in (whole[:-100], whole[:500] + bytes(100) + whole[600:]):
        backup.write_bytes(damaged)
        with pytest.raises(InputError, match="not a whole catlab backup"):
            restore(lab, backup, overwrite=True)
    assert contents(lab) == before


def emptied(path):
    path.write_bytes(b"")


def not_a_database(path):
    path.write_bytes(b"trial,response\n" * 100)


def cut_short(path):
    path.write_bytes(path.read_bytes()[:20_000])


def with_a_blank_index(path):
    """Which copying the tables would never read."""
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT rootpage FROM sqlite_master WHERE tbl_name = 'runs' AND type = 'index'"
        (page,) = database.execute(query).fetchone()
        (size,) = database.execute("PRAGMA page_size").fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))


def edited(script):
    def edit(path):
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)

    return edit


def foreign(script):
    return lambda path: (emptied(path), edited(script)(path))


SPOILED = {
    "empty": emptied,
    "text": not_a_database,
    "cut short": cut_short,
    "blank page": with_a_blank_index,
    "foreign": foreign("CREATE TABLE recipes (name)"),
    "foreign, with Alembic": foreign("CREATE TABLE alembic_version AS SELECT 'ab' version_num"),
    "no rows": edited(";".join(f"DELETE FROM {table.name}" for table in LASTING_TABLES)),
    "no trials table": edited("DROP TABLE trials"),
    "trials of no run": edited("DELETE FROM runs"),
    "broken JSON": edited("UPDATE runs SET device = '{'"),
}


@pytest.mark.parametrize("spoil", SPOILED.values(), ids=SPOILED)
def test_a_sound_zip_of_an_unsound_database_changes_nothing(lab, backup, tmp_path, spoil):
    with zipfile.ZipFile(backup) as archive:
        archive.extract(DATABASE_FILE, tmp_path)
    spoil(tmp_path / DATABASE_FILE)
    with zipfile.ZipFile(backup, "w") as archive:
        archive.write(tmp_path / DATABASE_FILE, DATABASE_FILE)
        archive.writestr("assets/upload.webp", "another image")
    before = contents(lab)
    with pytest.raises(InputError, match="Nothing was changed"):
        restore(lab, backup, overwrite=True)
    assert contents(lab) == before
    assert (lab.asset_folder / "upload.webp").read_bytes() == b"an uploaded image"


def test_a_zip_of_the_data_folder_keeps_the_trials_in_sqlites_log(lab, client, backup):
    lab.db.empty_log()
    Participant(client).begin().complete()
    before = contents(lab)
    with zipfile.ZipFile(backup, "w") as archive:
        for name in (DATABASE_FILE, f"{DATABASE_FILE}-wal"):
            archive.write(lab.folder / name, name)
    restore(lab, backup, overwrite=True)
    assert contents(lab) == before


def test_accounts_alone_are_data_that_restore_does_not_overwrite_unasked(backup, tmp_path):
    other = open_lab(tmp_path / "other")
    with closing(other.db):
        add_account(other)
        with pytest.raises(InputError, match="--overwrite"):
            restore(other, backup, overwrite=False)


def test_a_restore_brings_back_no_login(lab, app, tmp_path):
    admin = Admin(app)
    back_up(lab, tmp_path / "backup.zip")
    restore(lab, tmp_path / "backup.zip", overwrite=True)
    assert admin.get("/admin/members").status_code == 302


def test_backup_does_not_replace_a_file(lab, backup):
    with pytest.raises(InputError, match="exists already"):
        back_up(lab, backup)
