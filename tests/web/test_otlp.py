import gzip
import json
import random
import tracemalloc
import zlib
from base64 import b64encode

import pytest
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from monitor.core.errors import UnavailableError
from monitor.ingest.preprocessing.strip_media import MAX_TEXT_LENGTH
from tests.support.conventions import as_json, genai_message
from tests.support.exports import log_record, logs_request, turn_from
from tests.support.traffic import otlp, root_span, span, trace_id

PROTOBUF, JSON = {"content-type": "application/x-protobuf"}, {"content-type": "application/json; charset=utf-8"}
GZIP = {"content-encoding": "gzip"}
TRACE = 0xABCDEF
BODY = otlp(root_span(TRACE, "Привіт", "Hello"))
IN_JSON = json.dumps(as_json(BODY)).replace("abcdef", "ABCDEF").replace('"name"', '"future": {}, "name"').encode()
IMAGE = b64encode(b"\x89PNG\r\n\x1a\n" + random.Random(1).randbytes(3_000_000)).decode()


def message_of(response):
    is_json = response.headers["content-type"] == "application/json"
    return response.json()["message"] if is_json else Status.FromString(response.content).message


def asking(messages):
    return span(1, 1, {"gen_ai.operation.name": "chat", "gen_ai.input.messages": messages})


@pytest.mark.parametrize(
    ("content", "headers", "answer"),
    [
        pytest.param(IN_JSON, JSON, b"{}", id="json"),
        pytest.param([IN_JSON[:50], IN_JSON[50:]], JSON, b"{}", id="chunked"),
        pytest.param(gzip.compress(IN_JSON), JSON | GZIP, b"{}", id="json in gzip"),
        pytest.param(gzip.compress(BODY[:9]) + gzip.compress(BODY[9:]), PROTOBUF | GZIP, b"", id="two gzip members"),
        pytest.param(zlib.compress(BODY), PROTOBUF | {"content-encoding": "deflate"}, b"", id="deflate"),
    ],
)
def test_each_encoding_is_taken_and_answered_in_kind(watch, content, headers, answer):
    response = watch.http.post("/v1/traces", content=content, headers=headers)
    assert (response.status_code, response.content) == (200, answer)
    assert headers["content-type"].startswith(response.headers["content-type"])
    watch.run()
    assert watch.turn(trace_id(TRACE))["input"] == "Привіт"


def test_bad_requests_get_a_status_with_the_cause(watch):
    cases = [
        (BODY[:-5], PROTOBUF, 400, "cut short"),
        (gzip.compress(BODY)[:-9], PROTOBUF | GZIP, 400, "gzip body is cut short"),
        (BODY, PROTOBUF | GZIP, 400, "not valid gzip"),
        (BODY, PROTOBUF | {"content-encoding": "br"}, 400, "Content-Encoding"),
        (BODY, {"content-type": "text/plain"}, 415, "Content-Type"),
        (IN_JSON[:-5], JSON, 400, "not valid JSON"),
        (b'{"resourceSpans": 3}', JSON, 400, "resourceSpans: must be an array"),
        (b'{"resource_spans": []}', JSON, 400, "lowerCamelCase"),
        (b"[" * 100_000 + b"]" * 100_000, JSON, 400, "nested 200 deep at most"),
    ]
    for content, headers, status, cause in cases:
        response = watch.http.post("/v1/traces", content=content, headers=headers)
        assert response.status_code == status and cause in message_of(response)
    assert watch.problems()["refused_requests"]["count"] == len(cases)


def test_a_gigabyte_in_gzip_is_refused_without_being_held(watch):
    body = gzip.compress(bytes(2**24)) * 64
    watch.send_otlp(BODY)
    tracemalloc.start()
    response = watch.http.post("/v1/traces", content=body, headers=PROTOBUF | GZIP)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (response.status_code, "64 MiB" in message_of(response)) == (413, True)
    assert peak < 16 * 2**20


def test_a_bad_span_is_refused_alone(watch):
    response = watch.send_otlp(otlp(root_span(0, "Hi", "Hello"), root_span(1, "Hi", "Hello")))
    partial = ExportTraceServiceResponse.FromString(response.content).partial_success
    assert (partial.rejected_spans, "trace id" in partial.error_message, watch.status()["spans"]) == (1, True, 1)


def test_what_is_of_no_use_is_counted(watch):
    records = [log_record("user.login"), log_record("gen_ai.user.message", trace=None)]
    logs = watch.http.post("/v1/logs", json=logs_request(*records))
    metrics = watch.http.post("/v1/metrics", content=b"", headers=PROTOBUF)
    assert (logs.json()["partialSuccess"]["rejectedLogRecords"], metrics.status_code) == ("1", 200)
    assert watch.status()["counts"].items() >= {"dropped_logs": 1, "dropped_metrics": 1}.items()


def test_a_busy_store_asks_for_a_retry(watch, monkeypatch):
    def busy():
        raise UnavailableError("the database is busy")

    monkeypatch.setattr(watch.monitor.store, "write_intake", busy)
    response = watch.send_otlp(BODY)
    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
    assert message_of(response) == "the database is busy"


@pytest.mark.parametrize(
    "piece",
    [
        {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{IMAGE}"}},
        {"type": "image", "source": {"type": "base64", "data": IMAGE}},
    ],
    ids=["data URI", "bare"],
)
def test_an_image_becomes_a_note(watch, piece):
    turn = turn_from(
        watch, asking(json.dumps([{"role": "user", "content": [{"type": "text", "text": "This?"}, piece]}]))
    )
    assert turn["input"] == "This?\n[image/png, 3.0 MB, removed]"


def test_messages_cut_off_in_mid_json_stay_as_scrubbed_text(watch):
    whole = json.dumps([genai_message("user", "Пишіть на\nolena.k@example.com, будь ласка")])
    turn = turn_from(watch, asking(whole[:-20]))
    assert "Пишіть на" in turn["input"] and "<EMAIL" in turn["input"] and "olena" not in turn["input"]


def test_a_text_past_the_limit_is_shortened(watch):
    turn = turn_from(watch, root_span(1, "Sum up", "word " * MAX_TEXT_LENGTH))
    assert len(turn["output"]) < MAX_TEXT_LENGTH and turn["output"].endswith("more characters removed]")
    assert watch.status()["counts"]["shortened_texts"] == 1


def test_openllmetry_can_upload_an_image(watch):
    url = watch.http.post("/v2/traces/1/spans/2/images", json={"image_name": "a.png"}).json()["url"]
    assert watch.http.post(url, json={"image_data": "AAAA"}).status_code == 200
