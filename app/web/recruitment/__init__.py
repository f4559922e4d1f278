"""Recruitment platforms: their links, their endings, and paying their people."""
