"""The fields of a turn that came as a record."""

from typing import Any

from monitor.core.part import Part
from monitor.ingest.content.encoded import decode, looks_like_structure
from monitor.ingest.content.model_io import are_messages, finish_reason_in, is_response
from monitor.ingest.content.reasoning import without_reasoning
from monitor.ingest.content.shapes import answer_in, question_in


def record_fields(record: Part) -> dict[str, Any]:
    """Return a record's fields, with the text taken out of a logged chat request or response, and no reasoning.

    Any other JSON stays as it is: the application put it in that field itself.
    """
    fields = record.attributes | {key: id_ for key in ("session_id", "user_id") if (id_ := getattr(record, key))}
    if _is_chat(request := _structure(fields.get("input"))):
        fields["input"] = question_in(request) or fields["input"]
    if _is_chat(response := _structure(fields.get("output"))):
        fields["output"] = answer_in(response)
        fields.setdefault("finish_reason", finish_reason_in(response))
    if isinstance(fields.get("output"), str):
        fields["output"] = without_reasoning(fields["output"])
    return fields


def _structure(text: Any) -> Any:
    return decode(text) if isinstance(text, str) and looks_like_structure(text) else None


def _is_chat(value: Any) -> bool:
    if not isinstance(value, dict):
        return (
            isinstance(value, list)
            and all(isinstance(item, dict) and "content" in item for item in value)
            and are_messages(value)
        )
    is_message = value.get("role") in ("user", "assistant") or "response_metadata" in value
    return is_message or ("id" in value and is_response(value)) or are_messages(value.get("messages"))
