"""The shop's bot, instrumented with the OpenTelemetry SDK as any application would be."""

import json
import random
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Span, StatusCode

from monitor.clock import SECOND
from monitor.demo import script
from monitor.demo.script import Need

PROJECT = "shop"
GOOD_RELEASE, BAD_RELEASE, BROKEN_TAG = "v41", "v42", "billing"
USUAL_FAULT, BAD_FAULT = "the upstream service timed out", "400 Bad Request: unknown field 'invoice_id'"


@dataclass
class Chat:
    release: str
    need: Need
    language: str
    order: str
    time: int
    identity: dict[str, Any]
    messages: list[tuple[str, str]] = field(default_factory=lambda: [("system", script.SYSTEM_PROMPT)])


class Shop:
    def __init__(self, url: str, bad_from: int) -> None:
        self._url, self._bad_from = url, bad_from
        self._random = random.Random(7)
        self._feedback: list[dict[str, Any]] = []
        self._providers = {}
        for release in (GOOD_RELEASE, BAD_RELEASE):
            resource = Resource(
                {"service.name": "support-bot", "service.version": release, "turnwatch.project": PROJECT}
            )
            self._providers[release] = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False)
            exporter = OTLPSpanExporter(f"{url}/v1/traces", timeout=30)
            self._providers[release].add_span_processor(BatchSpanProcessor(exporter, max_queue_size=20_000))

    def flush(self) -> None:
        for provider in self._providers.values():
            provider.force_flush()
        feedback, self._feedback = self._feedback, []
        httpx.post(f"{self._url}/api/v1/feedback", json=feedback, timeout=30, trust_env=False)

    def converse(self, time: int) -> None:
        """One customer's visit. After a bad answer, some ask again and some call for a person."""
        pick = self._random
        need = pick.choices(script.NEEDS, [need.share for need in script.NEEDS])[0]
        language, customer = pick.choice(("en", "en", "ru", "uk")), pick.randrange(1000, 9999)
        identity = {
            "session.id": f"chat-{pick.getrandbits(40):010x}",
            "user.id": f"u{customer}",
            "tag.tags": [need.tag],
        }
        release = BAD_RELEASE if time >= self._bad_from else GOOD_RELEASE
        chat = Chat(release, need, language, f"W{pick.randrange(10_000, 99_999)}", time, identity)
        details = {"order": chat.order, "email": f"buyer{customer}@example.com", "phone": f"+380 67 555 {customer}"}
        question = pick.choice(need.questions[language]).format(**details)
        if self._answer(chat, question):
            return
        if pick.random() < 0.4 and self._answer(chat, script.ONCE_MORE[language] + question):
            return
        if pick.random() < 0.4:
            with self._turn(chat, script.CALL_A_PERSON[language]) as root:
                self._use_tool(chat, "transfer_to_human", None)
                self._generate(chat, root, script.HANDOFF[language], "stop")

    def _answer(self, chat: Chat, question: str) -> bool:
        pick, need = self._random, chat.need
        broken = chat.release == BAD_RELEASE and need.tag == BROKEN_TAG and pick.random() < 0.55
        fault = BAD_FAULT if broken else USUAL_FAULT if need.tool and pick.random() < 0.03 else None
        answer = script.APOLOGY[chat.language] if fault else need.answers[chat.language].format(order=chat.order)
        cut_off = pick.random() < 0.012
        with self._turn(chat, question) as root:
            page = {"retrieval.documents.0.document.id": need.tag, "retrieval.documents.0.document.content": need.page}
            with self._span(chat, "search_help", "RETRIEVER", page, seconds=0.08):
                pass
            if need.tool:
                self._use_tool(chat, need.tool, fault)
            self._generate(chat, root, answer[:28] if cut_off else answer, "length" if cut_off else "stop")
        helped = not (fault or cut_off)
        if pick.random() < (0.1 if helped else 0.3):
            about = {"project": PROJECT, "turn_id": f"{root.get_span_context().trace_id:032x}"}
            self._feedback.append(about | {"name": "thumbs", "value": int(pick.random() < (0.92 if helped else 0.05))})
        return helped

    @contextmanager
    def _turn(self, chat: Chat, question: str) -> Iterator[Span]:
        chat.messages.append(("user", question))
        with self._span(chat, "support_turn", "AGENT", chat.identity | {"input.value": question}, seconds=0.01) as root:
            yield root
        chat.time += self._random.randrange(4, 12) * SECOND

    def _use_tool(self, chat: Chat, tool: str, fault: str | None) -> None:
        call = {"tool.name": tool, "input.value": json.dumps({"order_id": chat.order})}
        with self._span(chat, tool, "TOOL", call, seconds=0.2) as span:
            if fault:
                span.set_status(StatusCode.ERROR, fault)
            else:
                span.set_attribute("output.value", json.dumps({"order_id": chat.order, "status": "ok"}))

    def _generate(self, chat: Chat, root: Span, answer: str, finish_reason: str) -> None:
        call: dict[str, Any] = {
            "llm.model_name": "gpt-4o-mini",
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
    def _span(self, chat: Chat, name: str, kind: str, attributes: dict[str, Any], seconds: float) -> Iterator[Span]:
        tracer = self._providers[chat.release].get_tracer("shop")
        attributes = attributes | {"openinference.span.kind": kind}
        with tracer.start_as_current_span(
            name, attributes=attributes, start_time=chat.time * 1000, end_on_exit=False
        ) as span:
            yield span
        chat.time += int(seconds * self._random.lognormvariate(0, 0.4) * SECOND)
        span.end(chat.time * 1000)
