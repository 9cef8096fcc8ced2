import pytest

from tests.support.pages import filled_watch


@pytest.fixture(scope="session")
def filled(tmp_path_factory):
    """A monitor with something on every page. Tests only read from it."""
    with filled_watch(tmp_path_factory.mktemp("filled")) as watch:
        yield watch
