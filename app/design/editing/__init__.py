"""A study file as a form: its settings, changes to them, and writing it back."""
