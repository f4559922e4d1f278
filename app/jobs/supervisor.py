"""Keeps a lab's processes running, and ends them together."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

logger = logging.getLogger(__name__)
Job = Callable[[], None]
RESTART_AFTER_S = 1
STOP_WITHIN_S = 8


def supervise(jobs: Mapping[str, Job]) -> None:
    """Runs each job in a process, again whenever it dies, until SIGINT or SIGTERM."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    gc.freeze()  # or each full collection in a job would pause it to walk every imported module
    processes: dict[str, BaseProcess] = {}
    try:
        while True:
            for name, job in jobs.items():
                if name not in processes or not processes[name].is_alive():
                    processes[name] = _start(name, job)
            # With a timeout, since a dead job's own children may hold its sentinel open.
            wait([process.sentinel for process in processes.values()], timeout=RESTART_AFTER_S)
            if dead := [name for name, process in processes.items() if not process.is_alive()]:
                logger.error("Restarting after an unexpected stop: %s", ", ".join(dead))
                time.sleep(RESTART_AFTER_S)
    except KeyboardInterrupt:
        pass
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            process.join(STOP_WITHIN_S)
            process.kill()


def _start(name: str, job: Job) -> BaseProcess:
    context = multiprocessing.get_context("fork")
    process = context.Process(target=_run_job, args=(job, os.getpid()), name=name)
    process.start()
    logger.info("Started %s as process %s", name, process.pid)
    return process


def _run_job(job: Job, supervisor_pid: int) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the supervisor hears Ctrl-C for all
    threading.Thread(target=_stop_if_orphaned, args=(supervisor_pid,), daemon=True).start()
    job()


def _stop_if_orphaned(supervisor_pid: int) -> None:
    while os.getppid() == supervisor_pid:
        time.sleep(0.5)
    os.kill(os.getpid(), signal.SIGTERM)
