from contextlib import closing

import pytest

from monitor.config import Config
from monitor.core.errors import InputError
from monitor.maintenance.backup import back_up, restore
from tests.support.traffic import shop_turns
from tests.support.watch import Watch


def contents(watch):
    return watch.items("turns"), watch.items("report", by="tag"), watch.status()["turns"]


def test_a_store_moves_to_postgres_and_back_whole(watch, postgres_url, tmp_path):
    watch.ingest([*shop_turns(30, lambda *_: 0.3), {"id": "mail", "input": "ann@example.com"}])
    back_up(watch.monitor, tmp_path / "backup")
    restore(Config(data_dir=tmp_path / "moved", database_url=postgres_url), tmp_path / "backup")
    with closing(Watch(tmp_path / "moved", database_url=postgres_url)) as moved:
        assert contents(moved) == contents(watch)
        moved.ingest({"id": "again", "input": "ann@example.com", "tags": ["new"]})
        assert moved.turn("again")["input"] == watch.turn("mail")["input"]
        back_up(moved.monitor, tmp_path / "back")
        with closing(Watch(tmp_path / "back")) as back:
            assert contents(back) == contents(moved)


def test_a_restore_never_overwrites_traces(watch, tmp_path):
    watch.ingest({"input": "Hi"})
    back_up(watch.monitor, tmp_path / "backup")
    with pytest.raises(InputError, match="already holds traces"):
        restore(watch.monitor.config, tmp_path / "backup")


def test_another_key_is_refused(open_watch, database_url):
    open_watch(database_url=database_url, key="one")
    with pytest.raises(InputError, match="another key"):
        open_watch(database_url=database_url, key="two")
