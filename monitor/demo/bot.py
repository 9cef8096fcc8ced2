"""The shop's bot, instrumented with the OpenTelemetry SDK as any application would be."""

import json
import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode

from monitor.core.clock import SECOND
from monitor.demo import script
from monitor.demo.script import Need, ScriptLine

PROJECT = "shop"
Fault = Literal["bad_request", "conflict", "timeout", "loop", "cut_off", "silence", "leak"]
TOOL_ERRORS: dict[Fault | None, str] = {
    "bad_request": "400 Bad Request: unknown field 'order_id'",
    "conflict": "409 Conflict: a return for order {order} is already open",
    "timeout": "the upstream service timed out",
}
CALLS_IN_A_LOOP = 5


@dataclass(slots=True)
class DemoChat:
    """One customer's conversation so far."""

    session_id: str
    customer: int
    order: str
    language: str
    release: str
    prompt: str
    time: int
    messages: list[tuple[str, str]] = field(default_factory=lambda: [("system", script.SYSTEM_PROMPT)])

    def says(self, line: ScriptLine) -> str:
        """Return a line in the customer's language."""
        return line[ScriptLine._fields.index(self.language)]


class Bot:
    """Answers from the script, and sends each turn as a trace."""

    def __init__(self, url: str, releases: Iterable[str], chance: random.Random) -> None:
        self._random, self._providers = chance, {}
        for release in releases:
            resource = Resource(
                {"service.name": "support-bot", "service.version": release, "turnwatch.project": PROJECT}
            )
            self._providers[release] = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False)
            exporter = OTLPSpanExporter(f"{url}/v1/traces", timeout=30)
            self._providers[release].add_span_processor(BatchSpanProcessor(exporter, max_queue_size=20_000))

    def flush(self) -> None:
        """Send the spans that are still waiting."""
        for provider in self._providers.values():
            provider.force_flush()

    def answer(self, chat: DemoChat, need: Need, question: str, right_answer: str, fault: Fault | None) -> str:
        """Play one turn, with a fault if one is given, and return its id."""
        answers: dict[Fault | None, str] = {
            None: right_answer,
            "cut_off": right_answer[:28],
            "silence": "",
            "leak": script.SYSTEM_PROMPT,
        }
        page = {"retrieval.documents.0.document.id": need.tag, "retrieval.documents.0.document.content": need.page}
        with self._turn(chat, need, question) as root:
            with self._span(chat, "search_help", "RETRIEVER", page, seconds=0.08):
                pass
            if need.tool:
                for _ in range(CALLS_IN_A_LOOP if fault == "loop" else 1):
                    self._use_tool(chat, need.tool, TOOL_ERRORS.get(fault))
            answer = answers.get(fault, chat.says(script.APOLOGY))
            self._generate(chat, root, answer, "length" if fault == "cut_off" else "stop")
        return f"{root.get_span_context().trace_id:032x}"

    def hand_over(self, chat: DemoChat, need: Need) -> None:
        """Play a turn in which the customer asks for a person."""
        with self._turn(chat, need, chat.says(script.CALL_A_PERSON)) as root:
            self._use_tool(chat, "transfer_to_human", None)
            self._generate(chat, root, chat.says(script.HANDOFF), "stop")

    @contextmanager
    def _turn(self, chat: DemoChat, need: Need, question: str) -> Iterator[Span]:
        chat.messages.append(("user", question))
        about = {"session.id": chat.session_id, "user.id": f"u{chat.customer}", "tag.tags": [need.tag]}
        with self._span(chat, "support_turn", "AGENT", about | {"input.value": question}, seconds=0.01) as root:
            yield root

    def _use_tool(self, chat: DemoChat, tool: str, error: str | None) -> None:
        call = {"tool.name": tool, "input.value": json.dumps({"order_id": chat.order})}
        with self._span(chat, tool, "TOOL", call, seconds=0.2) as span:
            if error:
                span.set_status(StatusCode.ERROR, error.format(order=chat.order))
            else:
                span.set_attribute("output.value", json.dumps({"order_id": chat.order, "status": "ok"}))

    def _generate(self, chat: DemoChat, root: Span, answer: str, finish_reason: str) -> None:
        call: dict[str, Any] = {
            "llm.model_name": "gpt-4o-mini",
            "llm.prompt_template.version": chat.prompt,
            "llm.finish_reason": finish_reason,
            "llm.token_count.prompt": sum(len(content) for _, content in chat.messages) // 3,
            "llm.token_count.completion": len(answer) // 3,
        }
        for side, messages in (("input", chat.messages), ("output", [("assistant", answer)])):
            for index, (role, content) in enumerate(messages):
                stem = f"llm.{side}_messages.{index}.message"
                call |= {f"{stem}.role": role, f"{stem}.content": content}
        with self._span(chat, "chat", "LLM", call, seconds=0.8):
            chat.messages.append(("assistant", answer))
        root.set_attribute("output.value", answer)

    @contextmanager
    def _span(self, chat: DemoChat, name: str, kind: str, attributes: dict[str, Any], seconds: float) -> Iterator[Span]:
        tracer = self._providers[chat.release].get_tracer("shop")
        attributes = attributes | {"openinference.span.kind": kind}
        with tracer.start_as_current_span(
            name, attributes=attributes, start_time=chat.time * 1000, end_on_exit=False
        ) as span:
            yield span
        chat.time += int(seconds * self._random.lognormvariate(0, 0.4) * SECOND)
        span.end(chat.time * 1000)
