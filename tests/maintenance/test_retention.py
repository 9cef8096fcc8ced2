from judges import Turn
from monitor.core.clock import DAY, HOUR, iso
from monitor.maintenance.retention import expire_text
from monitor.store import search, search_purge
from tests.support.stored import stored_text
from tests.support.watch import NOW

SHARED = "a sentence that is long enough to be stored only once for all the turns of its session"


def test_text_expires_by_arrival_and_the_numbers_stay(open_watch, database_url):
    watch = open_watch(database_url=database_url, retention={"text_days": 30})
    old = {"id": "old", "session_id": "s", "time": iso(NOW - 400 * DAY), "input": SHARED, "tags": ["billing"]}
    old |= {"error": f"zebrafinch {SHARED}", "feedback": [{"name": "thumbs", "value": 0, "comment": "axolotlish"}]}
    watch.ingest(old)
    assert watch.turn("old")["input"] == SHARED
    watch.now += 2 * HOUR
    watch.ingest({"id": "new", "session_id": "s", "input": "Well?", "output": SHARED})
    before, signals = watch.items("report", by="tag"), watch.turn("old")["signals"]

    watch.now += 30 * DAY - HOUR
    watch.run()
    assert (watch.turn("old")["input"], watch.turn("new")["output"]) == ("", SHARED)
    assert not [word for word in ("zebrafinch", "axolotlish") if word in stored_text(watch)]

    watch.post("feedback", {"turn_id": "new", "name": "thumbs", "value": 1})
    watch.ingest(old | {"output": "A revision"})
    assert watch.turn("old")["output"] is None
    assert (watch.items("report", by="tag"), watch.turn("old")["signals"]) == (before, signals)


def test_a_resend_does_not_keep_a_comment_young_and_a_labelled_turn_keeps_its_own(open_watch):
    watch = open_watch(retention={"text_days": 30})
    orphan = {"turn_id": "never-came", "name": "thumbs", "value": 0, "comment": "axolotlish"}
    watch.post("feedback", [orphan, orphan | {"turn_id": "kept", "comment": "zebrafinch"}])
    watch.ingest({"id": "kept", "input": "Hi"})
    watch.post("labels", {"turn_id": "kept", "label": "fail"})
    watch.now += 20 * DAY
    watch.post("feedback", orphan)
    watch.now += 11 * DAY
    watch.run()
    assert [word for word in ("zebrafinch", "axolotlish") if word in stored_text(watch)] == ["zebrafinch"]


def test_a_trace_that_waits_in_the_backlog_is_counted_before_it_expires(open_watch, database_url):
    watch = open_watch(database_url=database_url, retention={"text_days": 1})
    watch.post("turns", {"id": "t", "input": "zebrafinch", "output": "Yes."})
    watch.now += 2 * DAY
    expire_text(watch.monitor)
    watch.run()
    assert (watch.verdicts("t")["answered"], watch.turn("t")["input"]) == ("pass", "")


def index_bytes(db):
    return b"".join(db.exec_driver_sql("SELECT block FROM search_data").scalars())


def test_expired_words_leave_the_search_index_every_time(open_watch):
    watch = open_watch(retention={"text_days": 1})
    for word in ("zebrafinch", "quokkaword", "axolotlish"):
        watch.ingest({"id": word[0], "input": word, "output": "Yes."})
        with watch.monitor.store.read() as db:
            assert word[2:].encode() in index_bytes(db)
        watch.now += DAY // 2
        watch.ingest({"id": f"after-{word[0]}", "input": "kettle", "output": "Yes."})
        watch.now += DAY // 2 + HOUR
        watch.run()
        with watch.monitor.store.read() as db:
            assert word[2:].encode() not in index_bytes(db)
        assert [turn["id"] for turn in watch.items("turns", search="kettle")] == [f"after-{word[0]}"]


def test_the_index_is_purged_in_steps_while_turns_arrive(watch, monkeypatch):
    monkeypatch.setattr(search_purge, "PAGES_IN_A_STEP", 1)
    store = watch.monitor.store
    turns = {pk: Turn(input=" ".join(f"w{pk * 7919 % 1009}x{n}" for n in range(20))) for pk in range(1, 400)}
    gone = {400: Turn(input="zebrafinch")}
    with store.write() as db:
        search.add(db, turns | gone)
    with store.write() as db:
        search.remove(db, gone)
    with store.write() as db:
        search_purge.begin(db)
    for steps in range(1, 200):
        with store.write() as db:
            search.add(db, {400 + steps: Turn(input="kettle")})
        with store.write() as db:
            if not search_purge.advance(db):
                break
    with store.write() as db:
        db.exec_driver_sql("INSERT INTO search (search) VALUES ('integrity-check')")
        assert 2 < steps < 199 and b"brafinch" not in index_bytes(db)
        assert len(db.execute(search.matching(db, "kettle")).all()) == steps


def test_the_index_can_be_purged_more_than_a_thousand_times(watch):
    """SQLite 3.40 adds two levels to the index each time, and takes more than 2,000 for damage."""
    with watch.monitor.store.write() as db:
        search.add(db, {1: Turn(input=" ".join(f"w{n * 7919}" for n in range(1500)))})
        for _ in range(1050):
            search_purge.begin(db)
        assert db.scalars(search.matching(db, "w7919")).all() == [1]
