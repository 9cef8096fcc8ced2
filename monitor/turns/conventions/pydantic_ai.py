"""pydantic-ai's agent run. Its model calls and tools follow the GenAI convention."""

from monitor.core.json_values import parse_nested_json
from monitor.core.part import Part
from monitor.turns.conventions.span_data import SpanData


def read(span: Part) -> SpanData:
    """Read the span of an agent's run."""
    get = span.attributes.get
    messages, first_new = parse_nested_json(get("pydantic_ai.all_messages")), get("pydantic_ai.new_message_index", 0)
    # The run's later messages from the "user" are tool results and requests to try again.
    is_listed = isinstance(messages, list) and isinstance(first_new, int)
    new = messages[first_new:] if is_listed else []
    asked = next((message for message in new if isinstance(message, dict) and message.get("role") == "user"), None)
    return SpanData(span, "agent", asked, get("final_result"))
