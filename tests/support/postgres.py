"""A real PostgreSQL server in a temporary folder, on loopback."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    found = debian[-1] if debian else shutil.which(name)
    assert found, f"PostgreSQL's {name} is not installed; `make test` installs it"
    return found


class Postgres:
    def __init__(self, durable=False, settings=(), inside=None):
        self.settings = [*settings, f"fsync={durable}"]
        self.inside = inside
        self.port = free_port()
        self.numbers = itertools.count()
        self.user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="catlab-postgres-", dir=self.inside))
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "catlab", "-E", "UTF8", "--locale=C")
        self.control("start")
        return self

    def __exit__(self, *_):
        self.control("stop", mode="immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [_program(program), "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def control(self, action, mode="fast"):
        options = " -c ".join([f"-h 127.0.0.1 -p {self.port} -k {self.folder}", *self.settings])
        self._run("pg_ctl", action, "-w", "-m", mode, "-l", self.folder / "log", "-o", options)

    def url(self, name):
        return f"postgresql://catlab@127.0.0.1:{self.port}/{name}"

    def new_database(self, encoding="UTF8"):
        name = f"lab{next(self.numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING {encoding}")
        return self.url(name)
