"""A study whose stimuli, a few small gratings and their mask, take no time to draw."""

from tests.support.studies import blocks, study_source

STIMULI = {"per_category": 4, "block_trials": 8, "width_px": 80, "height_px": 80}


def small_source(name="semi-supervised", **changes):
    changes |= {"name": name, "stimuli": STIMULI, "phases": blocks(1), "conditions": []}
    return study_source("rb-ii", **changes)
