"""Windows and macOS, through stand-ins, and PostgreSQL databases that are not in UTF-8."""

import errno
import fcntl
import os
import stat
import subprocess
import sys
from contextlib import closing, nullcontext
from pathlib import Path
from unittest import mock

import psycopg
import pytest

from catlab.app.cli import COMMANDS
from catlab.app.disk import write_durably
from catlab.app.errors import InputError
from catlab.app.store.lab import open_lab
from catlab.app.web.factory import create_app
from tests.support.own_images import image_files, write_folder
from tests.support.participant import Participant
from tests.support.small_study import small_source
from tests.support.studies import add_study

NEED_A_LAB = (
    *("serve", "demo", "worker", "status short", "export short --out export", "password me"),
    *("backup lab.zip", "restore short.toml", "classify in-the-lab --data ."),
)
F_FULLFSYNC = 51


def on_windows(folder, commands, then=""):
    """Runs catlab's commands and then some Python. Gives what they print, refusals included."""
    (folder / "short.toml").write_text(small_source(name="short"), "utf-8")
    code = f"""
import click, catlab.app.cli
for command in {commands!r}:
    try:
        catlab.app.cli.main(command.split(), standalone_mode=False)
    except click.ClickException as error:
        print("Refused:", error.message)
{then}"""
    python = [sys.executable, "-P"]
    stand_in = Path(__file__).parents[1] / "support" / "windows.py"
    done = subprocess.run([*python, stand_in, code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_windows_runs_what_needs_no_lab(tmp_path):
    write_folder(tmp_path / "images", image_files())
    commands = [
        *(f"{name} --help" for name in COMMANDS if name not in ("serve", "demo", "worker")),
        "new birds --images images",
        "check birds.toml --sheet birds.png",
        "check short.toml",
        "lists short.toml --out lists.csv",
        "simulate short.toml --model guess --participants 3 --jobs 1 --out trials.csv",
        "fit trials.csv --models guess --out fits",
        "analyze trials.csv --models guess --out report",
    ]
    python = "catlab.fit(catlab.simulate('short.toml', 'guess', 2), ['guess'])"
    assert "Refused" not in on_windows(tmp_path, commands, python)
    assert (tmp_path / "report" / "report.html").exists()


def test_windows_is_told_where_a_lab_can_run(tmp_path):
    lines = on_windows(tmp_path, NEED_A_LAB).splitlines()
    assert ["Docker or WSL" in line for line in lines] == [True] * len(NEED_A_LAB)
    assert not (tmp_path / "catlab-data").exists()


def test_sqlite_flushes_the_drives_own_cache(lab):
    with lab.db.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


@pytest.fixture
def macos(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(fcntl, "F_FULLFSYNC", F_FULLFSYNC, raising=False)


def test_macos_flushes_a_files_content_and_then_its_name(macos, monkeypatch, tmp_path):
    path, flushed = tmp_path / "file", []

    def flush(descriptor, command):
        status = os.fstat(descriptor)
        what = "folder" if stat.S_ISDIR(status.st_mode) else status.st_size
        flushed.append((command, what, path.exists()))

    monkeypatch.setattr(fcntl, "fcntl", flush)
    write_durably(path, b"whole")
    assert flushed == [(F_FULLFSYNC, 5, False), (F_FULLFSYNC, "folder", True)]


@pytest.mark.parametrize(("code", "written"), [(errno.ENOTSUP, True), (errno.EIO, False)])
def test_a_share_without_a_full_flush_takes_files_but_a_failing_drive_does_not(
    macos, monkeypatch, tmp_path, code, written
):
    def flush(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "fcntl", flush)
    with nullcontext() if written else pytest.raises(OSError):
        write_durably(tmp_path / "file", b"whole")
    assert [path.name for path in tmp_path.iterdir()] == ["file"] * written


@pytest.mark.parametrize(("query", "mode"), [("", "disable"), ("?gssencmode=prefer", "prefer")])
def test_macos_tries_no_kerberos_unless_asked(postgres, monkeypatch, tmp_path, query, mode):
    url, connect, modes = postgres.new_database(), psycopg.connect, set()

    def connect_as_libpq_documents(*arguments, **options):
        modes.add(options.get("gssencmode") or os.environ.get("PGGSSENCMODE") or "prefer")
        return connect(*arguments, **options)

    monkeypatch.setattr(psycopg, "connect", connect_as_libpq_documents)
    monkeypatch.setattr(sys, "platform", "darwin")
    with mock.patch.dict(os.environ):
        os.environ.pop("PGGSSENCMODE", None)
        open_lab(tmp_path, database_url=url + query).db.close()
    assert modes == {mode}


def test_an_sql_ascii_database_keeps_any_text(postgres, tmp_path):
    lab = open_lab(tmp_path, database_url=postgres.new_database("SQL_ASCII"))
    with closing(lab.db):
        add_study(lab, small_source(name="short", title="分类"), draw=True)
        lab.db.close()  # the setting must hold for later connections too
        person = Participant(create_app(lab).test_client(), "short").begin()
        person.complete(comments="分类")
        assert (person.run.answers["comments"], person.cell.study.title) == ("分类", "分类")


def test_no_lab_is_begun_in_a_database_that_holds_only_some_alphabets(postgres, tmp_path):
    with pytest.raises(InputError, match=r"LATIN1.*UTF8"):
        open_lab(tmp_path, database_url=postgres.new_database("LATIN1"))


def test_a_lab_that_is_in_such_a_database_already_still_opens(postgres, tmp_path):
    url = postgres.new_database("LATIN1")
    with mock.patch("catlab.app.store.database._refuse_narrow_encoding"):
        open_lab(tmp_path, database_url=url)
    with closing(open_lab(tmp_path, database_url=url).db) as db:
        db.ping()
