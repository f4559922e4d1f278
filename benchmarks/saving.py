"""Trials stored a second: catlab against psiTurk, each with its default settings on SQLite.

32 clients in a closed loop each save after every trial of a 160-trial run. psiTurk's client
sends a run's whole data on every save, so ours does the same there.
"""

import asyncio
import json
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import aiohttp
import click
import numpy as np

from benchmarks.peers import peer_python
from catlab.app.fitting.simulated_runs import simulate_run
from catlab.app.jobs.robot import Robot
from catlab.app.store.studies import require_study, set_status
from tests.support.postgres import Postgres, free_port
from tests.support.runs import runs_of_study
from tests.support.server import Server, answers, wait_for
from tests.support.studies import study_source

CLIENTS = 32
STUDY = "semi-supervised"
Request = tuple[str, str, dict[str, str], bytes]
Records = list[dict[str, Any]]


async def drive(clients: list[list[Request]]) -> tuple[float, float]:
    """Saves a second, and the 99th percentile of their latency in ms."""
    latencies_s = []

    async def client(requests: list[Request]) -> None:
        for method, url, headers, body in requests:
            began = time.perf_counter()
            async with session.request(method, url, headers=headers, data=body) as response:
                await response.read()
            latencies_s.append(time.perf_counter() - began)

    headers = {"Content-Type": "application/json"}
    async with aiohttp.ClientSession(headers=headers, raise_for_status=True) as session:
        began = time.perf_counter()
        await asyncio.gather(*map(client, clients))
        elapsed_s = time.perf_counter() - began
    return len(latencies_s) / elapsed_s, 1000 * float(np.percentile(latencies_s, 99))


async def catlab_round(server: Server) -> tuple[list[Records], float, float]:
    clients, runs = [], []
    async with aiohttp.ClientSession() as session:
        for rng in np.random.default_rng().spawn(CLIENTS):
            robot = Robot(session, server.url, server.lab.db, STUDY, rng)
            records = [
                r | {"started_at_ms": 1.7e12} for r in simulate_run(await robot.begin(), rng)
            ]
            url, headers = (
                f"{server.url}/api/run/trials",
                {"Authorization": f"Bearer {robot.token}"},
            )
            clients.append(
                [("POST", url, headers, json.dumps({"trials": [r]}).encode()) for r in records]
            )
            runs.append(records)
    return runs, *await drive(clients)


async def psiturk_round(url: str, runs: list[Records], number: int) -> tuple[float, float]:
    clients = []
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        for index, records in enumerate(runs):
            who = f"w{number}x{index}"
            query = {"hitId": "h", "assignmentId": "a", "workerId": who, "mode": "debug"}
            await session.get(f"{url}/exp", params=query)
            bodies = (json.dumps({"data": records[:n]}) for n in range(1, len(records) + 1))
            clients.append([("PUT", f"{url}/sync/{who}:a", {}, body.encode()) for body in bodies])
    return await drive(clients)


@contextmanager
def psiturk(folder: Path) -> Iterator[str]:
    python = peer_python("psiturk", "psiturk==3.3.1", "cryptography<38", "setuptools<80")
    port = free_port()
    (folder / "templates").mkdir()
    for page in ("exp", "thanks-mturksubmit", "closepopup"):
        (folder / "templates" / f"{page}.html").touch()
    (folder / "config.txt").write_text(f"[Server Parameters]\nhost = 127.0.0.1\nport = {port}\n")
    subprocess.run([python, "-c", "import psiturk.experiment"], cwd=folder, check=True)
    launch = [python, "-m", "psiturk.experiment_server"]
    with subprocess.Popen(launch, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: answers(f"http://127.0.0.1:{port}/sync"), "psiTurk")
            time.sleep(6)  # for all of its workers to start
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def signal_all(server: Server, number: int) -> None:
    """A server is frozen between its rounds, so that its fits take nothing from the others'."""
    os.killpg(server.process.pid, number)


@contextmanager
def catlab(folder: Path, database_url: str | None = None) -> Iterator[Server]:
    folder.mkdir()
    with Server(folder, study_source(), database_url=database_url) as server:
        set_status(server.lab.db, STUDY, "open", "benchmark")
        asyncio.run(catlab_round(server))
        wait_for(lambda: any(run.live_trials for run in runs_of_study(server.lab.db, 1)))
        signal_all(server, signal.SIGSTOP)
        try:
            yield server
        finally:
            signal_all(server, signal.SIGCONT)
        runs = runs_of_study(server.lab.db, require_study(server.lab.db, STUDY).id)
        assert {run.trial_count for run in runs} == {160}


@click.command()
@click.option("--rounds", type=click.IntRange(1, 6), default=3)
def main(rounds: int) -> None:
    results: dict[str, list[tuple[float, float]]] = {}
    with tempfile.TemporaryDirectory() as name, Postgres(durable=True) as postgres:
        folder = Path(name)
        with (
            psiturk(folder) as peer,
            catlab(folder / "sqlite") as on_sqlite,
            catlab(folder / "postgres", postgres.new_database()) as on_postgres,
        ):
            servers = {"catlab, SQLite": on_sqlite, "catlab, PostgreSQL": on_postgres}
            for number in range(rounds):
                for label, server in servers.items():
                    signal_all(server, signal.SIGCONT)
                    runs, rate, p99_ms = asyncio.run(catlab_round(server))
                    results.setdefault(label, []).append((rate, p99_ms))
                    signal_all(server, signal.SIGSTOP)
                measured = asyncio.run(psiturk_round(peer, runs, number))
                results.setdefault("psiTurk", []).append(measured)
    medians = {label: np.median(rows, axis=0) for label, rows in results.items()}
    for label, (rate, p99_ms) in medians.items():
        ratio = rate / medians["psiTurk"][0]
        print(f"{label:20} {rate:6.0f} saves/s  p99 {p99_ms:5.0f} ms  {ratio:.2f} x psiTurk")


if __name__ == "__main__":
    main()
