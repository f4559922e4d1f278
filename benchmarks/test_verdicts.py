"""The verdicts of `make bench`, on timings that are given and not measured."""

import sys

import pytest

from benchmarks.scaling.cases import Case, Result, Timing
from benchmarks.scaling.terminal import run_on_terminal


@pytest.mark.parametrize(
    ("options", "timings", "fault"),
    [
        ({}, [Timing(1, 0), Timing(12, 0)], None),
        ({}, [Timing(1, 0), Timing(13, 0)], "over 12 times"),
        ({"grows_faster": "Pairs"}, [Timing(1, 0), Timing(13, 0)], None),
        ({}, [Timing(1, 0, False), Timing(3, 0, True)], None),
        ({}, [Timing(1, 0, True), Timing(3, 0, False)], "no progress"),
        ({"limit_s": 0.3}, [Timing(0.31, 0, False)], "over 0.3 s"),
    ],
)
def test_each_limit_is_held(options, timings, fault):
    faults = Result(Case("name", "input", print, **options), timings, "wall_s").faults
    assert [fault in each for each in faults] == ([True] if fault else [])


def test_a_spinner_is_seen_on_a_terminal_and_a_failure_is_not_timed(tmp_path):
    def run(script):
        return run_on_terminal([sys.executable, "-c", script], tmp_path)

    assert run("from catlab.app.progress import working\nwith working('x'): pass").showed_progress
    assert not run("print('Working')").showed_progress
    with pytest.raises(RuntimeError, match="status 1: the cause"):
        run("raise SystemExit('the cause')")
