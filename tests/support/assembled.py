"""Spans for tests of how a trace is read, and the turn that they give without a store."""

import json

from opentelemetry.proto.trace.v1.trace_pb2 import Span

from monitor.config import Config
from monitor.core.clock import MINUTE, SECOND
from monitor.ingest.decoding import otlp as decoding
from monitor.ingest.preprocessing.prepare import prepare
from monitor.turns.assembly.assemble import assemble
from tests.support.conventions import ANSWER, QUESTION, flattened
from tests.support.traffic import otlp, pairs, span
from tests.support.watch import NOW

START = NOW - 5 * MINUTE


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)


def step(id_, given=None, returned=None, *, kind="CHAIN", second=0, more=None, events=(), trace=1, **options):
    values = {"input.value": given, "output.value": returned}
    attributes = {name: as_text(value) for name, value in values.items() if value is not None}
    attributes |= {"openinference.span.kind": kind} | (more or {})
    made = span(trace, id_, attributes, time=START + int(second * SECOND), **options)
    made.events.extend(Span.Event(name=name, attributes=pairs(fields)) for name, fields in events)
    return made


def call(id_, asked=(("user", QUESTION),), answer=ANSWER, *, parent=1, more=None, **options):
    messages = [{"message": {"role": role, "content": text}} for role, text in asked]
    attributes = {"llm.model_name": "gpt-4o-mini"} | flattened("llm.input_messages", messages)
    if answer is not None:
        attributes |= flattened("llm.output_messages.0.message", {"role": "assistant", "content": answer})
    return step(id_, kind="LLM", parent=parent, more=attributes | (more or {}), **options)


def assembled(*spans, **ingest):
    config, batch = Config.model_validate({"ingest": ingest}), decoding.read_traces(otlp(*spans))
    prepare(batch, config.ingest)
    return assemble(batch.parts, config)


def turn_of(*spans, **ingest):
    return assembled(*spans, **ingest).turn
