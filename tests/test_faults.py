import os
import random
import resource
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from monitor.store import engine
from monitor.web.access import admission
from tests.support.crashes import PROTOBUF, send_through_crashes
from tests.support.processes import eventually, family_of, is_running
from tests.support.traffic import model_span, otlp, root_span
from tests.support.watch import Watch


def bodies(count, traces_each=40):
    for first in range(1, count * traces_each, traces_each):
        traces = range(first, first + traces_each)
        roots = [root_span(i, f"Question {i}", "Hello" if i % 7 else "", session=f"s{i % 40}") for i in traces]
        yield otlp(*roots, *(model_span(i, 2, f"Question {i}") for i in traces))


def test_what_was_acknowledged_outlives_kill_9(cli, database_url, tmp_path):
    cli.configure(database_url=database_url)
    server = send_through_crashes(cli, bodies(12), kills=2, pick=random.Random(1))
    status = server.drained()
    assert (status["spans"], status["turns"]) == (960, 480)
    with closing(Watch(tmp_path / "undisturbed")) as undisturbed:
        for body in bodies(12):
            undisturbed.send_otlp(body)
        undisturbed.run()
        assert server.items("report") == undisturbed.items("report")


def test_a_locked_database_gives_503_and_recovers(open_watch, tmp_path, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 0.1)
    watch, (body,) = open_watch(), bodies(1)
    with closing(sqlite3.connect(tmp_path / "data" / "turnwatch.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        refused = watch.send_otlp(body)
        assert open_watch().items("report") == []
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert watch.send_otlp(body).status_code == 200
    assert watch.problems()["deferred_requests"]["count"] == 1


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process's files")
def test_a_disk_that_takes_no_more_gives_503_and_recovers(cli):
    server, (body,) = cli.serve(), bodies(1, traces_each=500)
    unlimited = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    for pid in family_of(server.process.pid):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (40_000, unlimited[1]))
    assert server.http.post("/v1/traces", content=body, headers=PROTOBUF).status_code == 503
    for pid in family_of(server.process.pid):
        resource.prlimit(pid, resource.RLIMIT_FSIZE, unlimited)
    assert server.http.post("/v1/traces", content=body, headers=PROTOBUF).status_code == 200
    assert server.drained()["turns"] == 500
    assert server.stop() == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to find a server's processes")
def test_a_server_outlives_its_other_processes_and_they_do_not_outlive_it(cli):
    cli.configure(judges=[{"check": "answered"}])
    server, (body,) = cli.serve(), bodies(1)
    for pid in family_of(server.process.pid)[1:]:
        os.kill(pid, signal.SIGKILL)
    assert server.http.post("/v1/traces", content=body, headers=PROTOBUF).status_code == 200
    assert server.drained()["turns"] == 40

    second = cli.serve()
    others = family_of(second.process.pid)[1:]
    second.process.kill()
    eventually(lambda: not any(map(is_running, others)))


def test_postgres_going_away_gives_503_and_recovers(open_watch, postgres_server, postgres_url):
    watch, (body,) = open_watch(database_url=postgres_url), bodies(1)
    postgres_server.stop()
    try:
        assert (watch.send_otlp(body).status_code, watch.http.get("/readyz").status_code) == (503, 503)
    finally:
        postgres_server.start()
    assert watch.send_otlp(body).status_code == 200


def test_senders_beyond_the_limit_are_told_to_come_back(watch, monkeypatch):
    monkeypatch.setattr(admission, "LONGEST_WAIT_SECONDS", 0.2)
    refused, senders = threading.Semaphore(0), admission.SENDERS_AT_ONCE + 3

    def send(body):
        status = watch.http.post("/v1/traces", content=body, headers=PROTOBUF).status_code
        refused.release()
        return status

    with watch.http, ThreadPoolExecutor(senders) as pool:
        with watch.monitor.store.write():
            answers = pool.map(send, list(bodies(senders, traces_each=2)))
            assert all(refused.acquire(timeout=30) for _ in range(3))
        assert sorted(answers) == [200] * admission.SENDERS_AT_ONCE + [503] * 3
