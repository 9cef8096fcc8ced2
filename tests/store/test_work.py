from monitor.store import work


def claim(store, now, **options):
    with store.write() as db:
        return work.claim(db, "test", now=now, due_by=now, until=now + 10, limit=10, isolate=True, **options)


def add(store, keys, due=0):
    with store.write() as db:
        work.add(db, "test", keys, due)


def finish(store, leases):
    with store.write() as db:
        return work.finish(db, leases)


def test_an_expired_lease_passes_to_another_worker_and_the_first_may_not_write(watch_on_each):
    store = watch_on_each.monitor.store
    add(store, {("a",): 5})
    slow = claim(store, 0)
    assert claim(store, 9) == []
    second = claim(store, 10)
    assert second[0].since == 5
    assert finish(store, slow) == set()
    assert finish(store, second) == {("a",)}
    assert claim(store, 99) == []


def test_a_change_during_a_lease_is_worked_again_from_its_own_time(watch_on_each):
    store = watch_on_each.monitor.store
    add(store, {("a",): 5})
    leases = claim(store, 0)
    add(store, {("a",): 8})
    assert claim(store, 1) == []
    finish(store, leases)
    assert [lease.since for lease in claim(store, 1)] == [8]


def test_work_that_keeps_failing_is_tried_alone(watch_on_each):
    store = watch_on_each.monitor.store
    add(store, [("a",), ("b",)])
    assert [len(claim(store, now)) for now in (0, 10, 20, 20)] == [2, 2, 1, 1]
