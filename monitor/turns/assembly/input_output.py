"""Finds the user's message, the answer, and the history before them, among a trace's spans."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from judges import Message
from monitor.ingest.content.encoded import OPAQUE_OBJECT, decode, looks_like_structure
from monitor.ingest.content.messages import text_of
from monitor.ingest.content.model_io import last_content
from monitor.ingest.content.reasoning import without_reasoning
from monitor.ingest.content.shapes import answer_in, holds_messages, question_in, resumed_with, strings_in
from monitor.turns.assembly.side_calls import is_side_name, main_calls, states_side_task
from monitor.turns.conventions.span_data import SpanData

Recorded = tuple[Any, SpanData]
"""An input or output, and the span that recorded it."""
# Some agents give their answer as the argument of a tool.
ANSWER_TOOLS = ("final_answer", "final_result")
# What a handler returns when it has sent the answer some other way.
STATUS_WORDS = frozenset({"ok", "OK", "success", "done", "completed", "null", "None", "true", "True"})


@dataclass(slots=True)
class Exchange:
    """A user's message and its answer."""

    input: str | None = None
    output: str | None = None
    input_span: SpanData | None = None
    output_span: SpanData | None = None
    answering: SpanData | None = None
    """The model call that gave the answer."""
    outer_outputs: Sequence[Recorded] = ()
    """What the spans around the model calls returned, outermost first."""
    is_resumed: bool = False
    """The input is the user's reply to a paused run."""

    @property
    def request(self) -> list[Message]:
        """The request of the call that gave the answer."""
        return self.answering.call.request if self.answering and self.answering.call else []

    def history(self, question: str) -> list[Message]:
        """Return what came before the question. Later messages from the "user" are an agent's own."""
        request = self.request
        users = [index for index, message in enumerate(request) if message.role == "user"]
        if self.is_resumed and users and request[users[-1]].content != question:
            return request[: users[-1] + 1]
        holding = [index for index in users if question in (request[index].content or "")]
        return request[: max(holding or users, default=len(request))]


def find_exchange(spans: Sequence[SpanData], *, failed: bool = False, json_answers: bool = False) -> Exchange:
    """Return the exchange that these spans record. They are in tree order.

    `failed` says that the trace ended in an error, and `json_answers` that an answer in JSON is to be kept whole.
    """
    own = own_calls(spans)
    inputs, outputs = _outer_values(spans, own)
    exchange = Exchange(outer_outputs=outputs)
    calls = _find_answer(exchange, spans, own, failed=failed, json_answers=json_answers)
    if exchange.output:
        exchange.output = without_reasoning(exchange.output)
    for value, data in inputs:
        if question := question_in(value):
            exchange.input, exchange.input_span = question, data
            if question is not value:
                exchange.is_resumed = resumed_with(value) is not None
                # Quotes that the user typed are no encoding.
                exchange.input = value if last_content(exchange.request, "user") == value else question
            return exchange
    _find_question_in_requests(exchange, inputs, calls or main_calls(own, spans), own)
    return exchange


def _reply(data: SpanData) -> str | None:
    return data.call.reply_text if data.call else None


def _find_answer(
    exchange: Exchange, spans: Sequence[SpanData], own: list[SpanData], *, failed: bool, json_answers: bool
) -> list[SpanData] | None:
    """Set the answer and the call that gave it. Returns the calls that are no side calls, if it had to find them."""
    outputs, replies = exchange.outer_outputs, {_reply(data): data for data in own}
    for value, data in outputs:
        # Text that a model wrote is the answer as it stands, even if it is quoted or looks like code.
        answer = value if type(value) is str and value in replies else _answer(value, replies, json_answers)
        if answer is not None:
            exchange.output, exchange.output_span = answer, data
            if answer[-1:] == "\n" and answer[:-1] in replies:  # Strands adds a line break to what the model wrote.
                exchange.output = answer = answer[:-1]
            if answer and answer in replies:
                exchange.answering = replies[answer]
                return None
            break
    calls = main_calls(own, spans)
    exchange.answering = last = calls[-1] if calls else None
    # If the trace failed after the model had replied, the user got nothing.
    if exchange.output is None and last and last.call and not failed:
        asked_for = [tool for message in last.call.reply for tool in message.tool_calls]
        final = next((tool.arguments for tool in asked_for if tool.name in ANSWER_TOOLS), None)
        text = answer_in(final) or text_of(final) or _reply(last)
        exchange.output = None if asked_for and not text else text
        exchange.output_span = last
    if exchange.output is None:
        unread = next(((value, data) for value, data in outputs if _is_unread(value)), None)
        exchange.output, exchange.output_span = (text_of(unread[0]), unread[1]) if unread else (None, None)
    return calls


