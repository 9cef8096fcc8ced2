"""Marker words go in by every route. After expiry or erasure, no table holds one."""

import json
import re

import pytest

from monitor.core.clock import DAY, HOUR, iso
from monitor.store import text_policy
from tests.support.stored import text_by_table
from tests.support.traffic import model_span, otlp, root_span, span, trace_id
from tests.support.watch import NOW

MARKER = re.compile(r"zzq[a-z]+")
THEN = iso(NOW - HOUR)
SENT = {
    *("zzqinput", "zzqoutput", "zzqhistory", "zzqdocument", "zzqargument", "zzqresult", "zzqmetadata", "zzqerror"),
    *("zzqinline", "zzqvalue", "zzqsession", "zzqorphan", "zzqlost", "zzqspan", "zzqchild", "zzqlog", "zzqignored"),
    *("zzqplain", "zzqlangfuse", "zzqscore", "zzqreason"),
}


def markers(watch):
    return {table: found for table, text in text_by_table(watch).items() if (found := set(MARKER.findall(text)))}


@pytest.fixture
def filled(judged, database_url, model_server):
    model_server.reply = lambda prompt: json.dumps(
        {"reason": "zzqreason" if "zzq" in prompt else "No", "verdict": "fail"}
    )
    settings = {"retention": {"text_days": 30}, "ingest": {"ignore": [{"name": "warmup"}]}}
    watch = judged(database_url=database_url, privacy={"types": {"PERSON": False}}, **settings)  # Or markers may go.
    turn = {"id": "a", "session_id": "s1", "user_id": "u1", "time": THEN, "input": "zzqinput", "output": "zzqoutput"}
    turn |= {"history": [{"role": "user", "content": "zzqhistory is long enough to be stored once for a session"}]}
    turn |= {"documents": ["zzqdocument"], "metadata": {"note": "zzqmetadata"}, "error": "zzqerror"}
    turn |= {"tool_calls": [{"name": "find", "arguments": {"q": "zzqargument"}, "result": "zzqresult"}]}
    watch.post("turns", turn | {"feedback": [{"name": "thumbs", "value": "down", "comment": "zzqinline"}]})
    for feedback in (
        {"turn_id": "a", "name": "why", "value": "zzqvalue"},
        {"session_id": "s1", "name": "survey", "value": 1, "comment": "zzqsession"},
        {"turn_id": "never-came", "session_id": "s1", "name": "thumbs", "value": 0, "comment": "zzqorphan"},
        {"session_id": "s3", "name": "thumbs", "value": 0, "comment": "zzqlost"},
    ):
        watch.post("feedback", feedback)
    watch.send_otlp(otlp(root_span(1, "zzqspan", "Sorry"), model_span(1, 2, "zzqchild")))
    log = {
        "traceId": trace_id(1),
        "spanId": f"{2:016x}",
        "eventName": "gen_ai.choice",
        "body": {"stringValue": "zzqlog"},
    }
    watch.http.post("/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": [log]}]}]}).raise_for_status()
    watch.send_otlp(otlp(root_span(2, "zzqignored", "Ready", name="warmup")))
    watch.send_otlp(otlp(span(3, 1, {"user.id": "u1", "session.id": "s3", "note": "zzqplain"})))
    body = {"id": "lf", "userId": "u1", "input": "zzqlangfuse", "output": "Yes."}
    events = [{"id": "e", "type": "trace-create", "timestamp": THEN, "body": body}]
    watch.http.post("/api/public/ingestion", json={"batch": events}).raise_for_status()
    watch.http.post("/api/public/scores", json={"traceId": "lf", "name": "why", "value": "zzqscore"}).raise_for_status()
    watch.run()
    found = markers(watch)
    assert set().union(*found.values()) >= SENT
    declared_free = {table.name for table, policy in text_policy.declared() if policy.kind == "none"}
    assert not declared_free & found.keys()
    return watch


def test_no_table_holds_text_after_it_expires(filled):
    rates = filled.items("report")
    filled.now += 31 * DAY
    filled.run()
    assert markers(filled) == {}

    filled.post("feedback", {"turn_id": "a", "name": "remark", "value": "zzqlatevalue", "comment": "zzqlate"})
    filled.run()
    filled.now += 31 * DAY
    filled.run()
    assert markers(filled) == {}
    assert filled.items("report") == rates
    assert {given["name"]: given["value"] for given in filled.turn("a")["feedback"]}["thumbs"] == "down"


def test_no_table_holds_anything_of_a_person_after_they_are_erased(filled):
    filled.ingest({"id": "b", "user_id": "u1", "time": THEN, "input": "Hi", "tags": ["zzqtag"]})
    filled.ingest({"id": "other", "user_id": "u2", "time": THEN, "input": "Hello", "output": "Hi", "tags": ["plain"]})
    filled.post("labels", {"turn_id": "a", "judge": "right", "label": "fail", "note": "zzqnote"})
    filled.post("cases", {"turn_id": "a", "edits": {"must_include": "zzqedit"}})
    filled.run()
    filled.send_otlp(otlp(span(4, 2, {"user.id": "u1", "note": "zzqunsettled"}, parent=1)))

    receipt = filled.post("forget", {"user": "u1"})
    assert markers(filled) == {}
    assert (receipt["sessions"], receipt["turns"], receipt["other_traces"], receipt["feedback"]) == (2, 5, 2, 6)
    assert not [table for table, text in text_by_table(filled).items() if re.search(r"\b(?:u1|s1|s3)\b", text)]
    assert text_by_table(filled)["trace_owners"].count("\n") == 1  # The owner and the trace of `other`.
    # Rollups still count the erased tag until the next job.
    assert "zzqtag" not in str(filled.items("report", by="tag")) + filled.http.get("/").raise_for_status().text
    filled.run()
    assert (markers(filled), [turn["id"] for turn in filled.items("turns")]) == ({}, ["other"])
