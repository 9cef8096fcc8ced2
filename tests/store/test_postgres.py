import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from monitor.core.errors import InputError, UnavailableError
from monitor.ingest.kafka.records import store_records
from monitor.store import Store, migrations, postgres
from tests.support import pgbouncer
from tests.support.postgres_faults import execute, frozen, set_read_only
from tests.support.processes import eventually
from tests.support.traffic import distinct_turns, otlp, root_span

BODY = otlp(root_span(1, "Hi?", "Hello"))


def schemas_with_turns(url):
    return [name for (name,) in execute(url, "SELECT schemaname FROM pg_tables WHERE tablename = 'turns'")]


def test_a_read_only_postgres_gives_503_shows_in_the_status_and_recovers(open_watch, postgres_url):
    watch = open_watch(database_url=postgres_url)
    set_read_only(postgres_url, "on")
    assert (watch.send_otlp(BODY).status_code, watch.http.get("/readyz").status_code) == (503, 503)
    assert "read-only" in watch.problems()["store_unavailable"]["detail"]
    assert watch.problems()["deferred_requests"]["count"] == 1
    set_read_only(postgres_url, "off")
    assert (watch.send_otlp(BODY).status_code, watch.http.get("/readyz").status_code) == (200, 200)
    assert set(watch.problems()) == {"deferred_requests"}


def test_a_kafka_record_that_meets_a_postgres_error_is_not_skipped(open_watch, postgres_url):
    watch = open_watch(database_url=postgres_url)
    record = SimpleNamespace(value=BODY, topic="spans", partition=0, offset=0, timestamp=1)
    execute(postgres_url, "ALTER TABLE traces ADD CONSTRAINT refuse CHECK (false)")
    with pytest.raises(UnavailableError):
        store_records(watch.monitor, [record])
    execute(postgres_url, "ALTER TABLE traces DROP CONSTRAINT refuse")
    store_records(watch.monitor, [record])
    assert (watch.status()["spans"], watch.problems()) == (1, {})


def test_a_frozen_postgres_gives_503_even_in_mid_transaction(open_watch, postgres_server, postgres_url):
    watch = open_watch(database_url=postgres_url)
    assert watch.send_otlp(BODY).status_code == 200
    transaction = watch.monitor.store.read()
    db = transaction.__enter__()

    def read_on():
        try:
            db.exec_driver_sql("SELECT 1")
        except Exception as error:
            with pytest.raises(UnavailableError):
                transaction.__exit__(type(error), error, error.__traceback__)
            return 503

    with ThreadPoolExecutor() as pool, frozen(postgres_server):
        calls = [lambda: watch.send_otlp(BODY).status_code, lambda: watch.http.get("/readyz").status_code, read_on]
        assert [answer.result(30) for answer in list(map(pool.submit, calls))] == [503, 503, 503]
    eventually(lambda: watch.http.get("/readyz").status_code == 200)


def test_a_slow_query_is_not_taken_for_a_frozen_postgres(postgres_url, tmp_path, monkeypatch):
    monkeypatch.setattr(postgres, "PROBE_AFTER_SECONDS", 0.1)
    with closing(Store.connect(tmp_path, postgres_url)) as store, store.read() as db:
        assert db.exec_driver_sql("SELECT 1 FROM pg_sleep(0.6)").scalar() == 1


def test_a_worker_runs_the_jobs_and_stops_though_postgres_is_frozen(cli, open_watch, postgres_server, postgres_url):
    settings = {"database_url": postgres_url, "ingest": {"settle_seconds": 0}}
    watch = open_watch(**settings)
    watch.now = time.time_ns() // 1000 - 5_000_000
    watch.post("turns", {"id": "a", "input": "Hi?", "output": ""})
    cli.configure(**settings)
    worker, log = cli.start("worker")
    eventually(lambda: watch.status()["turns"])
    assert watch.verdicts("a")["answered"] == "fail"
    with frozen(postgres_server):
        worker.terminate()
        assert worker.wait(40) == 0
    assert "Traceback" not in log.read_text()


@pytest.mark.parametrize("pool_mode", ["session", "transaction"])
def test_postgres_works_through_pgbouncer_in_its_own_schema(open_watch, postgres_server, postgres_url, pool_mode):
    execute(postgres_url, "CREATE SCHEMA watch")
    with pgbouncer.running(postgres_server, pool_mode) as port:
        url = postgres_url.replace(f":{postgres_server.port}/", f":{port}/") + "?options=-csearch_path%3Dwatch"
        first, second = open_watch(database_url=url), open_watch(database_url=url)
        first.ingest(distinct_turns(10, name="a"))
        second.ingest(distinct_turns(10, name="b"))
        assert (second.status()["turns"], second.problems()) == (20, {})
    assert schemas_with_turns(postgres_url) == ["watch"]


def test_a_search_path_with_no_schema_in_postgres_is_explained(postgres_url, tmp_path):
    with pytest.raises(InputError, match="CREATE SCHEMA"):
        Store.open(tmp_path, f"{postgres_url}?search_path=absent")


def test_another_applications_tables_in_postgres_are_left_alone(postgres_url, tmp_path):
    execute(postgres_url, "CREATE TABLE alembic_version AS SELECT 'theirs' AS version_num")
    execute(postgres_url, "CREATE TABLE turns (theirs int)")
    with pytest.raises(InputError, match="search_path=NAME"):
        Store.open(tmp_path, postgres_url)
    execute(postgres_url, "DROP TABLE turns")
    for _ in range(2):
        Store.open(tmp_path, postgres_url).close()
    assert execute(postgres_url, "SELECT * FROM alembic_version") == [("theirs",)]


@pytest.mark.parametrize("query", ["", "?options=-csearch_path%3Dwatch"])
def test_a_postgres_store_of_the_first_release_is_found_and_migrated(postgres_url, tmp_path, monkeypatch, query):
    execute(postgres_url, "CREATE SCHEMA watch")
    with monkeypatch.context() as first_release:
        first_release.setattr(migrations, "HEAD", "0001")
        first_release.setattr(migrations, "VERSION_TABLE", "alembic_version")
        Store.open(tmp_path, postgres_url).close()
    Store.open(tmp_path, postgres_url + query).close()
    assert execute(postgres_url, "SELECT * FROM alembic_version") == [(migrations.HEAD,)]
    assert schemas_with_turns(postgres_url) == ["public"]
