"""A turn's spans, and the answers to senders that are set up wrongly."""

from urllib.parse import quote

import pytest
import zstandard

from tests.support.assembled import call, step
from tests.support.conventions import ANSWER, QUESTION
from tests.support.exports import turn_from
from tests.support.traffic import otlp, root_span, span, trace_id

PROTOBUF = {"content-type": "application/x-protobuf"}


def test_spans_show_scrubbed_attributes_stack_traces_and_where_the_text_was_found(watch):
    raised = {"exception.type": "KeyError", "exception.stacktrace": "Traceback: <b>no kim@example.org</b>"}
    failed = step(3, parent=1, name="lookup", events=[("exception", raised)], second=1)
    turn_from(watch, step(1, {"question": QUESTION}, name="ask"), call(2, name="chat"), failed)
    path = f"/turns/{trace_id(1)}"
    spans = watch.http.get(f"/api/v1{path}/spans").json()
    assert {name: (place["span_name"], place["attribute"]) for name, place in spans["found"].items()} == {
        "input": ("ask", "input.value.question"),
        "output": ("chat", "llm.output_messages.0.message.content"),
    }
    assert spans["items"][1]["attributes"]["llm.output_messages.0.message.content"] == ANSWER
    assert "<EMAIL_" in spans["items"][2]["events"][0]["attributes"]["exception.stacktrace"]
    assert watch.items(f"turns/{trace_id(1)}/spans", limit=2) == spans["items"]
    page = watch.http.get(path).text
    assert all(text in page for text in ("input.value.question", "Traceback: &lt;b&gt;no", "llm.model_name"))
    assert "kim@" not in page
    assert watch.http.get("/api/v1/turns/unknown/spans").status_code == 404


@pytest.mark.parametrize("id_", ["one\ntwo", "ends\n", "a/b", "a/spans"])
def test_a_turn_opens_whatever_its_id(watch, id_):
    watch.ingest([{"id": id_, "session_id": id_, "input": "Hi", "output": "Hello"}])
    spelled = quote(id_, safe="")
    assert watch.turn(spelled)["id"] == id_
    assert watch.http.get(f"/api/v1/turns/{spelled}/spans").json()["items"] == []
    assert [watch.http.get(f"/{kind}/{spelled}").status_code for kind in ("turns", "sessions")] == [200, 200]


@pytest.mark.parametrize(
    ("path", "cause"),
    [("/v1/traces/v1/traces", "with no path"), ("/my-key/v1/logs", "with no path"), ("/", "the whole path")],
)
def test_a_wrong_path_is_answered_and_shown_with_its_cause(watch, path, cause):
    response = watch.http.post(path, content=otlp(root_span(1, "Hi", "Hello")), headers=PROTOBUF)
    assert (response.status_code, cause.encode() in response.content) == (404, True)
    assert cause in watch.problems()["wrong_path"]["detail"]
    for page in (watch.http.get("/").text, watch.http.get("/status").text):
        assert (cause in page, "my-key" in page) == (True, False)


@pytest.mark.parametrize("body", [{"input": "Hi", "output": "Hello"}, [{"input": "Hi"}]])
def test_a_turn_record_posted_as_otlp_is_told_where_to_go(watch, body):
    response = watch.http.post("/v1/traces", json=body)
    assert (response.status_code, "/api/v1/turns" in response.json()["message"]) == (400, True)
    assert "it was not stored" in watch.http.get("/").text


def test_the_first_run_page_promises_no_trace_that_was_dropped(watch):
    watch.send_otlp(otlp(span(1, 1, {"http.route": "/health"})))
    assert "The first trace has arrived" in watch.http.get("/").text
    watch.run()
    page = watch.http.get("/").text
    assert ("The first trace has arrived" in page, "no turn is stored" in page) == (False, True)


def test_a_zstd_body_is_read_within_the_limit(watch):
    def post(body):
        return watch.http.post("/v1/traces", content=body, headers=PROTOBUF | {"content-encoding": "zstd"}).status_code

    one, two = (zstandard.compress(otlp(root_span(n, "Hi", "Hello"))) for n in (1, 2))
    assert [post(one + two), post(one[:-5]), post(b"junk"), post(zstandard.compress(bytes(65 * 2**20)))] == [
        200,
        400,
        400,
        413,
    ]
    assert watch.status()["spans"] == 2
