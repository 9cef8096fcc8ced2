"""CPU time to decode, prepare and assemble spans, without the scrubber or the store.

python -m tests.benchmarks.reading [--turns 1000] [--history 10]
"""

import argparse
import json
import time
from collections import defaultdict

from monitor.config import Config
from monitor.ingest.decoding import otlp
from monitor.ingest.preprocessing.prepare import prepare
from monitor.turns.assembly.assemble import assemble
from tests.support import traffic
from tests.support.conventions import as_json, genai_message

SYSTEM = "You are the shop's assistant. Follow the returns policy, and never promise a refund. " * 50


def _trace(number, history, convention):
    messages = [("system", SYSTEM)]
    messages += [
        (role, f"Message {i} of a talk on order {number}.")
        for i in range(history // 2)
        for role in ("user", "assistant")
    ]
    messages.append(("user", "Where is it now?"))
    if convention == "openinference":
        call = {"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o", "llm.token_count.prompt": 900}
        for i, (role, text) in enumerate(messages):
            call |= {f"llm.input_messages.{i}.message.role": role, f"llm.input_messages.{i}.message.content": text}
        call |= {"llm.output_messages.0.message.role": "assistant", "llm.output_messages.0.message.content": "Here."}
    else:
        call = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o", "gen_ai.usage.input_tokens": 900}
        call["gen_ai.input.messages"] = json.dumps([genai_message(*message) for message in messages])
        call["gen_ai.output.messages"] = json.dumps([genai_message("assistant", "Here.")])
    tool = {"openinference.span.kind": "TOOL", "tool.name": "lookup", "output.value": '{"status": "shipped"}'}
    steps = [traffic.span(number, id_, step, parent=1) for id_, step in enumerate([call, tool, call], 2)]
    return [*steps, traffic.root_span(number, "Where is it now?", "Here.")]


def measure(turns, history, convention, in_json):
    spans = [span for number in range(1, turns + 1) for span in _trace(number, history, convention)]
    body, config = traffic.otlp(*spans), Config()
    body = json.dumps(as_json(body)).encode() if in_json else body
    start = time.process_time()
    batch = otlp.read_traces(body, json=in_json)
    prepare(batch, config.ingest)
    decoding = time.process_time() - start
    traces = defaultdict(list)
    for part in batch.parts:
        traces[part.trace_id].append(part)
    assemble(batch.parts[:4], config)  # Loads the prices.
    start = time.process_time()
    assert all(assemble(parts, config).turn.cost_usd for parts in traces.values())
    assembling = time.process_time() - start
    name = f"{convention}, {'JSON' if in_json else 'protobuf'}"
    print(
        f"{name}: decodes {len(spans) / decoding:,.0f} spans/s; assembles a turn in {assembling / turns * 1000:.2f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--turns", type=int, default=1000)
    parser.add_argument("--history", type=int, default=10)
    options = parser.parse_args()
    for form in [("openinference", False), ("genai", False), ("genai", True)]:
        measure(options.turns, options.history, *form)
