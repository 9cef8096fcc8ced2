"""Needs litellm. It traces only model calls, so the application opens a span for each turn."""

import os
import time

import litellm
from script import QUESTIONS, SESSION, converse, tracer_provider

os.environ["USE_OTEL_LITELLM_REQUEST_SPAN"] = "true"
tracer = tracer_provider().get_tracer("shop")
litellm.telemetry = False
litellm.callbacks = ["otel"]
answer = converse(
    lambda **request: litellm.completion(**request, metadata={"requester_metadata": {"session_id": SESSION}}, user="u1")
)
for question in QUESTIONS:
    with tracer.start_as_current_span("POST /chat"):
        answer(question)
        time.sleep(8)  # It writes its spans in a thread.
