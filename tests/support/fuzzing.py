"""Requests made by damaging good ones."""

import gzip
import json
from itertools import count

from monitor.core.clock import iso
from tests.support.conventions import ANSWER, ASKED, CLIENTS, as_json, genai_message
from tests.support.exports import key_values, log_record, logs_request, trace_of
from tests.support.traffic import otlp
from tests.support.watch import NOW

ODD = [
    *(None, True, 0, -1, 1.5, 2**63 - 1, 2**64, -(2**70), 1e308, float("nan"), float("inf")),
    *("", " ", "x", "\0", "\ud83d", "-1", "NaN", "9" * 5000, "{", '"', "[]", "[[]]", "[null]", '{"a":', "[" * 80),
    *("0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59Z", "trace", "user", "assistant", "tool", "data:a/b;base64,"),
    *([], {}, [None], [[]], [{}], ["user", {}], [1, "a"], {"a": None}, {"args": 1, "kwargs": []}, {"type": []}),
    *([{"role": [], "parts": [{"type": {}}, 3], "tool_calls": [{"function": 1}]}], {"choices": [{"message": 1}]}),
]
HEADERS = {"content-type": "application/json"}


def damaged(value, pick, chance):
    """A copy with some values replaced or left out, also inside the JSON that strings hold."""
    if pick.random() < chance:
        return pick.choice(ODD)
    if isinstance(value, str) and value.startswith(("[", "{")) and value not in ODD:
        return json.dumps(damaged(json.loads(value), pick, chance * 3))
    if isinstance(value, dict):
        return {key: damaged(item, pick, chance) for key, item in value.items() if pick.random() > chance / 2}
    return [damaged(item, pick, chance) for item in value] if isinstance(value, list) else value


def _odd_attributes(pick, trace):
    client = pick.choice(CLIENTS)
    request = as_json(otlp(*trace_of(client, trace)))
    spans = request["resourceSpans"][0]["scopeSpans"][0]["spans"]
    for span, attributes in zip(spans, client(), strict=True):
        borrowed = pick.choice(pick.choice(CLIENTS)()) if pick.random() < 0.3 else {}
        span["attributes"] = key_values({k: damaged(v, pick, 0.1) for k, v in (borrowed | attributes).items()})
        if pick.random() < 0.1:
            span["parentSpanId"] = pick.choice(spans)["spanId"]
    return "/v1/traces", request


def _odd_envelope(pick, trace):
    return "/v1/traces", damaged(as_json(otlp(*trace_of(pick.choice(CLIENTS), trace))), pick, 0.005)


def _odd_logs(pick, trace):
    details = {"gen_ai.input.messages": [genai_message("user", "Hi")], "gen_ai.operation.name": "chat"}
    score = {"gen_ai.evaluation.name": "tone", "gen_ai.evaluation.score.value": 1}
    events = {"user.message": ({"content": "Hi"}, {}), "choice": ({"message": {"content": ANSWER}}, {})}
    events |= {"client.inference.operation.details": (None, details), "evaluation.result": (None, score)}
    records = [
        log_record(
            f"gen_ai.{name}",
            body=damaged(body, pick, 0.2),
            attributes={key: damaged(value, pick, 0.2) for key, value in attributes.items()},
            trace=trace,
        )
        for name, (body, attributes) in events.items()
    ]
    return "/v1/logs", damaged(logs_request(*records), pick, 0.005)


def _odd_events(pick, trace):
    shared = {"input": ASKED, "output": ANSWER, "metadata": {"attributes": {"a": 1}}, "name": "n", "tags": ["a"]}
    shared |= {"release": "v1", "environment": "e", "sessionId": "s", "userId": "u", "level": "ERROR"}
    step = {"id": "g", "traceId": f"t{trace}", "startTime": iso(NOW), "endTime": iso(NOW), "model": "gpt-4o"}
    step |= {"usage": {"input": 1, "output": 2}, "costDetails": {"total": 1}, "parentObservationId": "p"}
    bodies = {"trace-create": shared | {"id": f"t{trace}", "timestamp": iso(NOW)}, "generation-create": shared | step}
    bodies |= {"span-update": step, "score-create": _score(trace)}
    batch = [{"id": kind, "type": kind, "timestamp": iso(NOW), "body": body} for kind, body in bodies.items()]
    return "/api/public/ingestion", damaged({"batch": batch}, pick, 0.05)


def _score(trace):
    return {"id": "f", "traceId": f"t{trace}", "name": "thumbs", "value": 0, "comment": "c", "timestamp": iso(NOW)}


def _odd_small_request(pick, trace):
    change = {"name": "index", "time": iso(NOW), "project": "p"}
    requests = [("/api/public/scores", body) for body in (_score(trace), [_score(trace)])]
    path, body = pick.choice([*requests, ("/api/public/media", {"sha256Hash": "a+/"}), ("/api/v1/changes", change)])
    return path, damaged(body, pick, 0.15)


def _flipped_bytes(pick, trace):
    body, headers = otlp(*trace_of(pick.choice(CLIENTS), trace)), {"content-type": "application/x-protobuf"}
    if pick.random() < 0.2:
        body, headers = gzip.compress(body, mtime=0), headers | {"content-encoding": "gzip"}
    body = bytearray(body)
    for _ in range(pick.randint(1, 4)):
        body[pick.randrange(len(body))] = pick.randrange(128)
    return "/v1/traces", bytes(body), headers


def requests(pick):
    """Endless paths, bodies and headers."""
    for trace in count(1):
        make = pick.choice([*[_odd_attributes] * 3, _odd_envelope, _odd_logs, _odd_events, _odd_small_request, None])
        if make is None:
            yield _flipped_bytes(pick, trace)
        else:
            path, body = make(pick, trace)
            yield path, json.dumps(body).encode(), HEADERS
