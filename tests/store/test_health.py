import shutil
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from tests.release.stored import RELEASES
from tests.support.in_process import turnwatch_with
from tests.support.processes import eventually
from tests.support.traffic import distinct_turns


def corrupt_one_page(file):
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'parts'").fetchone()
        (size,) = db.execute("PRAGMA page_size").fetchone()
    with file.open("r+b") as opened:
        opened.seek((page - 1) * size)
        opened.write(b"\xff" * size)


@pytest.fixture
def stored(watch, tmp_path):
    """The file of a closed store with some turns."""
    watch.ingest(distinct_turns(20))
    watch.close()
    return tmp_path / "data" / "turnwatch.db"


def test_a_corrupt_page_shows_everywhere_until_the_file_is_replaced(stored, open_watch, run_command, tmp_path):
    whole = stored.read_bytes()
    corrupt_one_page(stored)
    doctor, backup = run_command("doctor"), run_command("backup", "copy")
    assert (doctor.code, backup.code) == (1, 1)
    assert "damaged" in doctor.stdout and "no backup was made" in backup.stderr
    assert list((tmp_path / "copy").iterdir()) == []
    with closing(open_watch()) as watch:
        assert watch.http.get("/readyz").status_code == 503
        assert "damaged" in watch.problems()["store_unavailable"]["detail"]
    stored.write_bytes(whole)
    assert run_command("doctor").code == 0
    assert open_watch().http.get("/readyz").status_code == 200


def test_a_server_finds_a_corrupt_page_that_nothing_has_read(stored, open_watch):
    corrupt_one_page(stored)
    watch = open_watch()
    eventually(lambda: watch.http.get("/readyz").status_code == 503)


def test_a_store_with_room_for_one_row_but_no_batch_is_not_ready(stored, open_watch):
    watch = open_watch()
    engine, pages = watch.monitor.store.engine, stored.stat().st_size // 4096

    def limit_size(connection, _record):
        connection.execute(f"PRAGMA max_page_count = {pages + 2}")

    event.listen(engine, "connect", limit_size)
    engine.dispose()
    assert watch.http.post("/api/v1/turns", json=distinct_turns(400, name="more")).status_code == 503
    assert watch.http.get("/readyz").status_code == 503
    assert "full" in watch.problems()["store_unavailable"]["detail"]
    event.remove(engine, "connect", limit_size)
    engine.dispose()
    assert watch.http.get("/readyz").status_code == 200


def test_an_emptied_database_is_not_taken_for_a_new_one(stored, run_command):
    stored.write_bytes(b"")
    result = run_command("report")
    assert (result.code, "0 bytes" in result.stderr, stored.read_bytes()) == (2, True, b"")


def other_database(file):
    file.unlink()
    with closing(sqlite3.connect(file)) as db:
        db.execute("CREATE TABLE theirs (a)")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: file.write_bytes(b""), "0 bytes"),
        (lambda file: file.write_bytes(file.read_bytes()[:50_000]), "damaged"),
        (lambda file: file.write_text("not a database" * 100), "damaged"),
        (corrupt_one_page, "damaged"),
        (other_database, "no Turnwatch store"),
        (lambda file: file.with_name("key").write_text("another"), "another key"),
    ],
)
def test_a_spoiled_backup_is_refused(stored, tmp_path, spoil, message):
    spoil(stored)
    result = turnwatch_with(tmp_path, "restore", "data", data_dir="restored")
    assert (result.code, message in result.stderr, (tmp_path / "restored").exists()) == (2, True, False)


def test_restoring_an_old_backup_does_not_migrate_it(tmp_path):
    shutil.unpack_archive(RELEASES / "0.1.0" / "data.zip", tmp_path / "old")
    assert turnwatch_with(tmp_path, "restore", "old").code == 0
    with closing(sqlite3.connect(tmp_path / "old" / "turnwatch.db")) as db:
        assert db.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
