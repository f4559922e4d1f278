"""Pothos & Chater: category learning without labels, by simplicity."""

ANALYSES = ("sorting",)
STIMULUS_ANALYSES = ("predicted_grouping",)
