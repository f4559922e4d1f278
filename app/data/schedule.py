"""When feedback stopped, read from what people were really shown. Blocks count from 0 here."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

import numpy as np

from catlab.app.data.scores import Counts, Mask, Scores
from catlab.app.design.analysis import Analysis

Regime = Literal["unsupervised", "supervised", "semi-supervised"]
NEVER = -1
MIN_PEOPLE_TO_CALL_RAGGED = 10


@dataclass(frozen=True, eq=False)
class Schedule:
    regime: Regime
    ragged: bool
    final: slice  # the blocks that decide a person's group
    last_taught: Counts  # by person: the last block before the withdrawal, or NEVER
    matching: Counts  # by person: the last block without feedback that is made up like that one

    @property
    def common_last_taught(self) -> int | None:
        """None if feedback stopped at different times for different people, or never."""
        blocks = set(self.last_taught.tolist()) - {NEVER}
        return blocks.pop() if len(blocks) == 1 else None


def commonest(values: Iterable[int]) -> int:
    """The largest, if several are as common."""
    return max((count, value) for value, count in Counter(values).items())[1]


def is_ragged(of_usual_length: Mask) -> bool:
    """Whether runs differ in length by design, as when people learn to a criterion."""
    return len(of_usual_length) >= MIN_PEOPLE_TO_CALL_RAGGED and bool(
        of_usual_length.mean() < 1 / 3
    )


def withdrawals(scores: Scores) -> list[range]:
    """Each person's longest stretch of blocks without feedback that follows feedback."""
    known: dict[bytes, range] = {}
    states = np.stack([scores.taught > 0, scores.answered > 0], axis=1)
    for state in states:
        if state.tobytes() not in known:
            known[state.tobytes()] = _withdrawal(*state)
    return [known[state.tobytes()] for state in states]


def _withdrawal(taught: Mask, answered: Mask) -> range:
    longest, start = range(0), 0
    played = int(np.flatnonzero(answered).max(initial=-1)) + 1
    for has_feedback, blocks in groupby(taught[:played]):
        stretch = range(start, start + len(list(blocks)))
        # Timeouts teach nothing, so a lone block without feedback may be an accident.
        deliberate = answered[stretch].sum() > 1 or stretch.stop == played
        if start and not has_feedback and deliberate and len(stretch) >= len(longest):
            longest = stretch
        start = stretch.stop
    return longest


def regimes(scores: Scores) -> list[Regime]:
    return [
        "semi-supervised" if stretch else "supervised" if taught else "unsupervised"
        for stretch, taught in zip(withdrawals(scores), scores.taught.sum(axis=1), strict=True)
    ]


def read_schedule(scores: Scores, settings: Analysis) -> Schedule:
    regime = Counter(regimes(scores)).most_common(1)[0][0]
    stretches = withdrawals(scores) if regime == "semi-supervised" else []
    last_taught = np.full(len(scores.people), NEVER)
    matching = last_taught.copy()
    ends = np.array(
        [np.flatnonzero(shown).max(initial=0) + 1 for shown in scores.shown.sum(axis=2)]
    )
    stop = commonest(ends.tolist())
    ragged = is_ragged(ends == stop)
    if stretches:
        # By the cohort's usual end, so that someone who left early is not judged on other blocks.
        stretch_stop = commonest(stretch.stop for stretch in stretches if stretch)
        last_taught = np.array([stretch.start - 1 for stretch in stretches])
        matching = stretch_stop - 1 - (stretch_stop - 1 - last_taught) % settings.list_period_blocks
        matching[(last_taught == NEVER) | (matching <= last_taught)] = NEVER
        if commonest(len(stretch) for stretch in stretches) >= settings.final_blocks:
            stop = stretch_stop
    if settings.last_block is not None:
        stop = max(1, int(np.searchsorted(scores.blocks, settings.last_block, side="right")))
    final = slice(max(0, stop - settings.final_blocks), stop)
    return Schedule(regime, ragged, final, last_taught, matching)
