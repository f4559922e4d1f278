"""Simulated participants on loopback, and what they measure of a server."""

import asyncio
import gc
import posixpath
import re
import sys
import time
from bisect import bisect
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import click
import numpy as np
from pydantic_core import from_json, to_json

from benchmarks.watching import AlignmentLag, keep_dashboard_open
from catlab.app.design.plans import Cell
from catlab.app.fitting.simulated_runs import simulate_run
from catlab.app.jobs.robot import Robot, TurnedAwayError
from catlab.app.store.studies import design_of, require_study, set_status
from catlab.app.web.participant.pages import MOST_FILES_A_PACK
from tests.support.faults import FlakyRobot
from tests.support.postgres import Postgres
from tests.support.server import Server

STUDY = "semi-supervised"
PEOPLE_AN_ADDRESS = 200
SAVE_P99_MS, MOST_BEHIND_S = 100, 5
database_option = click.option(
    "--database", type=click.Choice(["sqlite", "postgres"]), default="sqlite"
)


class Measured(NamedTuple):
    saves_a_second: float
    median_ms: float
    p99_ms: float
    behind_s: float

    @property
    def on_target(self) -> bool:
        return self.p99_ms < SAVE_P99_MS and self.behind_s < MOST_BEHIND_S

    def __str__(self) -> str:
        return (
            f"{self.saves_a_second:.0f} saves/s, median {self.median_ms:.0f} ms, "
            f"p99 {self.p99_ms:.0f} ms; alignment at most {self.behind_s:.1f} s behind"
        )


@contextmanager
def open_server(folder: Path, source: str, postgres: Postgres | None) -> Iterator[Server]:
    url = postgres.new_database() if postgres else None
    with Server(folder, source, database_url=url) as server:
        set_status(server.lab.db, STUDY, "open", "benchmark")
        design = design_of(server.lab.db, require_study(server.lab.db, STUDY).version_id)
        for cell in design.cells:  # loads the compiled models, which would pause the crowd later
            simulate_run(cell, np.random.default_rng())
        server.wait_until_idle()
        yield server


class Person(Robot):
    """Saves over a bare socket, since it shares the cores and a full client costs much more."""

    crowd: "Crowd"
    streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def post(self, call: str, body: dict[str, Any]) -> Any:
        began = time.time()
        answer = await super().post(call, body)
        if call == "run/trials":
            self.crowd.saves.append((time.time(), time.time() - began))
            self.crowd.lag.note(self.script["participant"], len(body["trials"]))
        return answer

    async def attempt(self, call: str, body: dict[str, Any]) -> Any:
        if call != "run/trials":
            return await super().attempt(call, body)
        try:
            status, answer = await self._save(to_json(body))
        except (OSError, asyncio.IncompleteReadError):
            self.hang_up()
            return None
        if 400 <= status < 500:
            raise TurnedAwayError(answer)
        return from_json(answer) if status == 200 else None

    async def _save(self, body: bytes) -> tuple[int, bytes]:
        if not self.streams or self.streams[0].at_eof():
            self.hang_up()
            self.streams = await asyncio.open_connection("127.0.0.1", self.crowd.server.port)
        reader, writer = self.streams
        writer.write(
            f"POST /api/run/trials HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(body)}\r\n"
            f"Content-Type: application/json\r\nAuthorization: Bearer {self.token}\r\n\r\n".encode()
            + body
        )
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.findall(rb"Content-Length: (\d+)", head)[0]))
        if b"Connection: close" in head:
            self.hang_up()
        return int(head.split(maxsplit=2)[1]), answer

    def hang_up(self) -> None:
        if self.streams:
            self.streams[1].close()
        self.streams = None

    async def fetch(self, paths: list[str]) -> None:
        async def get(path: str) -> None:
            async with self.session.get(self.url + path, raise_for_status=True) as response:
                assert await response.read()

        await asyncio.gather(*map(get, paths))

    async def play_from(self, cell: Cell, played: int, speed: float) -> None:
        """As if it had begun earlier: the first `played` trials are sent at once."""
        for_now = {"started_at_ms": 1000 * time.time()}
        records = [record | for_now for record in simulate_run(cell, self.rng)]
        await self.post("run/trials", {"trials": records[:played]})
        next_at = time.time()
        for record in records[played:]:
            lasts_ms = cell.phases[0].shortest_trial_ms(cell) + (record["rt_ms"] or 0)
            next_at += lasts_ms / 1000 / speed
            await asyncio.sleep(next_at - time.time())
            await self.post("run/trials", {"trials": [record]})


