import pytest
from argon2 import PasswordHasher, profiles

from tests.support.access import open_as_root


@pytest.fixture(autouse=True)
def _quick_hashes(monkeypatch):
    monkeypatch.setattr("monitor.access.secrets._hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))


@pytest.fixture
def root(open_watch):
    return open_as_root(open_watch)


@pytest.fixture
def root_on_each(open_watch, database_url):
    return open_as_root(open_watch, database_url=database_url)
