"""Faults to inflict on a server that the caller started, and a check that nothing was lost."""

import contextlib
import random
import time

import psutil

from catlab.app.jobs.robot import Robot
from catlab.app.store.runs import run_by_token
from catlab.app.store.trials import events_of, records_of
from tests.support.server import wait_for


class FlakyRobot(Robot):
    """Its network loses some requests, loses some answers, and delivers some requests twice."""

    trouble_share = 0.03
    troubles = 0

    async def attempt(self, call, body):
        if self.rng.random() > self.trouble_share:
            return await super().attempt(call, body)
        self.troubles += 1
        trouble = self.rng.choice(["request lost", "answer lost", "repeated"])
        if trouble != "request lost":
            await super().attempt(call, body)
        return await super().attempt(call, body) if trouble == "repeated" else None


def _kill(find_process):
    def killed():
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):  # it is still restarting
            process = find_process()
            if process.status() != psutil.STATUS_ZOMBIE:
                process.kill()
                return True
        return False

    wait_for(killed, "a process to kill")


def kill_web_worker(server):
    _kill(lambda: random.choice(server.job("web server").children()))


def kill_fit_worker(server):
    _kill(lambda: server.job("live fits"))


def kill_server(server):
    server.kill()
    time.sleep(0.2)  # for the kernel to release its port
    server.start()


def damage(db, robots):
    """How many acknowledged trials are lost, altered or extra, and how many runs are unfinished."""
    db.close()  # its connections may have died with the database
    found = {"lost": 0, "altered": 0, "duplicated": 0, "unfinished": 0}
    for robot in robots:
        run = run_by_token(db, robot.token)
        records = records_of(db, run.id)
        stored = {record["trial"]: record for record in records}
        for sent in robot.acknowledged:
            if sent["trial"] not in stored:
                found["lost"] += 1
            elif not sent.items() <= stored[sent["trial"]].items():
                found["altered"] += 1
        found["altered"] += len(events_of(db, run.id))
        found["duplicated"] += max(0, max(len(records), run.trial_count) - len(robot.acknowledged))
        found["unfinished"] += run.state != "complete"
    return found
