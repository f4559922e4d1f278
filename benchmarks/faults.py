"""The faults of the load benchmark. The full disk is a small tmpfs, so it needs root."""

import contextlib
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from benchmarks.crowd import Crowd
from catlab.app.store.database import UNAVAILABLE
from tests.support.faults import kill_fit_worker, kill_server, kill_web_worker
from tests.support.postgres import Postgres
from tests.support.server import wait_for

FULL_FOR_S = 2
DISK_BYTES, SPARE_BYTES = 4 * 2**30, 16 * 2**20
# As on a copy-on-write file system. Otherwise PostgreSQL goes on committing, safely, into log
# files that it has made in advance, and a disk that is full for seconds is no fault at all.
LOG_NEEDS_SPACE = ("wal_init_zero=off", "wal_recycle=off")


def _mount(folder: Path, options: str) -> None:
    subprocess.run(["mount", "-t", "tmpfs", "-o", options, "tmpfs", folder], check=True)


@contextlib.contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    folder.mkdir()
    _mount(folder, f"size={DISK_BYTES}")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


class Faults:
    def __init__(self, crowd: Crowd, postgres: Postgres | None) -> None:
        self.crowd, self.server, self.postgres = crowd, crowd.server, postgres
        self.inflicted: Counter[str] = Counter()
        self.while_playing = 0
        self.saves_while_full = 0

    def inflict(self, count: int, over_s: float) -> None:
        kinds: dict[str, Callable[[], None]] = {
            "web worker killed": partial(kill_web_worker, self.server),
            "fit worker killed": partial(kill_fit_worker, self.server),
            "server killed": partial(kill_server, self.server),
            "disk filled": self._fill_disk,
        }
        if self.postgres:
            kinds["PostgreSQL restarted"] = self._restart_postgres
        order = (list(kinds) * count)[:count]
        random.shuffle(order)
        began = time.monotonic()
        for index, name in enumerate(order):
            time.sleep(max(0.2, began + over_s * index / count - time.monotonic()))
            self.while_playing += self.crowd.finished < len(self.crowd.robots)
            kinds[name]()
            self.inflicted[name] += 1

    def _restart_postgres(self) -> None:
        def restarted() -> bool:
            assert self.postgres
            # After a full disk, it may stop by itself just as it is told to.
            with contextlib.suppress(subprocess.CalledProcessError):
                self.postgres.control("restart", "immediate")
                return True
            return False

        wait_for(restarted, "PostgreSQL to restart")

    def _fill_disk(self) -> None:
        disk = self.server.data
        _mount(disk, f"remount,size={shutil.disk_usage(disk).used + SPARE_BYTES}")
        with tempfile.TemporaryFile(dir=disk, buffering=0) as filler:
            with self._postgres_log_ended() if self.postgres else self._sqlite_log_emptied():
                _keep_full(filler, 0)
            _keep_full(filler, 1)  # answers that are already on their way
            before = len(self.crowd.saves)
            _keep_full(filler, FULL_FOR_S)
            self.saves_while_full += len(self.crowd.saves) - before
        _mount(disk, f"remount,size={DISK_BYTES}")
        if self.postgres:  # it stops when it cannot write its log
            self._restart_postgres()

    @contextlib.contextmanager
    def _postgres_log_ended(self) -> Iterator[None]:
        """The last page of PostgreSQL's log would have room for a few more commits."""
        db = self.server.lab.db
        db.close()  # its connections may have died in an earlier fault
        yield
        with contextlib.suppress(*UNAVAILABLE), db.reading() as connection:
            connection.exec_driver_sql("SELECT pg_switch_wal()")

    @contextlib.contextmanager
    def _sqlite_log_emptied(self) -> Iterator[None]:
        """SQLite reuses its log's space, so the disk is full to it only once the log is empty."""
        db = self.server.lab.db
        with db.turn_to_write(), db.reading() as connection:
            checkpoint = partial(connection.exec_driver_sql, "PRAGMA wal_checkpoint(TRUNCATE)")
            wait_for(lambda: not checkpoint().scalar(), "SQLite's readers")
            yield


def _keep_full(filler: IO[bytes], for_s: float) -> None:
    until = time.monotonic() + for_s
    while True:
        try:
            filler.write(bytes(2**20))
        except OSError:
            if time.monotonic() >= until:
                return
            time.sleep(0.005)
