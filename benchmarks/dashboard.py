"""Times every dashboard page through gunicorn, on a study of 5,000 simulated runs.

A few dozen people are simulated and fitted, and their rows are then copied to make up the number.
"""

import re
import tempfile
import time
import zipfile
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

import click
import httpx
import numpy as np

from benchmarks.labs import copy_runs, simulate_people
from tests.support.dashboard import NAME, PASSWORD, add_account, csrf_token, fit_everything
from tests.support.postgres import Postgres
from tests.support.runs import runs_of_study
from tests.support.server import Server, wait_for
from tests.support.studies import add_study, study_source

STUDY = "semi-supervised"
ORIGINALS = 40
TARGET_MS = 300


def time_page(client: httpx.Client, path: str, repeats: int) -> float:
    took_ms = []
    for _ in range(repeats):
        began = time.perf_counter()
        client.get(path).raise_for_status()
        took_ms.append(1000 * (time.perf_counter() - began))
    median_ms, p95_ms = np.percentile(took_ms, [50, 95])
    print(f"{median_ms:6.0f} {p95_ms:6.0f}  {path}")
    return float(p95_ms)


def wait_for_figures(client: httpx.Client, path: str) -> None:
    began = time.perf_counter()
    wait_for(lambda: 'freshness="current"' in client.get(path).text, path, 1800, every_s=1)
    print(f"Figures of {path} ready after {time.perf_counter() - began:.0f} s")


def measure(client: httpx.Client, participant: str, repeats: int) -> None:
    study = f"/admin/studies/{STUDY}"
    wait_for_figures(client, study)
    wait_for_figures(client, f"{study}/analysis")
    page = client.get(study).text
    tabs = re.findall(r'href="([^"]+)"', page.partition('class="tabs"')[2].partition("</nav>")[0])
    queries = ("search=ab", "show=excluded&sort=alignment", "sort=platform_id&page=100")
    paths = ["/admin", "/admin/members", *tabs, *(f"{study}/runs?{query}" for query in queries)]
    paths += [f"{study}/runs/{participant}", f"{study}/analysis/report.html"]
    paths += re.findall(r'<img src="(/admin[^"]+)"', page)[:1]
    print("median    p95  (ms)")
    worst_ms = max(time_page(client, path, repeats) for path in paths)
    print(f"Slowest p95: {worst_ms:.0f} ms, which is {worst_ms / TARGET_MS:.2f} of {TARGET_MS} ms")
    began = time.perf_counter()
    export = client.post(f"{study}/export", data={"csrf_token": csrf_token(page)}).content
    took_s = time.perf_counter() - began
    assert zipfile.ZipFile(BytesIO(export)).testzip() is None
    print(f"Export: {len(export) / 1e6:.0f} MB in {took_s:.0f} s")


@click.command()
@click.option("--runs", type=click.IntRange(ORIGINALS, 50_000), default=5000)
@click.option("--repeats", type=click.IntRange(1, 1000), default=40)
@click.option("--database", type=click.Choice(["sqlite", "postgres"]), default="sqlite")
def main(runs: int, repeats: int, database: str) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Postgres()).new_database() if database == "postgres" else None
        server = Server(folder, STUDY, database_url=url)
        study = add_study(server.lab, study_source())
        simulate_people(server.lab, STUDY, ORIGINALS, np.random.default_rng(1))
        fit_everything(server.lab)
        copy_runs(server.lab, STUDY, runs)
        add_account(server.lab)
        stack.enter_context(server)
        client = stack.enter_context(httpx.Client(base_url=server.url, timeout=600))
        token = csrf_token(client.get("/admin/login").text)
        client.post("/admin/login", data={"name": NAME, "password": PASSWORD, "csrf_token": token})
        print(f"{runs:,} simulated runs on {database}")
        measure(client, runs_of_study(server.lab.db, study.id)[-1].participant, repeats)


if __name__ == "__main__":
    main()
