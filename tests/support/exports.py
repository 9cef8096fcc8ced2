"""Whole traces and log records for tests to send."""

from monitor.core.clock import MINUTE, SECOND
from tests.support.traffic import otlp, span, trace_id
from tests.support.watch import NOW


def trace_of(client, trace=1):
    """The spans of one of `conventions.CLIENTS`."""
    root, *steps = client()
    names = ["model", "lookup", "model"]
    return [
        span(trace, 1, root, name="turn"),
        *(
            span(trace, 2 + i, step, parent=1, name=names[i], time=NOW - MINUTE + i * SECOND)
            for i, step in enumerate(steps)
        ),
    ]


def turn_from(watch, *spans, **options):
    assert watch.send_otlp(otlp(*spans, **options)).status_code == 200
    watch.run()
    assert "unreadable_traces" not in watch.problems()
    return watch.turn(spans[0].trace_id.hex())


def any_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": key_values(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": list(map(any_value, value))}}
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}
    return {} if value is None else {kinds[type(value)]: value}


def key_values(attributes):
    return [{"key": key, "value": any_value(value)} for key, value in attributes.items()]


def log_record(name, *, body=None, attributes=None, trace=1, span_id=2):
    ids = {"traceId": trace_id(trace), "spanId": f"{span_id:016x}"} if trace else {}
    fields = {"eventName": name, "observedTimeUnixNano": str((NOW - MINUTE) * 1000), "body": any_value(body)}
    return ids | fields | {"attributes": key_values(attributes or {})}


def logs_request(*records, library="app"):
    return {"resourceLogs": [{"scopeLogs": [{"scope": {"name": library}, "logRecords": list(records)}]}]}