class FlakyPerson(FlakyRobot, Person):
    pass


class Crowd:
    def __init__(self, server: Server, speed: float = 1, flaky: bool = False) -> None:
        self.server, self.speed = server, speed
        self.kind = FlakyPerson if flaky else Person
        self.robots: list[Person] = []
        self.cells: list[tuple[str, int, int]] = []  # of those who have begun
        self.finished = 0
        self.saves: list[tuple[float, float]] = []  # when acknowledged, and how long it took
        self.loading_s: list[float] = []
        self.lag = AlignmentLag(server)
        self.started_at = time.time()

    @asynccontextmanager
    async def watched(self) -> AsyncIterator[asyncio.TaskGroup]:
        """A group for people's tasks, with a dashboard open and alignment sampled meanwhile."""
        # Our own pauses would count as the server's latency.
        gc.disable()
        sys.setswitchinterval(0.0005)
        async with asyncio.TaskGroup() as tasks:
            watching = (keep_dashboard_open(self.server, STUDY), self.lag.watch())
            watchers = list(map(tasks.create_task, watching))
            await asyncio.sleep(2)  # logging in hashes a password, which pauses this process
            self.started_at = time.time()
            yield tasks
            for watcher in watchers:
                watcher.cancel()

    async def take_part(self, after_s: float, *, loads: bool = False, played: int = 0) -> None:
        await asyncio.sleep(after_s)
        address = (f"127.0.0.{2 + len(self.robots) // PEOPLE_AN_ADDRESS}", 0)
        connector = aiohttp.TCPConnector(limit=6, local_addr=address)
        session, arrived_at = aiohttp.ClientSession(connector=connector), time.time()
        person = self.kind(
            session, self.server.url, self.server.lab.db, STUDY, np.random.default_rng()
        )
        person.crowd = self
        self.robots.append(person)
        async with session:
            if loads:
                await person.fetch([f"/s/{STUDY}", *player_files()])
            cell = await person.begin()
            self.cells.append(cell.key)
            if loads:
                await person.fetch(packs_of(person.script["assets"]))
                self.loading_s.append(time.time() - arrived_at)
        try:
            await (
                person.play_from(cell, played, self.speed)
                if played
                else person.play(cell, self.speed)
            )
        finally:
            person.hang_up()
        async with aiohttp.ClientSession() as person.session:
            await person.finish()
        self.finished += 1

    def measure(self, since: float, until: float | None = None) -> Measured:
        until = until or time.time()
        took_s = _between(self.saves, since, until)
        median_ms, p99_ms = 1000 * np.percentile(took_s or [0], [50, 99])
        behind_s = max(_between(self.lag.samples, since, until), default=0)
        return Measured(len(took_s) / (until - since), median_ms, p99_ms, behind_s)


def _between(samples: list[tuple[float, float]], since: float, until: float) -> list[float]:
    first, last = (bisect(samples, (moment, 0)) for moment in (since, until))
    return [value for _, value in samples[first:last]]


@cache
def player_files() -> list[str]:
    """The styles and modules that a browser fetches for this study."""
    names = ["player.css", "stage.css", "main.js", "phases/categorize.js"]
    paths = [f"/static/player/{name}" for name in names]
    for path in paths:
        source = (files("catlab") / path[1:]).read_text()
        imported = re.findall(r'from "(\.[^"]+)";', source)
        paths += {posixpath.normpath(f"{path}/../{name}") for name in imported} - set(paths)
    return paths


def packs_of(urls: list[str]) -> list[str]:
    """As the player asks for them."""
    names = [url.rpartition("/")[2] for url in urls]
    starts = range(0, len(names), MOST_FILES_A_PACK)
    return ["/assets/" + ",".join(names[at : at + MOST_FILES_A_PACK]) for at in starts]
