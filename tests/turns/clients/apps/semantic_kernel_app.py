"""Needs semantic-kernel. It sends messages as log records, and names no session itself."""

import asyncio
import logging
import os

os.environ["SEMANTICKERNEL_EXPERIMENTAL_GENAI_ENABLE_OTEL_DIAGNOSTICS_SENSITIVE"] = "true"

from opentelemetry.exporter.otlp.proto.http._log_exporter import OTLPLogExporter
from opentelemetry.sdk._logs import LoggerProvider, LoggingHandler
from opentelemetry.sdk._logs.export import BatchLogRecordProcessor
from script import MODEL, QUESTIONS, SESSION, SYSTEM, lookup, tracer_provider
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.functions import kernel_function


class Orders:
    @kernel_function
    def lookup(self, order: str) -> str:
        return lookup(order)


async def main():
    service, thread = OpenAIChatCompletion(ai_model_id=MODEL, api_key="none"), None
    agent = ChatCompletionAgent(service=service, name="shop", instructions=SYSTEM, plugins=[Orders()])
    for question in QUESTIONS:
        with tracer.start_as_current_span("POST /chat", attributes={"session.id": SESSION}):
            thread = (await agent.get_response(messages=question, thread=thread)).thread


tracer, logs = tracer_provider().get_tracer("shop"), LoggerProvider()
logs.add_log_record_processor(BatchLogRecordProcessor(OTLPLogExporter()))
logging.getLogger("semantic_kernel").addHandler(LoggingHandler(logger_provider=logs))
logging.getLogger("semantic_kernel").setLevel(logging.INFO)
asyncio.run(main())
