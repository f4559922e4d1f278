from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from catlab.stimuli import StimulusError
from catlab.stimuli.fribbles import Fribbles
from tests.support.stimuli import longest_run_in, seeds

CATEGORY_OF_GROUP = {"g1": "A", "g2": "A", "g3": "B", "g4": "B"}


def trials(trial_list):
    return [item for block in trial_list for item in block]


def indicative_counts(block):
    counts = Counter(item.subtle["group"] for item in block if item.indicative)
    return tuple(counts[group] for group in CATEGORY_OF_GROUP)


def check_list(trial_list, steps, indicative, limit):
    for block in trial_list:
        assert sorted(item.features["body"] for item in block) == list(range(1, steps + 1))
        groups = Counter(item.subtle["group"] for item in block)
        assert groups == dict.fromkeys(CATEGORY_OF_GROUP, steps // 4)
        assert sum(item.indicative for item in block) == indicative
    items = trials(trial_list)
    perfect = [CATEGORY_OF_GROUP[item.subtle["group"]] for item in items]
    by_body = ["A" if item.features["body"] <= steps / 2 else "B" for item in items]
    assert [item.category for item in items] == perfect
    assert [item.indicative for item in items] == list(map(str.__ne__, perfect, by_body))
    assert longest_run_in(perfect) <= limit
    assert longest_run_in(by_body) <= limit


@settings(max_examples=60)
@given(seeds, st.integers(1, 13), st.sampled_from([3, 4, 11, 17]))
def test_every_constraint_of_the_paper_holds(seed, blocks, limit):
    lists = Fribbles().lists(blocks, limit, np.random.default_rng(seed))
    assert [len(trial_list) for trial_list in lists] == [blocks] * 4
    assert trials(lists[0]) != trials(lists[1])
    assert [trials(each)[::-1] for each in lists[2:]] == [trials(each) for each in lists[:2]]
    for trial_list in lists:
        check_list(trial_list, 16, 6, limit)
    for trial_list in lists[:2]:
        expected = [(2, 1, 2, 1), (1, 2, 1, 2)] * blocks
        assert [indicative_counts(block) for block in trial_list] == expected[:blocks]


@settings(max_examples=30)
@given(seeds, st.integers(1, 8), st.data())
def test_other_settings_keep_groups_balanced_over_two_blocks(seed, per_group, data):
    indicative = 2 * data.draw(st.integers(0, per_group))
    family = Fribbles(
        body_steps=4 * per_group,
        indicative_per_block=indicative,
        sampled_lists=1,
        reversed_lists=False,
    )
    [trial_list] = family.lists(2, 11, np.random.default_rng(seed))
    check_list(trial_list, 4 * per_group, indicative, 11)
    assert indicative_counts(trials(trial_list)) == (indicative // 2,) * 4


def test_extreme_bodies_are_more_often_unindicative():
    items = trials(Fribbles().deal(1200, np.random.default_rng(0)))
    counts = Counter(item.features["body"] for item in items if item.indicative)
    shares = np.array([counts[body] for body in range(1, 17)]) / 1200
    assert (np.diff(shares[:8]) > 0).all()
    assert (np.diff(shares[8:]) < 0).all()
    assert shares == pytest.approx(shares[::-1], abs=0.06)


def test_variants_are_drawn_evenly_and_independently_in_every_group():
    items = trials(Fribbles().deal(600, np.random.default_rng(0)))
    counts = Counter((item.subtle["group"], *item.look["variants"]) for item in items)
    assert len(counts) == 4 * 3**4
    assert max(counts.values()) < 2 * len(items) / len(counts)


def test_a_seed_fixes_the_lists():
    first, again, other = (Fribbles().lists(2, 11, np.random.default_rng(s)) for s in (5, 5, 6))
    assert first == again != other


def test_an_impossible_limit_is_refused():
    with pytest.raises(StimulusError, match="No trial order"):
        Fribbles().lists(10, 1, np.random.default_rng(0))


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("body_steps", 18),
        ("indicative_per_block", 5),
        ("indicative_per_block", 10),
        ("variants", 4),
        ("background", "grey"),
    ],
)
def test_bad_settings_are_named(setting, value):
    with pytest.raises(ValidationError, match=setting):
        Fribbles(**{setting: value})
