"""What an experimenter does during the load benchmark, and how far behind their view is."""

import asyncio
import html
import re
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import aiohttp
import sqlalchemy as sa

from catlab.app.store import tables
from catlab.app.store.database import UNAVAILABLE
from catlab.app.store.studies import require_study
from tests.support.dashboard import NAME, PASSWORD, add_account, csrf_token
from tests.support.runs import runs_of_study
from tests.support.server import Server


class AlignmentLag:
    """Samples the age of the oldest trial, of any run, that is saved but not yet fitted."""

    def __init__(self, server: Server) -> None:
        self.db = server.lab.db
        self.saved_at: dict[str, list[float]] = defaultdict(list)
        self.samples: list[tuple[float, float]] = []  # when, and the greatest age then

    def note(self, participant: str, trials: int) -> None:
        self.saved_at[participant] += [time.time()] * trials

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(1)
            with suppress(*UNAVAILABLE):
                now, behind = time.time(), await asyncio.to_thread(self._runs_behind)
                oldest = [at for who, fitted in behind for at in self.saved_at[who][fitted:][:1]]
                self.samples.append((now, now - min([now, *oldest])))

    def _runs_behind(self) -> Sequence[Any]:
        r = tables.runs.c
        query = sa.select(r.participant, r.live_trials).where(r.live_trials < r.trial_count)
        with self.db.reading() as connection:
            return connection.execute(query).all()


async def keep_dashboard_open(server: Server, study: str) -> None:
    """The overview and one run's page, each fetched again as often as it asks a browser to."""
    add_account(server.lab)
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        login = f"{server.url}/admin/login"
        token = csrf_token(await (await session.get(login)).text())
        await session.post(login, data={"name": NAME, "password": PASSWORD, "csrf_token": token})
        study_id = require_study(server.lab.db, study).id
        while not (runs := runs_of_study(server.lab.db, study_id)):
            await asyncio.sleep(1)
        overview = f"{server.url}/admin/studies/{study}"
        pages = (overview, f"{overview}/runs/{runs[0].participant}")
        await asyncio.gather(*(_keep_open(session, server.url, page) for page in pages))


async def _keep_open(session: aiohttp.ClientSession, site: str, url: str) -> None:
    loaded: set[str] = set()
    while True:
        wait_ms = 3000
        with suppress(aiohttp.ClientError):
            async with session.get(url, raise_for_status=True) as response:
                page = await response.text()
            wait_ms = int(re.findall(r'data-live-ms="(\d+)"', page)[0])
            for image in set(re.findall(r'<img[^>]* src="(/[^"]+)"', page)) - loaded:
                await (await session.get(site + html.unescape(image))).read()
                loaded.add(image)
        await asyncio.sleep(wait_ms / 1000)
