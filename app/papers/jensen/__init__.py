"""Jensen & Altschul: two perils of binary categorization."""

ANALYSES = ("guessing", "matching")
