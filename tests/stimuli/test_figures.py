from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings

from catlab.stimuli import StimulusError
from catlab.stimuli.figures import FEATURES, Figures
from tests.support.stimuli import seeds


def deciding_features(block):
    """The fewest features that settle every item's category."""
    for names in (names for size in (1, 2) for names in combinations(FEATURES, size)):
        cases = {(*(item.features[name] for name in names), item.category) for item in block}
        if len(cases) == len({case[:-1] for case in cases}):
            return set(names)
    return None


@settings(max_examples=10)
@given(seeds)
def test_rounds_are_two_rules_then_an_exclusive_or(seed):
    consistent, inconsistent = (
        Figures(xor=xor).lists(3, 11, np.random.default_rng(seed))
        for xor in ("consistent", "inconsistent")
    )
    fixed = set()
    for same, other in zip(consistent, inconsistent, strict=True):
        assert same[:2] == other[:2]
        [constant] = set.intersection(*(set(item.features.items()) for item in same[0]))
        fixed.add(constant)
        first, second, third = map(deciding_features, same)
        assert (len(first), len(second), len(third), third) == (1, 1, 2, first | second)
        assert deciding_features(other[2]) == set(FEATURES) - third - {constant[0]}
        for block in (*same, other[2]):
            assert {item.id for item in block} == {item.id for item in same[0]}
            assert Counter(item.category for item in block) == {"A": 8, "B": 8}
    assert len(fixed) == 10


def test_there_is_no_fourth_round():
    with pytest.raises(StimulusError, match="3 rounds"):
        Figures().lists(4, 11, np.random.default_rng(0))


def test_all_32_figures_look_different():
    family = Figures(width_px=40, height_px=40)
    items = {
        item.id: item
        for (block,) in family.lists(1, 11, np.random.default_rng(0))
        for item in block
    }
    assert len({family.render(item) for item in items.values()}) == 32
