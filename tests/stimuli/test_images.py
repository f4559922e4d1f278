from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from catlab.stimuli import StimulusError
from catlab.stimuli.images import Images
from catlab.stimuli.sheet import open_image
from tests.support.stimuli import longest_run_in, seeds


def pictures(labels):
    return [
        {"id": f"i{n}", "file": f"{n:032}.webp", "category": label, "features": {"size": n}}
        for n, label in enumerate(labels)
    ]


@given(seeds, st.sampled_from(["AB", "AABB" * 3, "ABC" * 4, "AAAABCDE"]), st.integers(1, 6))
def test_each_block_shows_every_image_without_long_runs(seed, labels, blocks):
    family = Images(images=pictures(labels))
    lists = family.lists(blocks, 4, np.random.default_rng(seed))
    assert [len(each) for each in lists] == [blocks] * 4
    for each in lists:
        for block in each:
            assert sorted(item.features["size"] for item in block) == list(range(len(labels)))
        assert longest_run_in([item.category for block in each for item in block]) <= 4


@given(seeds)
def test_following_the_salient_feature_brings_no_long_run_either(seed):
    images = [each | {"indicative": n < 4} for n, each in enumerate(pictures("AB" * 6))]
    for each in Images(images=images).lists(5, 3, np.random.default_rng(seed)):
        answers = [(item.category == "A") != item.indicative for block in each for item in block]
        assert longest_run_in(answers) <= 3


def test_a_large_set_is_dealt_evenly_over_small_blocks():
    family = Images(images=pictures("A" * 12 + "B" * 4), per_category=2)
    blocks = family.lists(6, 11, np.random.default_rng(0))[0]
    assert all(sorted(item.category for item in block) == list("AABB") for block in blocks)
    shown = Counter(item.id for block in blocks for item in block)
    assert [shown[f"i{n}"] for n in range(16)] == [1] * 12 + [3] * 4


@given(seeds, st.lists(st.integers(3, 12), min_size=2, max_size=4), st.integers(4, 20))
def test_short_blocks_keep_the_listed_proportions(seed, sizes, length):
    labels = "".join(label * size for label, size in zip("ABCD", sizes, strict=False))
    family = Images(images=pictures(labels), block_trials=length)
    blocks = family.deal(len(labels), np.random.default_rng(seed))
    assert set(Counter(item.id for block in blocks for item in block).values()) == {length}
    for block in blocks:
        for label, size in family.category_sizes.items():
            shown = sum(item.category == label for item in block)
            assert abs(shown - length * size / len(labels)) < 2


@pytest.mark.parametrize("per_category", [None, 1])
def test_held_out_images_are_in_no_list(per_category):
    family = Images(images=pictures("ABABA"), held_out=1, per_category=per_category)
    rng = np.random.default_rng(0)
    shown = {item.id for each in family.lists(4, 11, rng) for block in each for item in block}
    assert {item.id for item in family.items(rng)} - shown == {"i3", "i4"}
    with pytest.raises(ValidationError, match="must leave an image of 'B'"):
        Images(images=pictures("ABABA"), held_out=2)


def test_categories_are_alphabetical_unless_ordered():
    assert Images(images=pictures("CbA")).categories == ("A", "b", "C")
    assert Images(images=pictures("CbA"), category_order=list("bCA")).categories == tuple("bCA")


def test_stored_settings_stand_alone_and_files_are_never_drawn():
    family = Images.model_validate_json(Images(images=pictures("AB")).model_dump_json())
    item = family.items(np.random.default_rng(0))[1]
    assert (repr(item.features), family.stored_file(item)) == ("{'size': 1}", f"{1:032}.webp")
    with pytest.raises(StimulusError, match="Import it again"):
        family.render(item)


def test_there_is_a_mask_only_if_asked_for():
    plain = Images(images=pictures("AB"), width_px=50, height_px=16)
    masked = plain.model_copy(update={"mask": True})
    assert (plain.has_mask, plain.render_mask(), masked.has_mask) == (False, None, True)
    assert open_image(masked, masked.render_mask()).size == (50, 16)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"category": "A"}, "at least two categories"),
        ({"id": "i0"}, "2 images have the id 'i0'"),
        ({"file": "../secret.webp"}, "file"),
        ({"features": {"size": "big"}}, "feature_size must be a number for every image"),
        ({"features": {"size": float("nan")}}, "finite"),
        ({"subtle": {"tail": 1}}, "subtle_tail"),
    ],
)
def test_inconsistent_images_are_refused(change, cause):
    first, second = pictures("AB")
    with pytest.raises(ValidationError, match=cause):
        Images(images=[first, second | change])


def test_the_category_order_must_name_every_category():
    with pytest.raises(ValidationError, match="each of these once: A, B"):
        Images(images=pictures("AB"), category_order=["A", "C"])
