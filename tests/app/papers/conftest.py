import pytest


@pytest.fixture(autouse=True)
def full_priority(monkeypatch):
    """The summaries' thread would starve on a busy machine."""
    monkeypatch.setattr("os.nice", lambda _: 0)
