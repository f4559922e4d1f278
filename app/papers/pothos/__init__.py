"""Pothos & Chater: category learning without labels, by simplicity."""
