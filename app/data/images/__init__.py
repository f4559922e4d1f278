"""Importing an experimenter's own images."""
