"""The real server: gunicorn, the fit worker, and faults inflicted on both."""

import asyncio
import resource
import subprocess
import time

import aiohttp
import httpx
import numpy as np
import psutil
import pytest

from catlab.app.store.runs import run_by_token
from catlab.app.store.studies import list_studies, set_status
from tests.support import faults
from tests.support.participant import Participant
from tests.support.server import CATLAB, Server, wait_for
from tests.support.studies import blocks, study_source

STUDY = "semi-supervised"
SOURCE = study_source(phases=blocks(1, 1), models={"compare": []})


async def play_through(server, trouble):
    async with aiohttp.ClientSession() as session, asyncio.timeout(280):
        robots = [
            faults.FlakyRobot(session, server.url, server.lab.db, STUDY, rng)
            for rng in np.random.default_rng(1).spawn(8)
        ]
        cells = [await robot.begin() for robot in robots]
        playing = [robot.play(cell, speed=12) for robot, cell in zip(robots, cells, strict=True)]
        await asyncio.gather(*playing, asyncio.to_thread(trouble, robots))
        await asyncio.gather(*(robot.finish() for robot in robots))
    return robots


@pytest.mark.both_databases
def test_faults_lose_no_trial_and_every_run_is_finished_and_fitted(
    tmp_path, database_url, postgres
):
    with Server(tmp_path, SOURCE, database_url=database_url) as server:
        set_status(server.lab.db, STUDY, "open", "test")

        def trouble(robots):
            wait_for(lambda: all(robot.acknowledged for robot in robots))
            faults.kill_web_worker(server)
            if database_url:
                postgres.control("restart", "immediate")
            time.sleep(1)
            faults.kill_server(server)
            faults.kill_fit_worker(server)

        robots = asyncio.run(play_through(server, trouble))
        assert not any(faults.damage(server.lab.db, robots).values())
        assert {len(robot.acknowledged) for robot in robots} == {32}
        wait_for(
            lambda: all(run_by_token(server.lab.db, r.token).live_trials == 32 for r in robots),
            "the restarted fit worker",
            timeout_s=240,
        )


@pytest.fixture
def server(tmp_path):
    with Server(tmp_path, SOURCE, "--no-fit-worker", "--web-workers", "1") as server:
        yield server


def test_nothing_is_acknowledged_while_the_disk_takes_no_writes(server, client):
    person = Participant(client).begin()
    (worker,) = server.job("web server").children()

    def send():
        body = {"trials": [person.record(1)]}
        url = f"{server.url}/api/run/trials"
        return httpx.post(url, json=body, headers=person.headers, timeout=60).status_code

    worker.rlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    assert (send(), person.run.trial_count) == (503, 0)
    worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert (send(), person.run.trial_count) == (200, 1)


def test_serve_prints_its_links_refuses_a_busy_port_and_stops_cleanly(server):
    for link in (f"{server.url}/s/{STUDY}\n", f"{server.url}/admin\n", "/admin/join?token="):
        assert link in server.log()
    second = subprocess.run(server.command, capture_output=True, text=True, cwd=server.folder)
    assert second.returncode == 1
    assert "already in use" in second.stderr
    assert "Traceback" not in second.stderr
    processes = server.processes()
    server.stop()
    assert server.process.returncode == 0
    assert psutil.wait_procs(processes, timeout=60)[1] == []


def test_the_demo_keeps_its_simulated_people_out_of_a_real_lab(tmp_path, lab, monkeypatch):
    (tmp_path / "study.toml").write_text(SOURCE)
    monkeypatch.setenv("CATLAB_DATA", str(lab.folder))
    monkeypatch.setenv("CATLAB_DATABASE_URL", f"sqlite:///{lab.folder}/catlab.sqlite")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    log_path = tmp_path / "demo.log"
    command = [CATLAB, "demo", "study.toml", "--port", "0"]
    with log_path.open("w") as log:
        demo = subprocess.Popen(command, stdout=log, stderr=log, cwd=tmp_path)
    with demo:
        try:
            wait_for(lambda: " finished" in log_path.read_text(), "a simulated run", 240)
            (throw_away,) = tmp_path.glob("tmp*/catlab.sqlite")
        finally:
            demo.terminate()
    assert "simulated participants" in log_path.read_text()
    assert list_studies(lab.db) == []
    assert not throw_away.exists()
