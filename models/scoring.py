"""Which answers count as right, and when feedback was withdrawn.

The bonus, the dashboard, the forecast and the report all rest on these definitions.
"""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from catlab.models.coding import NONE
from catlab.models.trials import Trials

Mask = NDArray[np.bool_]

# The item factor that splits accuracy unless another is named, and its levels. The first kind of
# item shows what someone means by each key; the second, whether they are aligned.
TYPE_FACTOR = "indicative"
ITEM_TYPES = ("unindicative", "indicative")
ALL_ITEMS = "all"


def item_types(trials: Trials) -> dict[str, Mask]:
    """Splits the trials by type of item, in the order of ITEM_TYPES, or else keeps them as one."""
    if not (marked := trials.factors[TYPE_FACTOR]).any():
        return {ALL_ITEMS: ~marked}
    return dict(zip(ITEM_TYPES, (~marked, marked), strict=True))


def remap_keys(counts: NDArray[np.number], labels: Sequence[str]) -> NDArray[np.intp]:
    """Finds the key that stands for each category, for someone who was never told: the one-to-one
    mapping that gets most answers right, from `counts` by key and true category.

    A tie moves as few keys as it can, and is then settled by the labels' names, not their order.
    """
    from scipy.optimize import linear_sum_assignment  # pages of studies with feedback go without

    by_name = np.argsort(labels)
    used = by_name[(counts + counts.T)[by_name].any(axis=1)]
    keys = np.arange(len(labels))
    if len(used):
        matches = counts[np.ix_(used, used)] + np.eye(len(used)) / (len(used) + 1)
        keys[used[linear_sum_assignment(matches, maximize=True)[1]]] = used
    return keys


def right_keys(trials: Trials, response: NDArray[np.int32]) -> NDArray[np.int32]:
    """Gives the response that counts as correct, as (trials, people).

    People who chose their own keys get the mapping that suits their first type of item best.
    """
    category, labels = trials.category[: len(response)], trials.coding.categories
    if not trials.chose_mapping:
        return np.broadcast_to(category[:, None], response.shape)
    deciding, *_ = item_types(trials).values()
    codes = np.arange(len(labels))
    members = ((category[:, None] == codes) & deciding[: len(response), None]).astype(float)
    counts = np.stack([(response == key).T @ members for key in codes], axis=1)
    keys = np.array([remap_keys(own, labels) for own in counts])
    return np.where(category[:, None] == NONE, NONE, keys.T[category]).astype(np.int32)


def is_correct(trials: Trials, response: NDArray[np.int32]) -> Mask:
    """Scores responses, as (trials, people). A missing response is incorrect."""
    return (response == right_keys(trials, response)) & (response != NONE)


def find_withdrawal(taught: Mask, answered: Mask) -> range:
    """Finds the withdrawal: the longest stretch of blocks without feedback that follows feedback,
    or the last of several as long. Takes whether each block had any feedback, and any answer."""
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


def withdrawn_trials(trials: Trials) -> range:
    """Gives the trials from the withdrawal until feedback returns, or an empty range at the end
    if there is no withdrawal. Trials that are still to come go as planned."""
    blocks, starts = np.unique(trials.block, return_index=True)
    answered = (trials.response != NONE) | (np.arange(len(trials)) >= trials.played)
    taught = np.isin(blocks, trials.block[trials.taught])
    if not (stretch := find_withdrawal(taught, np.isin(blocks, trials.block[answered]))):
        return range(len(trials), len(trials))
    returns = starts[stretch.stop :][taught[stretch.stop :]]
    return range(starts[stretch.start], returns.min(initial=len(trials)))
