"""A real `catlab serve` on loopback."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import httpx
import psutil

from catlab.app.store.lab import open_lab
from tests.support.postgres import free_port

CATLAB = str(Path(sys.executable).with_name("catlab"))


def wait_for(condition, what="the condition", timeout_s=120, every_s=0.05):
    """The first true value of `condition()`. The limit is generous: it is no test of speed."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(every_s)
    return value


def answers(url):
    """The status of a GET, or None if nothing answers."""
    try:
        return httpx.get(url, verify=False).status_code
    except httpx.TransportError:
        return None


class Server:
    """Serves `study`, a study file's text or a built-in name. `lab` reaches the same data."""

    def __init__(self, folder, study, *options, database_url=None, env=None, command=(CATLAB,)):
        self.folder = Path(folder)
        self.data = self.folder / "data"
        self.log_path = self.folder / "server.log"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.lab = open_lab(self.data, database_url=database_url)
        if study and "\n" in study:
            (self.folder / "study.toml").write_text(study)
            study = "study.toml"
        self.command = [*command, "serve", *([study] if study else []), *options]
        self.command += ["--data", str(self.data), "--port", str(self.port)]
        self.env = os.environ | (env or {})
        if database_url:
            self.env["CATLAB_DATABASE_URL"] = database_url

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self.lab.db.close()

    def start(self):
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                self.command,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.env,
                start_new_session=True,
            )
        try:
            wait_for(self._is_healthy, "the server", timeout_s=240)
        except BaseException:
            self.kill()
            raise

    def _is_healthy(self):
        assert self.process.poll() is None, self.log()
        return answers(f"{self.url}/healthz") == 200

    def job(self, name):
        """The newest process of one of the server's jobs, such as "live fits"."""
        started = wait_for(lambda: re.findall(rf"Started {name} as process (\d+)", self.log()))
        return psutil.Process(int(started[-1]))

    def processes(self):
        supervisor = psutil.Process(self.process.pid)
        return [supervisor, *supervisor.children(recursive=True)]

    def cpu_s(self):
        return sum(sum(process.cpu_times()[:2]) for process in self.processes())

    def wait_until_idle(self):
        def is_idle():
            before = self.cpu_s()
            time.sleep(2)
            return self.cpu_s() - before < 0.2

        wait_for(is_idle, "the server to fall idle", timeout_s=900)

    def log(self):
        return self.log_path.read_text()

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def kill(self):
        """kill -9 of every process of the server."""
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
