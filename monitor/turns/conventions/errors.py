"""Why a span failed, and whether it only paused."""

import re
from typing import Any

from monitor.core.part import Part
from monitor.ingest.content.encoded import decode, parse_repr
from monitor.ingest.content.messages import first_value, text_of
from monitor.ingest.content.shapes import question_in

# Frameworks raise these to steer a run. Nothing has gone wrong.
CONTROL_FLOW = re.compile(
    r"\s*(?:[\w.]+\.)?(?:(?:Graph|Node)Interrupt|ParentCommand|GeneratorExit|Stop(?:Async)?Iteration|WorkflowDone)\b"
    r"|\s*[(\[]Interrupt\("
)
INTERRUPT = re.compile(r"(?:Graph|Node)Interrupt|[(\[]Interrupt\(")
GENERIC_STATUS = re.compile(r"(?:unknown |internal (?:server )?)?(?:error|exception|fail(?:ed|ure))\.?|", re.IGNORECASE)
PAUSE_KEYS = ("value", "question", "message", "prompt", "description", "text", "action_requests")
LEVEL, STATUS_MESSAGE = "langfuse.observation.level", "langfuse.observation.status_message"


def error_of(span: Part) -> str | None:
    """Return the most telling reason why a span failed: its exception's type and message, with its status.

    An exception event counts even if the status was left unset.
    """
    attributes, status = span.attributes, span.error
    if status is None and attributes.get(LEVEL) == "ERROR":
        status = text_of(attributes.get(STATUS_MESSAGE)) or "error"
    if status is None and not span.events:
        return None
    raised = _exceptions(span)
    real = [pair for pair in raised if not CONTROL_FLOW.match(pair[0])]
    if (raised and not real) or CONTROL_FLOW.match(status or ""):
        return None
    if not real:
        return (text_of(attributes.get("error.type")) or status) if status == "error" else status
    type_, message = real[-1]
    type_ = type_.rpartition(".")[2]
    if status and message in status and type_ in status:
        return status
    reason = message if message.startswith(type_) else ": ".join(filter(None, (type_, message)))
    adds_nothing = not status or GENERIC_STATUS.fullmatch(status) or status in reason or (message and message in status)
    return (reason or "error") if adds_nothing else f"{reason} ({status})"


def has_failed(span: Part) -> bool:
    """Return whether a span's status says that it failed. An exception event alone may have been handled."""
    return span.error is not None or span.attributes.get(LEVEL) == "ERROR"


def _exceptions(span: Part) -> list[tuple[str, str]]:
    events = (event["attributes"] for event in span.events if event["name"].endswith("exception"))
    return [(text_of(e.get("exception.type")) or "", text_of(e.get("exception.message")) or "") for e in events]


def pause_prompt(span: Part, output: Any) -> str | None:
    """Return what LangGraph's `interrupt()` asked the user, or None if the span did not pause.

    The text is empty if the pause has none that can be read.
    """
    if isinstance(output, str) and "__interrupt__" in output:
        output = decode(output)
    if isinstance(output, dict):
        state = inner if isinstance(inner := output.get("outputs"), dict) else output
        if state.get("__interrupt__"):
            return _prompt_in(state["__interrupt__"]) or ""
    status = span.error or span.attributes.get(STATUS_MESSAGE)
    if not (status or span.events):
        return None
    for type_, message in [*_exceptions(span), (str(status), str(status))]:
        if INTERRUPT.search(type_[:60]):
            start = message.find("Interrupt(value")
            listed = message[start:].partition("Traceback")[0].rstrip().rstrip(")],") + ")"
            return _prompt_in(parse_repr(listed) if start >= 0 else message) or ""
    return None


def _prompt_in(value: Any, room: int = 6) -> str | None:
    value = decode(value)
    if isinstance(value, str):
        return None if INTERRUPT.search(value) else question_in(value)
    if isinstance(value, list) and room:
        return "\n".join(filter(None, (_prompt_in(item, room - 1) for item in value))) or None
    return _prompt_in(first_value(value, *PAUSE_KEYS), room - 1) if isinstance(value, dict) and room else None
