"""Two members' edits of one version."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from catlab.app.design import read_source
from catlab.app.design.editing.entries import (
    apply_entries,
    entries_of,
    members,
    reshape_entries,
    tidy_entries,
)
from catlab.app.design.editing.merging import merge_edits

TWO_PHASES = tomllib.loads(read_source("semi-supervised"))  # of 3 and 7 blocks
CONDITIONS = tomllib.loads(read_source("rb-ii"))


def form(table, steps):
    """A step is a button's action, or what is typed."""
    entries = entries_of(table)
    for step in steps:
        entries = (
            reshape_entries(entries, step)
            if isinstance(step, str)
            else tidy_entries(entries | step, {})
        )
    return entries


def merged(table, mine, theirs):
    """The study that saving the merged form gives, and the clashes that are shown first."""
    saved = apply_entries(form(table, theirs), table)
    entries, clashes = merge_edits(entries_of(table), form(table, mine), entries_of(saved))
    return apply_entries(entries, saved), clashes


def blocks_of(table):
    return [phase.get("blocks", phase["kind"]) for phase in table["phases"]]


NINE = {"phases.2.blocks": "9"}


@pytest.mark.parametrize(
    ("one", "other", "blocks"),
    [
        ([NINE], [{"phases.1.blocks": "4"}], [4, 9]),
        ([NINE], [{"phases.1.feedback_share": "0.5", "phases.2.instructions": "Go"}], [3, 9]),
        ([NINE], ["remove phases.1"], [9]),
        ([NINE], ["raise phases.2"], [9, 3]),
        ([NINE], ["add phases sort", "raise phases.3"], [3, "sort", 9]),
        ([NINE, "add phases sort"], [NINE, "add phases sort"], [3, 9, "sort"]),
        ([NINE], ["family gratings"], [3, 9]),
    ],
)
def test_edits_of_different_settings_are_both_kept_whoever_saves_first(one, other, blocks):
    table, clashes = merged(TWO_PHASES, one, other)
    assert (blocks_of(table), clashes) == (blocks, {})
    assert merged(TWO_PHASES, other, one) == (table, {})


@pytest.mark.parametrize(
    ("mine", "theirs", "blocks", "entry", "cause"),
    [
        (
            [NINE],
            [{"phases.1.blocks": "4", "phases.2.blocks": "8"}],
            [4, 9],
            "phases.2.blocks",
            "8",
        ),
        ([NINE], ["remove phases.2"], [3, 9], "phases.2", "removed"),
        (["remove phases.2"], [NINE], [3, 9], "phases.2", "which you removed"),
        (["add phases sort"], ["add phases rate"], [3, 7, "rate", "sort"], "phases", "also added"),
        ([{"stimuli.variants": "1"}], ["family tones"], [3, 7], "stimuli", "your variants = 1"),
        (["family tones"], [{"stimuli.variants": "1"}], [3, 7], "stimuli", "set variants = 1"),
    ],
)
def test_a_clash_is_shown_where_it_is_and_loses_nothing(mine, theirs, blocks, entry, cause):
    table, clashes = merged(TWO_PHASES, mine, theirs)
    assert (blocks_of(table), list(clashes)) == (blocks, [entry])
    assert cause in clashes[entry]


@pytest.mark.parametrize(
    "theirs",
    [
        ["raise phases.2", {"phases.1.instructions": "a", "phases.2.instructions": "b"}],
        ["remove phases.1", "add phases categorize", {"phases.2.blocks": "5"}],
    ],
)
def test_an_edit_never_lands_on_another_phase(theirs):
    table, clashes = merged(TWO_PHASES, [{"phases.1.feedback_validity": "0.8"}], theirs)
    assert [phase["blocks"] for phase in table["phases"] if "feedback_validity" in phase] == [3]
    assert clashes


def test_conditions_and_stimuli_are_merged_by_setting_too():
    mine = [{"conditions.3.stimuli.contrast": "0.3", "stimuli.per_category": "30"}]
    theirs = [{"conditions.3.stimuli.width_px": "300", "stimuli.block_trials": "20"}]
    table, clashes = merged(CONDITIONS, mine, [*theirs, "remove conditions.1"])
    assert not clashes
    assert table["stimuli"] == {"family": "gratings", "per_category": 30, "block_trials": 20}
    assert table["conditions"][1]["stimuli"] == {
        "structure": "rb-x",
        "contrast": 0.3,
        "width_px": 300,
    }
    table, clashes = merged(CONDITIONS, mine, [{"conditions.3.name": "rule"}])
    assert (table["conditions"][2]["name"], clashes) == ("rule", {})
    assert table["conditions"][2]["stimuli"]["contrast"] == 0.3


@st.composite
def edits(draw, mark):
    """Every text that is typed bears the mark, and is the only one of its kind."""
    steps = []
    for number in range(draw(st.integers(0, 4))):
        paths = members(form(TWO_PHASES, steps), "phases")
        options = ["add phases categorize", "add phases sort"]
        options += [f"{verb} {path}" for verb in ("remove", "raise") for path in paths[1:]]
        options += [{f"{path}.instructions": f"{mark}{number}"} for path in paths] * 2
        steps.append(draw(st.sampled_from(options)))
    return steps


@settings(max_examples=100)
@given(edits("mine"), edits("theirs"))
def test_nothing_that_either_typed_is_lost_without_a_word(mine, theirs):
    def typed(table):
        return {phase["instructions"] for phase in table["phases"] if "instructions" in phase}

    own, other = (apply_entries(form(TWO_PHASES, steps), TWO_PHASES) for steps in (mine, theirs))
    table, clashes = merged(TWO_PHASES, mine, theirs)
    assert typed(own) <= typed(table)
    assert all(text in str(clashes) for text in typed(other) - typed(table))
    assert merged(TWO_PHASES, mine, []) == (own, {})
    assert entries_of(merged(TWO_PHASES, [], theirs)[0]) == entries_of(other)
