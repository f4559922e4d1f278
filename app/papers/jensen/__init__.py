"""Jensen & Altschul: two perils of binary categorization."""
