"""The conversation that every application has with the scripted model, and their common set-up."""

import json
import os

QUESTIONS = ("Where is my order W1?", "How long does a refund take?")
ANSWERS = ("It ships on Friday.", "About five working days.")
SYSTEM, SESSION, MODEL = "You help with orders.", "s1", "gpt-4o-mini"
VARIANT = os.environ.get("VARIANT")


def lookup(order: str) -> str:
    """Look up an order."""
    return f"{order} is shipped"


def tracer_provider():
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    provider = TracerProvider()
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    trace.set_tracer_provider(provider)
    return provider


def converse(complete, run_tool=lookup):
    """Return a function that answers one question, for clients that have no agent loop of their own."""
    parameters = {"type": "object", "properties": {"order": {"type": "string"}}}
    tools = [{"type": "function", "function": {"name": "lookup", "parameters": parameters}}]
    messages = [{"role": "system", "content": SYSTEM}]

    def answer(question):
        messages.append({"role": "user", "content": question})
        while True:
            message = complete(model=MODEL, messages=list(messages), tools=tools).choices[0].message
            messages.append(message.model_dump(exclude_none=True))
            if not message.tool_calls:
                return message.content
            for call in message.tool_calls:
                result = run_tool(**json.loads(call.function.arguments))
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    return answer
