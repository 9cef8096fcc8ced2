import pytest

from monitor.core.clock import SECOND, iso
from monitor.ingest.decoding.langfuse import read_observation, read_score, read_trace
from monitor.ingest.intake import accept
from tests.support.conventions import ANSWER, ASKED, MODEL, QUESTION
from tests.support.watch import NOW


def events(*given):
    return [
        {"id": f"e{index}", "type": kind, "timestamp": iso(NOW - (60 - index) * SECOND), "body": body}
        for index, (kind, body) in enumerate(given)
    ]


EVENTS = events(
    ("trace-create", {"id": "t", "timestamp": iso(NOW - 60 * SECOND), "input": QUESTION, "tags": ["a"]}),
    ("generation-create", {"id": "g", "traceId": "t", "model": "gpt-4o", "input": ASKED}),
    ("generation-update", {"id": "g", "traceId": "t", "model": MODEL, "output": "Draft", "usage": {"input": 9}}),
    ("trace-create", {"id": "t", "output": ANSWER, "sessionId": "s1", "tags": ["b"], "release": "v1"}),
    ("score-create", {"id": "f", "traceId": "t", "name": "thumbs", "value": 1}),
    ("score-create", {"id": "f", "traceId": "t", "name": "thumbs", "value": 0}),
)


@pytest.mark.parametrize("sent", [EVENTS, EVENTS[::-1], EVENTS * 2], ids=["in order", "reversed", "twice"])
def test_sdk_2_events_merge_by_their_own_time(watch, sent):
    for event in sent:
        response = watch.http.post("/api/public/ingestion", json={"batch": [event]})
        assert (response.status_code, response.json()["successes"]) == (207, [{"id": event["id"], "status": 201}])
        watch.run()
    turn = watch.turn("t")
    assert (turn["input"], turn["output"], turn["model"], turn["input_tokens"]) == (QUESTION, ANSWER, MODEL, 9)
    assert (turn["session_id"], turn["tags"], turn["release"], turn["partial"]) == ("s1", ["a", "b"], "v1", False)
    assert [given["value"] for given in turn["feedback"]] == [0]


def test_a_bad_event_or_score_is_refused_alone(watch):
    batch = [EVENTS[0], {"id": "bad", "type": "span-create", "body": {"id": "s"}}]
    answer = watch.http.post("/api/public/ingestion", json={"batch": batch}).json()
    assert answer["errors"] == [{"id": "bad", "status": 400, "message": "traceId: is required"}]
    good = {"sessionId": "s1", "name": "csat", "value": 4}
    mixed = watch.http.post("/api/public/scores", json=[good, {"name": "csat", "value": 4}])
    assert (mixed.status_code, mixed.json()["accepted"], mixed.json()["rejected"]) == (207, 1, 1)
    assert watch.http.post("/api/public/scores", json=good | {"id": "one"}).json() == {"id": "one"}
    assert watch.http.post("/api/public/scores", json=good | {"value": None}).status_code == 400


def test_rows_of_the_api_make_a_turn_that_links_back(watch):
    url = "https://langfuse.example.com/trace/t"
    row = {"id": "g", "trace_id": "t", "type": "GENERATION", "input": '[{"role": "user", "content": "Hi"}]'}
    row |= {
        "usageDetails": {"input": 6, "input_cached_tokens": 4, "total": 10},
        "totalCost": 0,
        "environment": "default",
    }
    for hour, output in [(11, "Hello"), (10, "Hel")]:
        accept(watch.monitor, read_observation(row | {"output": output, "updatedAt": f"2026-12-01T{hour}:00:00Z"}))
    accept(watch.monitor, read_trace({"id": "t", "userId": "u1"}, source_url=url))
    subject = {"kind": "observation", "id": "g", "traceId": "t"}
    accept(watch.monitor, read_score({"name": "tone", "value": 2, "stringValue": "polite", "subject": subject}))
    watch.run()
    turn = watch.turn("t")
    assert (turn["input"], turn["output"], turn["input_tokens"], turn["cost_usd"]) == ("Hi", "Hello", 10, None)
    assert (turn["user_id"], turn["source_url"], turn["environment"]) == ("u1", url, "production")
    assert turn["feedback"][0]["value"] == "polite"
