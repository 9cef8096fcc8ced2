from monitor.core.clock import DAY, HOUR, iso
from monitor.maintenance.retention import expire_text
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
