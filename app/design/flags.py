"""Signs that a script, not a person, took part. They hold up pay, and exclude no one."""

import numpy as np

from catlab.app.design.exclusions import Rows

FLAGS = {
    "synthetic_input": "Responses were made by a script",
    "automated_browser": "The browser says that it is automated",
    "constant_rt": "Response times hardly vary",
    "too_quick": "Trials arrived faster than they can be shown",
}

MIN_TRIALS_TO_JUDGE = 12
# Even simple reaction times of practised people have an SD above 20 ms.
MIN_HUMAN_RT_SD_MS = 15
# Nobody sees an item and responds to it in less, even at their own pace.
MIN_MS_AN_ITEM = 150
# Durations are rounded to whole frames, so an honest run can be a little short.
MIN_SHARE_OF_SHORTEST = 0.8


def bot_flags(
    records: Rows, *, webdriver: bool, elapsed_ms: float, shortest_ms: float
) -> list[str]:
    """The signs that a script played a run. They hold up pay, and exclude no one.

    `elapsed_ms` is by the server's clock; `shortest_ms` is the least these trials can take.
    """
    rts_ms = [record["rt_ms"] for record in records if record["rt_ms"] is not None]
    raised = {
        "synthetic_input": not all(record["trusted"] for record in records),
        "automated_browser": webdriver,
        "constant_rt": len(rts_ms) >= MIN_TRIALS_TO_JUDGE and np.std(rts_ms) < MIN_HUMAN_RT_SD_MS,
        "too_quick": elapsed_ms < MIN_SHARE_OF_SHORTEST * shortest_ms,
    }
    return [flag for flag, applies in raised.items() if applies]
