"""Caps for tests of bad input, so that a bomb or a hang fails its test and spares the machine."""

import resource
import signal
from contextlib import contextmanager

import psutil
import pytest


@contextmanager
def capped(extra_bytes=2**30, cpu_s=60):
    """CPU time does not depend on how busy the machine is; pytest's timeout ends an idle wait."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    cap = psutil.Process().memory_info().vms + extra_bytes
    handler = signal.signal(signal.SIGPROF, lambda *_: pytest.fail(f"Over {cpu_s} s of CPU time"))
    resource.setrlimit(resource.RLIMIT_AS, (cap, before[1]))
    signal.setitimer(signal.ITIMER_PROF, cpu_s)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, before)
        signal.signal(signal.SIGPROF, handler)


@pytest.fixture(autouse=True)
def under_caps():
    """Caps every test of a module that imports it."""
    with capped():
        yield
