"""Splits a trace that holds several exchanges, such as a voice call or a websocket, into one group of spans for each.

An agent's loop also makes several calls with new "user" messages, so a split needs evidence that a person spoke.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from monitor.core.clock import SECOND
from monitor.core.part import DERIVED, Part
from monitor.ingest.content.shapes import question_in
from monitor.turns.assembly.input_output import Exchange, enclosing, find_exchange, own_calls
from monitor.turns.assembly.side_calls import is_side_call, is_side_name
from monitor.turns.conventions import INPUTS, OUTPUTS
from monitor.turns.conventions.span_data import SpanData

TURN_NUMBER = "turn.number"
TURN_NAME = re.compile(r"(?:(?:user|agent|assistant|conversation|voice|chat)[ _.-])?(?:turn|exchange)(?:[ _.#-]*\d+)?")
LONG_LIVED_NAME = re.compile(r"websocket|(?<![a-z])(?:ws|voice|realtime)(?![a-z])|^conversation$|agent_session")
# A program goes on at once. A person needs at least this long to reply.
SHORTEST_PAUSE = SECOND // 2
AGENTS_OWN_MESSAGE = re.compile(r"\s*(?:Observation|Tool (?:result|output|response)|Error|Validation)\b", re.IGNORECASE)
# On a span around all exchanges, these belong to none of them.
WHOLE_CALL_CONTENT = frozenset(
    {*INPUTS, *OUTPUTS, "langfuse.trace.input", "langfuse.trace.output", "mlflow.spanInputs", "mlflow.spanOutputs"}
    | {"traceloop.entity.input", "traceloop.entity.output", "gen_ai.input.messages", "gen_ai.output.messages"}
)


@dataclass(slots=True)
class SpanGroup:
    """The spans of one exchange."""

    anchor: str
    """The id of its first model call, or else of its first span. Spans that arrive later leave it as it is."""
    spans: list[Part] = field(default_factory=list)


@dataclass(slots=True)
class _Branch:
    """A child of the span that holds all exchanges, with its descendants."""

    spans: list[SpanData]
    exchange: Exchange
    start: int
    end: int


def split_exchanges(spans: Sequence[SpanData]) -> list[SpanGroup]:
    """Return a group for each exchange, in order of time, or none if the trace holds only one.

    Each group begins with copies of the spans around all exchanges, so it keeps the trace's session, user and tags.
    """
    if len(spans) < 2 or spans[0].span.kind == DERIVED:
        return []
    has_turn_spans = sum(map(_is_turn_span, spans)) > 1
    top = spans[0]
    if not (has_turn_spans or top.call) and top.input and question_in(top.input) and not _is_long_lived(top.span):
        return []
    calls = own_calls(spans)
    speakers = calls or [d for d in spans[1:] if d.kind in ("agent", "other") and d.input and d.output is not None]
    if len(speakers) < 2:
        return []
    around = [data for data in enclosing(spans, speakers) if not data.call]
    is_long_lived = any(_is_long_lived(data.span) for data in around)
    if not (has_turn_spans or is_long_lived) and any(data.input and question_in(data.input) for data in around):
        return []
    branches = _branches(spans, around)
    openers: list[_Branch] = []
    latest = None
    for branch in branches:
        if branch.exchange.input and not _is_side_branch(branch):
            if latest is None or _opens_exchange(latest, branch, is_long_lived):
                openers.append(branch)
            latest = branch
    return _groups(branches, openers, around) if len(openers) > 1 else []


def _is_turn_span(data: SpanData) -> bool:
    name = data.span.name
    is_named = ("urn" in name or "xchange" in name) and TURN_NAME.fullmatch(name.lower())
    return bool(is_named) or TURN_NUMBER in data.span.attributes


def _is_long_lived(span: Part) -> bool:
    return "conversation.type" in span.attributes or LONG_LIVED_NAME.search(span.name.lower()) is not None


def _branches(spans: Sequence[SpanData], around: list[SpanData]) -> list[_Branch]:
    outer = {data.span.id for data in around}
    top_of: dict[str, str] = {}
    members = defaultdict(list)
    for data in spans:
        if data.span.id not in outer:
            top_of[data.span.id] = top_of.get(data.span.parent_id, data.span.id)
            members[top_of[data.span.id]].append(data)
    branches = [
        _Branch(own, find_exchange(own), own[0].span.start or 0, max(data.span.end or 0 for data in own))
        for own in members.values()
    ]
    return sorted(branches, key=lambda branch: branch.start)


def _is_side_branch(branch: _Branch) -> bool:
    top, answering = branch.spans[0], branch.exchange.answering
    if top.kind in ("tool", "retrieval", "auxiliary") or is_side_name(top.span.name):
        return True
    return answering is not None and not _is_turn_span(top) and is_side_call(answering)


def _opens_exchange(before: _Branch, branch: _Branch, is_long_lived: bool) -> bool:
    """Return whether a person spoke between two branches that each have a question."""
    first, second, top = before.exchange, branch.exchange, branch.spans[0]
    if TURN_NUMBER in top.span.attributes:
        return bool(top.span.attributes[TURN_NUMBER] != before.spans[0].span.attributes.get(TURN_NUMBER))
    question, answer = second.input or "", first.output or ""
    asked_before, asked = ([m.content for m in e.request if m.role == "user"] for e in (first, second))
    has_grown = len(asked) > len(asked_before) > 0 and asked[-2] == asked_before[-1]
    if (question == first.input and not has_grown) or AGENTS_OWN_MESSAGE.match(question):
        return False
    if _is_turn_span(top):
        return True
    reply = first.answering.call.reply if first.answering and first.answering.call else []
    # A next step of a pipeline takes the last one's output as its input.
    if not answer or any(message.tool_calls for message in reply) or (len(answer) > 12 and answer in question):
        return False
    has_paused = branch.start - before.end >= SHORTEST_PAUSE
    if has_grown and any(m.role == "assistant" and answer in (m.content or "") for m in second.request):
        return has_paused or is_long_lived
    is_same_handler = top.span.name == before.spans[0].span.name and branch.start >= before.end
    if top.call:
        prompts = [[m.content for m in e.request if m.role == "system"] for e in (first, second)]
        return is_same_handler and is_long_lived and has_paused and prompts[0] == prompts[1]
    return is_same_handler and (is_long_lived or has_paused) and (first.input or "") not in question


def _groups(branches: list[_Branch], openers: list[_Branch], around: list[SpanData]) -> list[SpanGroup]:
    members: list[list[_Branch]] = [[] for _ in openers]
    index = 0
    for branch in branches:
        if index + 1 < len(openers):
            following, ended = openers[index + 1], members[index][-1].end if members[index] else None
            # Speech recognition and retrieval come just before their call, long after the last exchange ended.
            has_begun = ended is not None and branch.start > openers[index].start and not branch.exchange.answering
            if branch is following or (has_begun and following.start - branch.end < branch.start - (ended or 0)):
                index += 1
        members[index].append(branch)
    groups = []
    for opener, own in zip(openers, members, strict=True):
        start, end = own[0].start or None, max(branch.end for branch in own) or None
        copies = [_copy_for(data.span, start, end, is_last=own is members[-1]) for data in around]
        anchor = next((data for data in opener.spans if data.call), opener.spans[0]).span.id
        groups.append(SpanGroup(anchor, copies + [data.span for branch in own for data in branch.spans]))
    return groups


def _copy_for(span: Part, start: int | None, end: int | None, *, is_last: bool) -> Part:
    """Return a span around all exchanges as one of them sees it. If the call failed, only its last exchange did."""
    attributes = {key: value for key, value in span.attributes.items() if key not in WHOLE_CALL_CONTENT}
    if not is_last:
        attributes.pop("langfuse.observation.level", None)
    events = [event for event in span.events if is_last and event["name"] == "exception"]
    return replace(
        span, start=start, end=end, attributes=attributes, events=events, error=span.error if is_last else None
    )
