import json

import pytest
from pydantic import ValidationError

from monitor.config import Config
from monitor.diagnostics.doctor.turns import examine
from tests.support.conventions import openinference
from tests.support.exports import trace_of, turn_from
from tests.support.traffic import model_span, otlp, root_span, span, trace_id

MAPPING = {
    "input": "app.request.lines.-1",
    "output": {"attribute": "app.text", "span": "reply*"},
    "session": "app.request.chat.id",
    "user": "app.customer",
    "tags": "app.queue",
    "documents": {"attribute": "app.hits", "id": "url", "content": "passage.body"},
    "tool_calls": {"attribute": "app.actions", "name": "verb", "arguments": "with"},
}


def own_trace():
    request = json.dumps({"lines": ["Hi", "Where is it?"], "chat": {"id": 17}})
    hits = json.dumps([{"url": "kb/4", "passage": {"body": "Two days."}, "score": 0.5}])
    actions = {"app.actions.0.verb": "lookup", "app.actions.0.with": '{"order": 1}', "app.actions.0.error": "down"}
    return [
        span(1, 1, {"session.id": "made-up", "app.text": "not this", "app.queue": "billing"}),
        span(1, 2, {"app.request": request, "app.customer": "olena.k@example.com", "app.hits": hits}, parent=1),
        span(1, 3, actions | {"app.text": "On its way."}, parent=1, name="Reply to user"),
    ]


def test_a_mapping_reads_an_applications_own_names(open_watch):
    turn = turn_from(open_watch(ingest={"mapping": MAPPING}), *own_trace())
    assert (turn["input"], turn["output"], turn["session_id"]) == ("Where is it?", "On its way.", "17")
    assert (turn["tags"], turn["documents"]) == (["billing"], [{"id": "kb/4", "content": "Two days.", "score": 0.5}])
    assert [(c["name"], c["arguments"], c["error"]) for c in turn["tool_calls"]] == [("lookup", {"order": 1}, "down")]
    assert turn["user_id"].startswith("anon-")


def test_status_and_doctor_point_to_the_mapping_and_preview_it(watch, open_watch):
    watch.send_otlp(otlp(*own_trace()))
    watch.run()
    (finding,) = examine(watch.monitor)
    assert "ingest.mapping" in watch.problems()["no_turns"]["detail"]
    assert finding.level == "warning" and "app.request" in finding.message
    preview = next(examine(open_watch(ingest={"mapping": MAPPING}).monitor))
    assert '"Where is it?" → "On its way."' in preview.message


def test_the_doctor_previews_five_turns_and_names_what_is_missing(watch):
    watch.send_otlp(otlp(*(span for trace in range(1, 8) for span in trace_of(openinference, trace))))
    findings = list(examine(watch.monitor))
    assert [finding.level for finding in findings] == ["ok"] * 5 + ["warning"]
    assert "no release" in findings[-1].message


@pytest.mark.parametrize(
    ("filters", "kept"),
    [
        ({"ignore": {"name": "Nightly-*"}}, [1]),
        ({"ignore": [{"service": "jobs", "environment": "staging"}]}, [1, 2]),
        ({"ignore": [{"attributes": {"batch": True}}]}, [1]),
        ({"ignore": [{"tag": "load*"}]}, [1]),
        ({"only": [{"service": "jobs"}]}, [2]),
    ],
)
def test_filters_leave_traces_out(open_watch, filters, kept):
    watch = open_watch(ingest=filters)
    watch.send_otlp(otlp(root_span(1, "Hi", "Hello")))
    step = span(2, 2, {"batch": True, "tag.tags": ["loadtest"]}, parent=1)
    watch.send_otlp(
        otlp(root_span(2, "Sum up", "Done", name="nightly-digest"), step, resource={"service.name": "jobs"})
    )
    watch.run()
    assert [turn["id"] for turn in watch.items("turns")] == list(map(trace_id, kept))
    assert watch.status()["counts"].get("traces_filtered_out", 0) == 2 - len(kept)


def test_a_late_root_that_is_filtered_out_takes_its_turn_back(open_watch, database_url):
    watch = open_watch(database_url=database_url, ingest={"ignore": [{"name": "nightly"}]})
    turn_from(watch, model_span(1, 2, "Sum up"))
    assert watch.rate("answered")["skipped"] == 1
    turn_from(watch, root_span(1, "Sum up", "Done", name="nightly"))
    assert (watch.items("turns"), watch.status()["turns"]) == ([], 0)
    assert not any(row["n"] or row["skipped"] for row in watch.items("report"))


def test_a_filter_needs_a_condition():
    with pytest.raises(ValidationError, match="a filter needs"):
        Config.model_validate({"ingest": {"ignore": [{}]}})
