"""Paying people: a platform's export, and who is due what."""
