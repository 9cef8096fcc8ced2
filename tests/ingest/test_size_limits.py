import gzip
import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.core.errors import TooLargeError
from monitor.ingest import size_limits
from monitor.ingest.decoding import otlp as decoding
from tests.support.traffic import otlp, root_span, span


def nested(content, *tags):
    """Wraps bytes in length-delimited protobuf fields, innermost first."""
    for tag in tags:
        size, length = len(content), b""
        while size > 127:
            size, length = size >> 7, length + bytes([size & 127 | 128])
        content = bytes([tag << 3 | 2]) + length + bytes([size]) + content
    return content


@pytest.mark.parametrize("route", ["turns", "feedback"])
def test_too_many_records_get_413(watch, route):
    assert watch.http.post(f"/api/v1/{route}", json=[{}] * 100_001).status_code == 413
    assert "100,000" in watch.problems()["refused_requests"]["detail"]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        pytest.param("traces", lambda n: nested(b"\x12\0" * n, 2, 1), id="spans"),
        pytest.param("traces", lambda n: b"\x0a\0" * n, id="resources"),
        pytest.param("traces", lambda n: nested(b"\x4a\0" * n, 2, 2, 1), id="attributes"),
        pytest.param("traces", lambda n: nested(b"\x0a\0" * n, 5, 2, 9, 2, 2, 1), id="elements"),
        pytest.param("logs", lambda n: nested(b"\x32\0" * n, 2, 2, 1), id="log attributes"),
        pytest.param("traces", lambda n: b'{"resourceSpans":[' + b"{}," * n + b"{}]}", id="json"),
    ],
)
def test_a_small_body_of_countless_empty_things_is_refused_unparsed(watch, monkeypatch, path, body):
    monkeypatch.setattr(size_limits, "MAX_VALUES", 150_000)
    monkeypatch.delattr(decoding, f"read_{path}")
    content = body(200_000)
    kind = "json" if content.startswith(b"{") else "x-protobuf"
    headers = {"content-type": f"application/{kind}", "content-encoding": "gzip"}
    assert watch.http.post(f"/v1/{path}", content=gzip.compress(content), headers=headers).status_code == 413


def test_only_structure_counts_and_never_text(monkeypatch):
    monkeypatch.setattr(size_limits, "MAX_ITEMS", 3)
    monkeypatch.setattr(size_limits, "MAX_VALUES", 20)
    text = '\x12\0\x0a\0{"a": [{}, "\\"]}\\' * 500
    spans = [root_span(1, text, text), span(1, 2, {"list": ["a", "b"]}), span(1, 3, {})]
    size_limits.check_protobuf(otlp(*spans), size_limits.TRACE_FIELDS)
    size_limits.check_json(json.dumps([text] * 3 + [{}] * 19).encode())
    with pytest.raises(TooLargeError):
        size_limits.check_protobuf(otlp(*spans, span(1, 4, {})), size_limits.TRACE_FIELDS)
    with pytest.raises(TooLargeError):
        size_limits.check_json(json.dumps([text] * 3 + [{}] * 20).encode())


@given(st.binary(max_size=200))
def test_counting_any_bytes_ends_without_another_error(body):
    with pytest.MonkeyPatch.context() as patch, suppress(TooLargeError):
        patch.setattr(size_limits, "MAX_ITEMS", 1)
        patch.setattr(size_limits, "MAX_VALUES", 1)
        size_limits.check_protobuf(nested(body, 2, 2, 1), size_limits.TRACE_FIELDS)
        size_limits.check_json(body)
