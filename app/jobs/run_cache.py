"""What the live lane remembers of runs under way, so that it reads only their new trials."""

import time
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from catlab.app.store.database import Database
from catlab.app.store.runs import Run
from catlab.app.store.trials import Records, records_of, records_since_live_fit
from catlab.models.tracking import Track

MOST_RUNS = 3000
FORGET_AFTER_S = 60


@dataclass
class Followed:
    records: Records = field(default_factory=list)
    track: Track | None = None
    used_at: float = 0


_followed: OrderedDict[str, Followed] = OrderedDict()  # by participant, the longest unused first


def follow(db: Database, runs: Sequence[Run]) -> Iterator[Followed]:
    """Each run in turn, with its records brought up to date."""
    now, newest = time.monotonic(), records_since_live_fit(db, [run.id for run in runs])
    while _followed and (
        len(_followed) > MOST_RUNS or next(iter(_followed.values())).used_at < now - FORGET_AFTER_S
    ):
        _followed.popitem(last=False)
    for run in runs:
        followed = _followed.pop(run.participant, None) or Followed()
        last = followed.records[-1]["trial"] if followed.records else 0
        followed.records += [record for record in newest[run.id] if record["trial"] > last]
        # Trials arrived out of order, or another worker fitted some.
        if len(followed.records) < run.trial_count:
            followed.records = records_of(db, run.id)
        followed.used_at = now
        _followed[run.participant] = followed
        yield followed
