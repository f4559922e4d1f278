import pytest

from tests.support.dashboard import Admin


@pytest.fixture
def admin(app):
    return Admin(app)
