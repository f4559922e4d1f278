import subprocess
import sys

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from catlab.app.errors import InputError
from catlab.app.store.tables import metadata

pytestmark = pytest.mark.both_databases


def test_the_migrations_make_exactly_the_tables(lab):
    with lab.db.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_servers_that_start_together_migrate_safely(tmp_path, database_url):
    script = (
        "import pathlib, alembic.command, catlab.app.store.lab as lab; print(flush=True); input();"
        f"print(lab.open_lab(pathlib.Path('data'), database_url={database_url!r}).secret_key())"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": tmp_path}
    servers = [subprocess.Popen([sys.executable, "-c", script], **pipes) for _ in range(3)]
    for server in servers:
        server.stdout.readline()
    for server in servers:
        print(file=server.stdin, flush=True)
    secrets = {server.communicate()[0] for server in servers}
    assert [server.returncode for server in servers] == [0, 0, 0]
    assert len(secrets) == 1


def test_a_database_from_a_later_release_is_refused(lab):
    with lab.db.writing() as connection:
        connection.execute(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer catlab"):
        lab.db.migrate()
