"""Reads each span of a trace, and resolves what only the whole trace can tell."""

from collections import defaultdict
from collections.abc import Sequence

from judges import Message, ToolCall
from monitor.core.part import Part
from monitor.ingest.content.documents import documents_in, looks_like_documents
from monitor.ingest.content.tool_results import error_of_message, with_results
from monitor.turns import conventions
from monitor.turns.conventions.span_data import SpanData
from monitor.turns.conventions.tools import tool_call_of, tool_name


def read_spans(tree: Sequence[Part]) -> list[SpanData]:
    """Read each span of `tree_of`, in its order. Each model call and each tool call ends up in exactly one."""
    spans = [conventions.read(span) for span in tree]
    if len(spans) > 1:
        _merge_nested_calls(spans)
        _merge_sibling_calls(spans)
        _classify_untyped_steps(spans)
        _merge_tool_spans(spans)
    return spans


def _merge_nested_calls(spans: list[SpanData]) -> None:
    """A framework, an instrumentation and a provider's SDK may each wrap the same call in a span."""
    enclosing: dict[str, SpanData | None] = {}
    inside = defaultdict(list)
    for data in spans:
        outer = enclosing.get(data.span.parent_id)
        if data.call and outer:
            inside[outer.span.id].append(data)
        enclosing[data.span.id] = data if data.call else None if data.kind == "tool" else outer
    for outer in reversed(spans) if inside else ():
        inner = inside.get(outer.span.id, [])
        if not (outer.call and inner):
            continue
        if len(inner) > 1 and any(data.call and data.call.has_content for data in inner):
            outer.kind, outer.call = "agent", None
            continue
        for data in reversed(inner):
            _absorb(outer, data)


def _merge_sibling_calls(spans: list[SpanData]) -> None:
    first: dict[str, SpanData] = {}
    for data in spans:
        if data.call and (id_ := data.call.response_id):
            other = first.get(id_)
            # Some servers give every response the same id, so the spans must overlap too.
            if other and _overlap(other.span, data.span):
                _absorb(other, data)
            else:
                first[id_] = data


def _overlap(one: Part, other: Part) -> bool:
    return (one.start or 0) < (other.end or 0) and (other.start or 0) < (one.end or 0)


def _absorb(keeper: SpanData, twin: SpanData) -> None:
    if not (keeper.call and twin.call):
        return
    call, spare = keeper.call, twin.call
    if not call.has_content and spare.has_content:
        call, spare = spare, call
    for name in ("model", "provider", "response_id", "finish_reason"):
        setattr(call, name, getattr(call, name) or getattr(spare, name))
    call.usage.fill_from(spare.usage)
    keeper.call, twin.call, twin.kind = call, None, "auxiliary"


def _classify_untyped_steps(spans: list[SpanData]) -> None:
    """A decorated function is a tool if a model asked for it by name, and a retriever if it returned documents."""
    if not (untyped := [data for data in spans[1:] if data.kind == "other"]):
        return
    asked_for = {tool.name for d in spans if d.call for message in d.call.reply for tool in message.tool_calls}
    asked_for -= {data.tool.name for data in spans if data.tool}
    for data in untyped:
        if asked_for and tool_name(data.span) in asked_for:
            data.kind, data.tool = "tool", tool_call_of(data)
        elif looks_like_documents(data.output):
            data.kind, data.documents = "retrieval", documents_in(data.output)


def _merge_tool_spans(spans: list[SpanData]) -> None:
    """A framework and an MCP client may each record the same run of a tool, one inside or beside the other."""
    if sum(data.tool is not None for data in spans) < 2:
        return
    enclosing: dict[str, SpanData | None] = {}
    by_id: dict[tuple[str, str], SpanData] = {}
    for data in spans:
        outer = enclosing.get(data.span.parent_id)
        enclosing[data.span.id] = None if data.call else data if data.tool else outer
        if not (tool := data.tool):
            continue
        twin = by_id.setdefault((tool.name, tool.id), data) if tool.id else data
        if not (outer and outer.tool and outer.tool.name == tool.name):
            outer = twin if twin is not data and _overlap(twin.span, data.span) else None
        if outer and outer.tool:
            missing = {name: value for name, value in tool if getattr(outer.tool, name) is None}
            outer.tool, data.tool, data.kind = outer.tool.model_copy(update=missing), None, "auxiliary"
            enclosing[data.span.id] = outer


def tool_calls_of(spans: Sequence[SpanData], since_question: list[Message]) -> tuple[ToolCall, ...]:
    """Return each tool call once, with its result. `spans` are in order of start."""
    asked_for = [tool for d in spans if d.call for message in d.call.reply for tool in message.tool_calls]
    results = [data.tool for data in spans if data.tool]
    if not (asked_for or results or len(since_question) > 1):
        return ()
    # Where a model's span has no content, or the tool no span, the next request shows the call and its result.
    shown = [m for m in since_question if m.role == "tool" and m.content]
    asked_for = asked_for or [tool for message in since_question for tool in message.tool_calls if not results]
    joined = with_results(asked_for, results)
    by_id = {message.tool_call_id: message for message in shown if message.tool_call_id}
    # LiteLLM records no id with a call, which leaves only the order.
    in_order = len(shown) == len(joined) and not any(tool.id for tool in joined)
    messages = shown if in_order else [by_id.get(tool.id or "") for tool in joined]
    return tuple(
        tool.model_copy(update={"result": message.content, "error": tool.error or error_of_message(message)})
        if message and tool.result is None
        else tool
        for tool, message in zip(joined, messages, strict=True)
    )


def step_kind(data: SpanData) -> str:
    """Return a span's kind as turns show it."""
    return "other" if data.kind == "auxiliary" else data.kind
