"""The exclusion criteria of Bröker, Love & Dayan (2022), section 2.1.3.1."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from catlab.app.design.rules import Rules

Rows = Sequence[Mapping[str, Any]]

REASONS = {
    "incomplete": "Incomplete data",
    "warnings": "Too many warnings",
    "same_key": "Kept pressing one key",
    "alternation": "Kept alternating keys",
    "gap": "Long interruption",
    "technical_problem": "Reported a technical problem",
    "withdrawn": "Withdrew",
    "experimenter": "Excluded by the experimenter",
}


def is_lapse(row: Mapping[str, Any], rules: Rules) -> bool:
    rt_ms = row.get("rt_ms")
    return row["outcome"] != "answered" or (rt_ms is not None and rt_ms < rules.fast_ms)


def warnings_after(rows: Rows, rules: Rules) -> list[int]:
    """The positions, from 1, of the trials that bring a warning."""
    recent: deque[bool] = deque(maxlen=rules.window_trials)
    positions = []
    for position, row in enumerate(rows, 1):
        recent.append(is_lapse(row, rules))
        if sum(recent) > rules.max_lapses:
            positions.append(position)
            recent.clear()
    return positions


def longest_key_runs(responses: Iterable[str | None]) -> tuple[int, int]:
    """The longest stretches of one key, and of two keys in turn. A missing response ends both."""
    longest_same = longest_alternating = same = alternating = 0
    last = before_last = None
    for response in responses:
        if response is None:
            same = alternating = 0
        elif last is None:
            same = alternating = 1
        elif response == last:
            same, alternating = same + 1, 1
        else:
            same, alternating = 1, alternating + 1 if response == before_last else 2
        longest_same = max(longest_same, same)
        longest_alternating = max(longest_alternating, alternating)
        before_last, last = last, response
    return longest_same, longest_alternating


def exclusion_reasons(
    rows: Rows, rules: Rules, *, other_trials: Rows = (), technical_problem: bool = False
) -> list[str]:
    """Why one run's conduct excludes it. `rows` are its timed trials in order, None for empty."""
    same, alternating = longest_key_runs(row["response"] for row in rows)
    gap_ms = max((row.get("gap_ms") or 0 for row in (*rows, *other_trials)), default=0)
    broken = {
        "warnings": len(warnings_after(rows, rules)) > rules.max_warnings,
        "same_key": same >= rules.key_run_trials,
        "alternation": alternating >= rules.key_run_trials,
        "gap": gap_ms > rules.max_gap_s * 1000,
        "technical_problem": technical_problem,
    }
    return [reason for reason, applies in broken.items() if applies]
