"""The ways that numbers and times are written on every page, as template filters."""

import time
from datetime import UTC, datetime

MISSING = "\N{EN DASH}"


def number(value: float | None, decimals: int = 0) -> str:
    return MISSING if value is None else f"{value:,.{decimals}f}"


def significant(value: float | None) -> str:
    return MISSING if value is None else f"{round(value, 4):.3g}"


def datum(value: object) -> str:
    """A recorded value of any type."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{round(value, 3):.15g}"
    return MISSING if value in (None, "") else str(value)


def percent(share: float | None) -> str:
    """A proportion as a percentage. Only none is 0%, and only all is 100%."""
    if share is None:
        return MISSING
    if 0 < share < 0.01:
        return "<1%"
    return ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def probability(value: float | None) -> str:
    """An estimated probability as a percentage, which is never shown as a certainty."""
    return percent(None if value is None else min(max(value, 0.001), 0.999))


def duration(seconds: float) -> str:
    for unit, length_s in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length_s:
            return f"{seconds / length_s:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def ago(moment: float) -> str:
    return f"{duration(time.time() - moment)} ago"


def utc(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC):%Y-%m-%d %H:%M:%S} UTC"


FILTERS = (number, significant, datum, percent, probability, duration, ago, utc)
