from contextlib import ExitStack, closing

import pytest
from hypothesis import settings

from tests.support import postgres, servers
from tests.support.processes import Cli
from tests.support.watch import Watch

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def postgres_server():
    with postgres.running() as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    return postgres_server.new_database()


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    """Runs a test once on each database. None selects SQLite."""
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
def open_watch(tmp_path):
    """Opens a monitor with the given settings. Every call in one test opens the same store."""
    with ExitStack() as stack:
        yield lambda **config: stack.enter_context(closing(Watch(tmp_path / "data", **config)))


@pytest.fixture
def watch(open_watch):
    return open_watch()


@pytest.fixture
def watch_on_each(open_watch, database_url):
    return open_watch(database_url=database_url)


@pytest.fixture
def cli(tmp_path):
    with closing(Cli(tmp_path)) as command_line:
        yield command_line


@pytest.fixture
def webhook():
    with servers.Recorder() as server:
        yield server


@pytest.fixture
def model_server():
    with servers.ScriptedModel() as server:
        yield server
