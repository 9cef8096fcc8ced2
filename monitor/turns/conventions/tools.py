"""A tool's span as a tool call, in any convention."""

import re
from typing import Any

from judges import ToolCall
from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import Part
from monitor.ingest.content.encoded import decode, looks_like_structure
from monitor.ingest.content.messages import first_value, text_of
from monitor.ingest.content.model_io import arguments_in
from monitor.ingest.content.tool_results import error_in
from monitor.turns.conventions.errors import GENERIC_STATUS
from monitor.turns.conventions.span_data import SpanData

NAMES = ("tool.name", "gen_ai.tool.name", "ai.toolCall.name", "traceloop.entity.name")
IDS = ("tool.id", "gen_ai.tool.call.id", "ai.toolCall.id", "tool_call.id")
STATUSES = ("gen_ai.tool.status", "tool.status")
_DECORATION = re.compile(r"^(?:execute_tool|running tool:|Tool:|tools/call|Function:) |\.(?:tool|task)$")


def tool_name(span: Part) -> str:
    """Return a tool's own name, without the words that its span's name adds."""
    return id_of(first_value(span.attributes, *NAMES)) or _DECORATION.sub("", span.name) or "tool"


def tool_call_of(data: SpanData) -> ToolCall:
    """Build the call that a tool's span records. Its error is the span's, or one that the tool returned."""
    span, (result, returned_error) = data.span, _unwrapped(data.output)
    attributes, text, error = span.attributes, text_of(result), data.error or returned_error
    if returned_error and GENERIC_STATUS.fullmatch(error or ""):
        error = returned_error
    if not error and first_value(attributes, *STATUSES) == "error":
        error = text or "the tool failed"
    arguments = arguments_in(data.input)
    if isinstance(arguments, dict) and "input_str" in arguments:  # OpenLLMetry's record of a LangChain tool.
        arguments = arguments.get("inputs") or decode(arguments["input_str"])
    id_ = id_of(first_value(attributes, *IDS))
    return ToolCall(name=tool_name(span), arguments=arguments, result=text, error=error, id=id_)


def _unwrapped(result: Any) -> tuple[Any, str | None]:
    """Return what the tool itself returned, out of a framework's envelope, and any error that either reports."""
    if isinstance(result, str):
        result = parse_nested_json(result) if result[:1] == '"' else result
        if not ("tool_call_id" in result and looks_like_structure(result)):
            return result, error_in(result)
        result = decode(result)
    if isinstance(result, dict) and result.keys() == {"output", "kwargs"}:
        result = result["output"]
    if not isinstance(result, dict):
        return result, error_in(result)
    inner = first_value(result, "data", "kwargs")
    message = inner if isinstance(inner, dict) and "tool_call_id" in inner else result
    if "tool_call_id" in message or message.get("type") == "tool":  # LangChain's ToolMessage.
        return message.get("content"), error_in(message) or error_in(message.get("content"))
    if "raw_output" in result:  # LlamaIndex's ToolOutput.
        return first_value(result, "blocks", "content", "raw_output"), error_in(result) or error_in(
            result["raw_output"]
        )
    return result, error_in(result)