def _answer(value: Any, replies: dict[str | None, SpanData], json_answers: bool) -> str | None:
    answer = answer_in(value)
    if replies and answer in STATUS_WORDS and answer not in replies:
        return None
    if isinstance(value, str) and answer == value:
        return answer
    decoded = decode(value)
    if json_answers and not looks_like_structure(answer or ""):
        inner = [text for text in strings_in(decoded) if text in replies]
        if inner or (isinstance(decoded, dict | list) and not holds_messages(decoded)):
            return inner[0] if inner and looks_like_structure(inner[0]) else text_of(decoded)
    if answer is None and not holds_messages(decoded):
        # Under a key of the application's own, the answer is the text that a model wrote.
        return max((text for text in strings_in(decoded) if " " in text and text in replies), key=len, default=None)
    return f'"{answer}"' if f'"{answer}"' in replies else answer


def _is_unread(value: Any) -> bool:
    """Return whether an output holds something, though in a shape that tells nothing."""
    is_opaque = isinstance(value, str) and OPAQUE_OBJECT.fullmatch(value)
    return not (is_opaque or value in ({}, []) or holds_messages(value) or answer_in(value) in STATUS_WORDS)


def _find_question_in_requests(
    exchange: Exchange, inputs: list[Recorded], calls: list[SpanData], own: list[SpanData]
) -> None:
    prompts = ((last_content(data.call.request, "user"), data) for data in [*calls, *own] if data.call)
    prompt, source = next((pair for pair in prompts if pair[0]), (None, None))
    # Of arguments with no telling names, the question is the longest that reached the model.
    texts = sorted((t for value, _ in inputs[:1] for t in strings_in(decode(value)) if t), key=len, reverse=True)
    if prompt is None:
        if texts:
            exchange.input, exchange.input_span = text_of(inputs[0][0]), inputs[0][1]
    elif text := next((text for text in texts[:20] if " " in text and text in prompt), None):
        exchange.input, exchange.input_span = text, inputs[0][1]
    else:
        # The first call got the user's message before any rewriting, unless it wrapped it in a task of its own.
        first = last_content(own[0].call.request, "user") if own[0].call else None
        is_bare = first and prompt not in first and not states_side_task(first)
        exchange.input, exchange.input_span = (first, own[0]) if is_bare else (prompt, source)


def own_calls(spans: Sequence[SpanData]) -> list[SpanData]:
    """Return the model calls by start, without those that a tool or a guardrail made, unless there are no others."""
    apart: set[str] = set()
    calls = []
    for data in spans:
        if data.kind in ("tool", "retrieval", "auxiliary") or data.span.parent_id in apart:
            apart.add(data.span.id)
        if data.call:
            calls.append(data)
    calls.sort(key=lambda data: data.span.start or 0)
    return [data for data in calls if data.span.id not in apart] or calls


def _outer_values(spans: Sequence[SpanData], calls: list[SpanData]) -> tuple[list[Recorded], list[Recorded]]:
    """Return the inputs and outputs that may be the whole turn's, outermost first."""
    inputs = [(value, d) for d in spans if (value := d.span.attributes.get("langfuse.trace.input")) is not None]
    outputs = [(value, d) for d in spans if (value := d.span.attributes.get("langfuse.trace.output")) is not None]
    steps = [d for d in spans if d.kind in ("agent", "other") and (d.input is not None or d.output is not None)]
    if len(steps) == 1 and steps[0] is spans[0] and steps[0].span.is_root and not _has_second_root(spans):
        around = steps
    elif steps:
        first = next((data for data in steps if not is_side_name(data.span.name)), steps[0])
        around = [data for data in enclosing(spans, calls or [first]) if data.kind in ("agent", "other")]
        if len(calls) > 1 and not any(data.input is not None or data.output is not None for data in around):
            # An agent's span speaks for the turn even if a side call ran outside it.
            around = [data for data in enclosing(spans, main_calls(calls, spans)) if data.kind in ("agent", "other")]
    else:
        around = []
    inputs += [(data.input, data) for data in around if data.input is not None]
    outputs += [(data.output, data) for data in around if data.output is not None]
    return inputs, outputs


def _has_second_root(spans: Sequence[SpanData]) -> bool:
    return any(data.span.is_root for data in spans[1:])


def enclosing(spans: Sequence[SpanData], inner: list[SpanData]) -> list[SpanData]:
    """Return the spans that hold all of `inner`, and a lone root, which speaks for the turn if spans are missing."""
    held = dict.fromkeys((data.span.id for data in inner), 1)
    for data in reversed(spans):
        held[data.span.parent_id] = held.get(data.span.parent_id, 0) + held.get(data.span.id, 0)
    roots = [data for data in spans if data.span.is_root]
    holding = [data for data in spans if inner and held.get(data.span.id) == len(inner)]
    chosen = {data.span.id for data in holding + (roots if len(roots) == 1 else [])}
    return [data for data in spans if data.span.id in chosen]
