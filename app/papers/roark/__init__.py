"""Roark, Plaut & Holt (2020): prior experience and category learning."""

ANALYSES = FITTING = ("pretraining",)
