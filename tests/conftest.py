import gc
from contextlib import ExitStack, closing
from functools import partial

import pytest
from hypothesis import settings

from tests.support import postgres, servers, shortcuts
from tests.support.in_process import turnwatch_with
from tests.support.processes import Cli
from tests.support.watch import Watch

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
shortcuts.share_compiled_statements()


def pytest_collection_finish():
    """Spare the collector from walking through every imported library again and again, as `serve` does."""
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)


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


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    return shortcuts.migrated_file(tmp_path_factory.mktemp("empty"))


@pytest.fixture
def open_watch(tmp_path, empty_store):
    """Opens a monitor with the given settings. Every call in one test opens the same store."""

    def open_(**config):
        if not config.get("database_url"):
            shortcuts.copy_if_new(empty_store, tmp_path / "data")
        return stack.enter_context(closing(Watch(tmp_path / "data", **config)))

    with ExitStack() as stack:
        yield open_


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
def run_command(tmp_path):
    return partial(turnwatch_with, tmp_path)


@pytest.fixture
def webhook():
    with servers.Recorder() as server:
        yield server


@pytest.fixture
def model_server():
    with servers.ScriptedModel() as server:
        yield server


@pytest.fixture
def no_back_off(monkeypatch):
    """A model call is retried as often as ever, but at once."""

    from judges import client

    for name in ("BACK_OFF_SECONDS", "BUSY_BACK_OFF_SECONDS"):
        monkeypatch.setattr(client, name, (0,) * len(getattr(client, name)))


@pytest.fixture
def judged(open_watch, model_server, no_back_off):
    """Opens a monitor whose one judge asks the scripted model about every turn. `model` adds to its settings."""

    def opened(model=None, **config):
        judges = [{"name": "right", "question": "Is it right?"}]
        models = {"default": model_server.models["default"] | (model or {})}
        only_judging = {"sampling": {"rate": 1}, "failure_modes": {"model": None}}
        return open_watch(**{"models": models, "judges": judges} | only_judging | config)

    return opened
