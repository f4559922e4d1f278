"""Canini & Griffiths: transfer learning with the hierarchical Dirichlet process."""

ANALYSES = ("transfer", "sharing")
FITTING = ("sharing",)
