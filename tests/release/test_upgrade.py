"""Upgrades the store of release 0.1.0 where it lies, on each database."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest
import yaml
from alembic import command, config
from sqlalchemy import MetaData, create_engine, func, select, text

from monitor.store import Store, engine, migrations
from tests.release.stored import RELEASES, views
from tests.release.test_stored import as_far_as
from tests.support.needs import ROOT
from tests.support.processes import eventually
from tests.support.watch import Watch

DIE_BEFORE_THE_LAST_STEP = """
import os, sys
from pathlib import Path
from alembic import command
from monitor.store import Store, migrations

upgrade = command.upgrade
command.upgrade = lambda settings, to: os.kill(os.getpid(), 9) if to == migrations.HEAD else upgrade(settings, to)
Store.open(Path(sys.argv[1]), sys.argv[2] or None)
"""


def copy_to_postgres(file, store):
    """Give an empty database the first schema, and the rows of a SQLite file that has it."""
    settings, tables, source = config.Config(), MetaData(), create_engine(f"sqlite:///{file}")
    settings.set_main_option("script_location", str(Path(migrations.__file__).parent))
    with store.write_alone() as new, source.connect() as old:
        settings.attributes["connection"] = new
        command.upgrade(settings, "0001")
        tables.reflect(new)
        for table in (table for table in tables.sorted_tables if table.name not in ("search", "alembic_version")):
            if rows := [dict(row) for row in old.execute(select(table)).mappings()]:
                new.execute(table.insert(), rows)
            if (serial := table.autoincrement_column) is not None:
                new.execute(select(func.setval(func.pg_get_serial_sequence(table.name, serial.name), func.max(serial))))
        old.exec_driver_sql("CREATE VIRTUAL TABLE temp.words USING fts5vocab(main, search, instance)")
        words = old.exec_driver_sql("SELECT doc, group_concat(term, ' ') AS terms FROM temp.words GROUP BY doc")
        index = text("INSERT INTO search VALUES (:doc, array_to_tsvector(string_to_array(:terms, ' ')))")
        new.execute(index, [dict(row) for row in words.mappings()])
    source.dispose()


@pytest.fixture
def old_store(tmp_path, database_url):
    shutil.unpack_archive(RELEASES / "0.1.0" / "data.zip", tmp_path)
    with closing(Store.connect(tmp_path, database_url)) as store:
        if database_url:
            copy_to_postgres(tmp_path / "turnwatch.db", store)
        yield store


def test_an_upgrade_shows_a_bar_and_one_that_is_killed_changes_nothing(old_store, tmp_path, database_url):
    screen, terminal = pty.openpty()
    killed = [sys.executable, "-c", DIE_BEFORE_THE_LAST_STEP, tmp_path, database_url or ""]
    with subprocess.Popen(killed, cwd=ROOT, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as output:
            while chunk := output.read(4096):
                shown += chunk
    assert process.returncode == -signal.SIGKILL, shown
    assert b"upgrading the store" in shown and b"%" in shown
    assert migrations.revision(old_store) == "0001"

    settings = yaml.safe_load((RELEASES / "0.1.0" / "turnwatch.yaml").read_bytes()) | {"database_url": database_url}
    then = json.loads((RELEASES / "0.1.0" / "views.json").read_bytes())
    with closing(Watch(tmp_path, **settings)) as watch:
        watch.now = then.pop("now")
        assert as_far_as(then, views(watch, then.keys() - {"status"})) == then
        watch.ingest([{"id": "new", "input": "Hello?", "output": ""}])
        assert watch.verdicts("new")["answered"] == "fail"


def test_a_process_waits_for_an_upgrade_however_long_it_takes(tmp_path, postgres_url, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 0.01)
    with closing(Store.connect(tmp_path, postgres_url)) as first, ThreadPoolExecutor(1) as pool:
        with first.write_alone() as db:
            second = pool.submit(Store.open, tmp_path, postgres_url)
            waited = "SELECT count(*) FROM pg_locks WHERE waitstart < clock_timestamp() - interval '0.1 s'"
            eventually(lambda: second.done() or db.exec_driver_sql(waited).scalar())
        with closing(second.result()) as opened:
            assert migrations.revision(opened) == migrations.HEAD
