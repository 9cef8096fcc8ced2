"""No shape of recorded value makes reading a trace raise an error."""

import json
import random

from monitor.config import Config
from monitor.ingest.decoding import otlp as decoding
from monitor.ingest.preprocessing.prepare import prepare
from monitor.turns.assembly.timeline import timeline
from monitor.turns.conventions import READERS
from tests.support.assembled import step
from tests.support.traffic import otlp

TELLING = """role type content text parts messages choices delta message candidates generations kwargs args data lc id
    tool_calls function name arguments output outputs input inputs response status error usage resume value
    source sources metadata token chunk event object index __interrupt__ tool_call_id finish_reason toolName
    toolCallId user assistant tool human ai tool_use tool_result config system done raw_output input_str
    content_block additional_kwargs incomplete_details thought function_call score"""
WORDS = TELLING.split()
NAMES = """output.value langfuse.observation.output langfuse.trace.input langfuse.trace.output gen_ai.output.messages
    mlflow.spanOutputs gcp.vertex.agent.llm_response traceloop.entity.output turn.number tool.name metadata
    langfuse.observation.usage_details gen_ai.response.finish_reasons llm.prompts"""
ATTRIBUTES = [*READERS, *NAMES.split()]
EVENTS = ["gen_ai.choice", "gen_ai.user.message", "exception", "chunk"]


def any_value(pick, depth=3):
    roll = pick.random()
    if not depth or roll < 0.2:
        return pick.choice([None, True, 3, 0.5, "", "Some words. ", [], {}, *pick.sample(WORDS, 6)])
    if roll < 0.45:
        return [any_value(pick, depth - 1) for _ in range(pick.randint(1, 3))]
    return {key: any_value(pick, depth - 1) for key in pick.sample(WORDS, pick.randint(1, 5))}


def any_text(pick):
    as_events = lambda value: f"data: {json.dumps(value)}\n\n" * 2  # noqa: E731
    return pick.choice([json.dumps, json.dumps, repr, as_events])(any_value(pick))


def any_span(pick, id_):
    more = {name: any_text(pick) for name in pick.sample(ATTRIBUTES, 3)}
    fields = ("content", "message", "body", "exception.type")
    events = [(pick.choice(EVENTS), {pick.choice(fields): any_text(pick)}) for _ in range(pick.choice([0, 0, 3]))]
    kind = pick.choice(["LLM", "LLM", "CHAIN", "TOOL", "RETRIEVER"])
    parent = pick.randrange(id_) or None
    span = step(id_, any_text(pick), any_text(pick), kind=kind, more=more, events=events, parent=parent, second=id_)
    if pick.random() < 0.4:
        del span.attributes[2]  # Its OpenInference kind, so that another convention reads it.
    return span


def read_any_trace(seed):
    pick, config = random.Random(seed), Config()
    batch = decoding.read_traces(otlp(*(any_span(pick, id_) for id_ in range(1, pick.randint(2, 5)))))
    prepare(batch, config.ingest)
    return timeline(batch.parts, config).spans


def test_any_trace_can_be_read():
    assert all(map(read_any_trace, range(400)))
