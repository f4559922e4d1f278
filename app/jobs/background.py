"""Slow work at low priority, for jobs that also write to the database."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn, TypeVar

from catlab.app.store.database import UNAVAILABLE, log_unavailable

T = TypeVar("T")
RETRY_AFTER_S = 1
LOWEST_PRIORITY = 19


def repeat(step: Callable[[], float]) -> NoReturn:
    """Runs `step` for ever, through failures of storage. It says how many seconds to wait."""
    while True:
        try:
            time.sleep(step())
        except UNAVAILABLE as error:
            log_unavailable(error)
            time.sleep(RETRY_AFTER_S)


def in_background(niceness: int, work: Callable[[], T]) -> T:
    """Waits for `work`, which runs in a thread of its own.

    On Linux only that thread is slowed. The job itself must stay prompt, since participants'
    saves wait while it holds a lock.
    """

    def slowly() -> T:
        os.nice(max(0, niceness - os.nice(0)))
        return work()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(slowly).result()
