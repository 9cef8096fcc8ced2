"""Transactions that run at the same moment on PostgreSQL."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest
from sqlalchemy import event

from monitor import pipeline
from monitor.core.clock import MINUTE, SECOND, iso
from monitor.core.projects import ALL_PROJECTS
from monitor.core.text.requests import request_terms
from monitor.runtime import runner
from monitor.runtime.jobs import Stage
from monitor.store import counters, engine, locks, queues, segments, state, turns, work
from monitor.turns.topics import stored
from monitor.turns.topics.clusters import Topics
from tests.support.processes import eventually
from tests.support.watch import NOW

SETTLE_ONE = replace(next(stage for stage in pipeline.STAGES if stage.name == queues.SETTLE), batch=1)


def count_waiting(store):
    with store.read() as db:
        query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"
        return db.exec_driver_sql(query).scalar()


@contextmanager
def uncommitted(store, action):
    """Run `action` in a thread, and keep its first writing transaction from committing while the code inside runs."""
    arrived, go_on = threading.Event(), threading.Event()

    def pause(db):
        if not arrived.is_set() and db.exec_driver_sql("SELECT txid_current_if_assigned()").scalar():
            arrived.set()
            go_on.wait(60)

    event.listen(store.engine, "commit", pause)
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(action)
        try:
            assert arrived.wait(60), done.result(0)
            yield
        finally:
            go_on.set()
        done.result()


def settle_two_at_once(watch, monkeypatch):
    """Settle two traces in two transactions, each of which stores its turn before the other commits."""
    both_stored, take_sessions = threading.Barrier(2, timeout=30), locks.take_sessions
    with monkeypatch.context() as patched, ThreadPoolExecutor(2) as pool:
        patched.setattr(locks, "take_sessions", lambda *given: (both_stored.wait(), take_sessions(*given)))
        assert all(pool.map(lambda _: runner.step(watch.monitor, SETTLE_ONE, hurry=True), range(2)))
    watch.run()


def session(*messages, id_="s"):
    return [
        {"id": f"{id_}{n}", "session_id": id_, "time": iso(NOW - (9 - n) * MINUTE), "input": text, "output": "Yes."}
        for n, text in enumerate(messages)
    ]


def test_a_tag_is_carried_between_turns_that_two_workers_store_at_once(open_watch, postgres_url, monkeypatch):
    watch = open_watch(database_url=postgres_url, ingest={"tags": {"keywords": {"refunds": ["refund"]}}})
    messages = ("I want a refund for this order", "And when will that be done for me?")
    watch.ingest(session(*messages, id_="earlier"))
    watch.post("turns", session(*messages))
    settle_two_at_once(watch, monkeypatch)
    assert watch.turn("s1")["tags"] == ["refunds"]
    assert watch.status()["turns"] == watch.rate("answered")["n"] == 4


def test_a_topic_is_carried_between_turns_that_two_workers_store_at_once(open_watch, postgres_url, monkeypatch):
    watch = open_watch(database_url=postgres_url)
    messages = ("I want a refund for this order", "Where is the parcel that you sent me?")
    weights = {term: [(n, 1.0)] for n, word in enumerate(["refund", "parcel"]) for term in request_terms(word)}
    with watch.monitor.store.write() as db:
        learned = stored.LearnedTopics("given", Topics(["refunds", "parcels"], weights), is_final=True)
        stored.save(db, "default", "production", learned)
    watch.ingest([*session(messages[0], id_="a"), *session(messages[1], id_="b")])
    assert watch.turn("b0")["topic"] == "parcels"
    watch.post("turns", session(*messages))
    settle_two_at_once(watch, monkeypatch)
    assert watch.turn("s1")["topic"] == "refunds"


@pytest.mark.parametrize("field", ["release", "environment"])
def test_two_workers_do_not_both_take_the_last_room(open_watch, postgres_url, monkeypatch, field):
    monkeypatch.setattr(segments, "MAX_ACTIVE_DEPLOYED_VALUES", 2)
    watch = open_watch(database_url=postgres_url, ingest={"max_environments": 2})
    watch.ingest({"input": "Hi", field: "a"})
    watch.post("turns", [{"input": "Hi", field: value} for value in "bc"])
    both_want_room, take = threading.Barrier(2, timeout=30), locks.take
    waited = threading.local()

    def take_together(db, *wanted):
        if locks.Lock.SEGMENTS in wanted and not hasattr(waited, "once"):
            waited.once = both_want_room.wait()
        take(db, *wanted)

    with monkeypatch.context() as patched, ThreadPoolExecutor(2) as pool:
        patched.setattr(locks, "take", take_together)
        assert all(pool.map(lambda _: runner.step(watch.monitor, SETTLE_ONE, hurry=True), range(2)))
    watch.run()
    with watch.monitor.store.read() as db:
        found = segments.read(db, ALL_PROJECTS).values()
    values = {s.environment if field == "environment" else s.value for s in found if s.dimension in ("", field)}
    assert values - {""} in ({"a", "b", "other"}, {"a", "c", "other"})


def test_erasure_waits_for_a_worker_and_then_erases_what_it_stored(open_watch, postgres_url, monkeypatch):
    watch = open_watch(database_url=postgres_url)
    watch.ingest({"input": "Hi"})
    watch.post("turns", session("My zebrafinch is ill"))
    take_sessions, erasures = locks.take_sessions, []

    def erase_meanwhile(*given):
        erasures.append(pool.submit(watch.post, "forget", {"session": "s"}))
        eventually(lambda: count_waiting(watch.monitor.store) or erasures[0].done())
        assert not erasures[0].done()
        take_sessions(*given)

    with monkeypatch.context() as patched, ThreadPoolExecutor(1) as pool:
        patched.setattr(locks, "take_sessions", erase_meanwhile)
        runner.step(watch.monitor, SETTLE_ONE, hurry=True)
    assert erasures[0].result()["turns"] == 1
    watch.run()
    assert watch.status()["turns"] == watch.rate("answered")["n"] == 1
    with watch.monitor.store.read() as db:
        assert not turns.find(db, ["s0"], ALL_PROJECTS)


def test_a_batch_that_is_taken_over_while_it_writes_leaves_nothing(open_watch, postgres_url):
    monitor = open_watch(database_url=postgres_url).monitor
    with monitor.store.write() as db:
        work.add(db, "test", [("a",), ("b",)], 0)

    def run(monitor, leases):
        with monitor.store.write_side_by_side() as db:
            state.put(db, "result", sorted(work.finish(db, leases)))
            with monitor.store.write_unlocked() as other:
                later = monitor.now() + MINUTE
                assert work.claim(other, "test", now=later, due_by=0, until=later + 1, limit=1, isolate=False)

    runner.step(monitor, Stage("test", run))
    with monitor.store.read() as db:
        assert state.get(db, "result") is None
        assert work.count_due(db, "test", 0) == 2
        assert work.any_claimable(db, "test", monitor.now() + SECOND, 0)
        assert not counters.read(db)


def test_a_claim_waits_for_no_other_writer(open_watch, postgres_url, monkeypatch):
    monkeypatch.setattr(engine, "LOCK_WAIT_SECONDS", 1)
    watch, claimed = open_watch(database_url=postgres_url), []
    watch.run()
    with watch.monitor.store.write() as db:
        work.add(db, "test", [("a",)], 0)
    with watch.monitor.store.write_alone():
        runner.step(watch.monitor, Stage("test", lambda _, leases: claimed.extend(leases)))
    assert [lease.key for lease in claimed] == [("a",)]


def test_receivers_do_not_wait_for_each_others_counters(open_watch, postgres_url):
    watch = open_watch(database_url=postgres_url)
    watch.post("turns", {"input": "First"})
    with uncommitted(watch.monitor.store, lambda: watch.post("turns", {"input": "Slow"})):
        watch.post("turns", {"input": "Quick"})
    assert watch.status()["counts"]["records"] == 3


def test_queues_that_are_written_in_any_order_never_deadlock(open_watch, postgres_url):
    store = open_watch(database_url=postgres_url).monitor.store

    def write(seed):
        chance = random.Random(seed)
        with store.write_side_by_side() if seed % 2 else store.write_intake() as db:
            for _ in range(6):
                keys = [(n,) for n in chance.sample(range(20), 8)]
                stage = chance.choice([queues.SIGNALS, queues.ROLL_UP])
                work.remove(db, stage, keys) if chance.random() < 0.3 else work.add(db, stage, keys, 5)
                counters.add(db, {chance.choice(["problem.a", "problem.b", "c"]): 1}, 0)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(24)))
    with store.read() as db:
        assert sum(counter.total for counter in counters.read(db).values()) == 24 * 6
        assert set(db.scalars(work.work.select().with_only_columns(work.work.c.due))) <= {5}
