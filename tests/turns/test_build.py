from monitor.core.clock import DAY, iso
from tests.support.traffic import model_span, otlp, root_span, trace_id
from tests.support.watch import NOW


def test_a_root_five_minutes_late_revises_the_turn(watch_on_each):
    watch = watch_on_each
    watch.send_otlp(otlp(model_span(1, 2, "Where is it?")))
    watch.tick(10)
    assert watch.status()["turns"] == 0
    watch.tick(290)
    assert watch.verdicts(trace_id(1))["answered"] == "skipped"

    watch.send_otlp(otlp(root_span(1, "Where is it?", "On its way.")))
    watch.tick(3)
    watch.tick(3)
    assert watch.turn(trace_id(1))["output"] == "On its way."
    assert (watch.rate("answered")["n"], watch.rate("answered")["skipped"], watch.status()["turns"]) == (1, 0, 1)


def test_one_trace_over_three_requests_each_sent_twice(watch_on_each):
    watch = watch_on_each
    for part in 2 * [model_span(1, 2, "Hi"), root_span(1, "Hi", "Hello"), model_span(1, 3, "Hi")]:
        assert watch.send_otlp(otlp(part)).status_code == 200
        watch.run()
    (turn,) = watch.items("turns")
    assert (turn["input_tokens"], watch.status()["spans"], watch.status()["backlog"]) == (200, 3, 0)


def test_late_and_future_turns_are_counted_where_they_happened(watch_on_each):
    times = {"late": NOW - 3 * DAY, "now": NOW, "next-year": NOW + 365 * DAY}
    for id_, time in times.items():
        watch_on_each.ingest({"id": id_, "time": iso(time), "input": "Hi", "output": "Hello"})
    assert watch_on_each.rate("answered")["n"] == 3
    assert watch_on_each.rate("answered", until=iso(NOW - DAY))["n"] == 1
    assert watch_on_each.status()["backlog"] == 0


def test_a_changed_record_moves_its_counts(watch_on_each):
    watch_on_each.ingest({"id": "t", "time": iso(NOW - DAY), "input": "Hi", "output": "", "tags": ["a"]})
    watch_on_each.ingest({"id": "t", "time": iso(NOW), "input": "Hi", "output": "Hello", "tags": ["b"]})
    row = watch_on_each.rate("answered", by="tag")
    assert (row["segment"], row["n"], row["pass_rate"]) == ({"tag": "b"}, 1, 1)


def test_feedback_may_come_first_and_a_later_value_replaces_it(watch_on_each):
    watch = watch_on_each
    watch.post("feedback", {"turn_id": trace_id(1), "name": "thumbs", "value": 0})
    watch.run()
    watch.send_otlp(otlp(root_span(1, "Hi", "Hello")))
    watch.run()
    assert watch.turn(trace_id(1))["signals"] == ["thumbs_down"]
    watch.post("feedback", {"turn_id": trace_id(1), "name": "thumbs", "value": 1})
    watch.run()
    assert watch.turn(trace_id(1))["signals"] == []


def test_nul_and_half_an_emoji_are_stored(watch_on_each):
    watch_on_each.http.post("/api/v1/turns", content=rb'{"input": "a\u0000b \ud83d", "session_id": "\u0000"}')
    watch_on_each.send_otlp(otlp(root_span(1, "c\0d", "ok", session="\0")))
    watch_on_each.run()
    assert {turn["input"] for turn in watch_on_each.items("turns")} == {"a\ufffdb \ufffd", "c\ufffdd"}


def test_malformed_requests_get_400_with_the_cause(watch):
    cut = watch.send_otlp(otlp(root_span(1, "Hi", "Hello"))[:-5])
    missing = watch.http.post("/api/v1/turns", json=[{"input": "Hi"}, {"output": "Hello"}])
    assert (cut.status_code, missing.status_code) == (400, 400)
    assert "record 2: input" in missing.text
    assert watch.problems()["refused_requests"]["count"] == 2
