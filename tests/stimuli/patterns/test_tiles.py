from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catlab.stimuli.patterns import MAX_CATEGORIES, Patterns, prototypes
from catlab.stimuli.patterns.drawing import FEATURES, draw_tile

RNG = np.random.default_rng(0)


def strays(family, item):
    """From each prototype."""
    levels = [list(FEATURES[name]).index(level) for name, level in item.features.items()]
    return (prototypes(family.category_count) != levels).sum(axis=1)


@settings(max_examples=10, deadline=None)
@given(st.integers(2, MAX_CATEGORIES))
def test_every_tile_is_nearest_to_its_own_prototype(count):
    family = Patterns(category_count=count, held_out=3, most_straying=0.9)
    for item in (*family.items(RNG), *family.as_new(family.items(RNG))):
        distances = strays(family, item)
        assert np.flatnonzero(distances == distances.min()).tolist() == [
            family.categories.index(item.category)
        ]


def test_a_tile_that_is_drawn_again_gets_an_id_of_its_own():
    family = Patterns()
    pairs = list(zip(family.items(RNG), family.as_new(family.items(RNG)), strict=True))
    assert sum(old != new for old, new in pairs) == 9
    assert all((old.id == new.id) == (old == new) for old, new in pairs)


def test_later_categories_stray_further():
    family = Patterns(category_count=3, held_out=100)
    totals = Counter()
    for item in family.items(RNG):
        totals[item.category] += strays(family, item).min()
    assert 0 < totals["A"] < totals["B"] < totals["C"]


def test_lists_are_balanced_and_leave_the_test_items_out():
    family = Patterns(category_count=10)
    held_out = {item.id for item in family.items(RNG)}
    for blocks in family.lists(3, 11, RNG):
        shown = Counter(item.id for block in blocks for item in block)
        assert set(shown.values()) == {1}
        assert held_out.isdisjoint(shown)
        assert set(Counter(item.category for item in blocks[0]).values()) == {4}


@pytest.mark.parametrize("feature", FEATURES)
def test_every_level_of_a_feature_looks_different(feature):
    first = {name: next(iter(levels)) for name, levels in FEATURES.items()}
    page = Patterns(width_px=64, height_px=64).page()
    images = {
        draw_tile(page, first | {feature: level}, np.random.default_rng(0)).tobytes()
        for level in FEATURES[feature]
    }
    assert len(images) == 7
