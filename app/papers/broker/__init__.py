"""Bröker, Love & Dayan (2022): when unsupervised training benefits category learning."""

ANALYSES = ("groups",)
