"""Spans and turns for tests to send."""

import random

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from monitor.core.clock import MINUTE, SECOND, iso
from tests.support.watch import NOW


def _value(value):
    if isinstance(value, list):
        return AnyValue(array_value=ArrayValue(values=map(_value, value)))
    return AnyValue(
        **{{str: "string_value", int: "int_value", float: "double_value", bool: "bool_value"}[type(value)]: value}
    )


def pairs(attributes):
    return [KeyValue(key=key, value=_value(value)) for key, value in attributes.items()]


def trace_id(trace):
    return f"{trace:032x}"


def span(trace, id_, attributes, *, parent=None, name="step", time=NOW - MINUTE, error=None):
    return Span(
        trace_id=trace.to_bytes(16),
        span_id=id_.to_bytes(8),
        parent_span_id=parent.to_bytes(8) if parent else b"",
        name=name,
        start_time_unix_nano=time * 1000,
        end_time_unix_nano=(time + SECOND) * 1000,
        attributes=pairs(attributes),
        status=Status(code=Status.STATUS_CODE_ERROR, message=error) if error else None,
    )


def root_span(trace, question, answer, *, session="s1", **options):
    attributes = {"openinference.span.kind": "AGENT", "input.value": question, "output.value": answer}
    return span(trace, 1, attributes | {"session.id": session}, **options)


def model_span(trace, id_, question, **options):
    attributes = {"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o-mini"}
    attributes |= {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": question}
    return span(
        trace, id_, attributes | {"llm.token_count.prompt": 100, "llm.token_count.completion": 10}, parent=1, **options
    )


def otlp(*spans, resource=None):
    request = ExportTraceServiceRequest()
    by_resource = request.resource_spans.add()
    by_resource.resource.attributes.extend(pairs(resource or {}))
    by_resource.scope_spans.add().spans.extend(spans)
    return request.SerializeToString()


def shop_turns(count, failure_rate, *, end=NOW, seed=1, gap=30 * SECOND):
    """Turns up to `end` over four tags. `failure_rate(index, tag)` is the chance that one has no answer."""
    pick = random.Random(seed)
    for index in range(count):
        tag = pick.choice(["billing", "shipping", "returns", "products"])
        output = "" if pick.random() < failure_rate(index, tag) else "Here you are."
        time = iso(end - (count - index) * gap)
        yield {"id": f"t{seed}-{index}", "time": time, "input": f"A question on {tag}", "output": output, "tags": [tag]}


def distinct_turns(count, *, end=NOW, gap=SECOND, name="t", **fields):
    """Turns up to `end` that all differ, so that no cache answers for one."""
    return [
        {"id": f"{name}{n}", "time": iso(end - (count - n) * gap), "input": f"Question {name}{n}?", "output": "Yes."}
        | fields
        for n in range(count)
    ]
