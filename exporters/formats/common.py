"""What the formats have in common."""

import json
from collections.abc import Iterable
from typing import Any

from exporters.case import EXPECTATIONS, Case
from exporters.golden import LINE_BREAKS

Record = dict[str, Any]


def json_lines(records: Iterable[Record]) -> bytes:
    """Return `records` as JSON Lines, in UTF-8."""
    return "".join(json.dumps(record, ensure_ascii=False).translate(LINE_BREAKS) + "\n" for record in records).encode()


def expectations(case: Case) -> Record:
    """Return the fields in which `case` says what must hold, with its `criteria`."""
    return {name: value for name, value in case.record().items() if name in (*EXPECTATIONS, "criteria")}


def labels(case: Case) -> Record:
    """Return the fields of `case` that a user filters by.

    The bad answer is left out, so that no tool can take it for a reference.
    """
    return {
        "id": case.id,
        "tags": list(case.tags),
        "category": case.category,
        "split": case.split,
        "known_failure": case.known_failure,
    }


def recording(case: Case) -> Record:
    """Return what a replay of `case` needs beside its input."""
    request = case.request() | {"turn_metadata": case.turn_metadata}
    names = ("time", "history", "documents", "tool_calls", "turn_metadata")
    return {name: request[name] for name in names if request[name]}


def contexts(case: Case) -> list[str]:
    """Return the texts of the documents of `case`."""
    return [document.content for document in case.documents if document.content]


def openai_messages(case: Case) -> list[Record]:
    """Return the history and input of `case` as Chat Completions messages, in which each result names its call."""
    messages: list[Record] = []
    unanswered: list[str] = []
    for position, message in enumerate(case.history):
        role = message.role if message.role in ("system", "assistant", "tool") else "user"
        record: Record = {"role": "system" if message.role == "developer" else role, "content": message.content or ""}
        if message.tool_calls:
            unanswered = [call.id or f"call_{position}_{n}" for n, call in enumerate(message.tool_calls)]
            record["tool_calls"] = [
                {"id": id_, "type": "function", "function": {"name": call.name, "arguments": call.arguments_json}}
                for id_, call in zip(unanswered, message.tool_calls, strict=True)
            ]
        elif role == "tool":
            record["tool_call_id"] = message.tool_call_id or next(iter(unanswered), f"call_{position}")
            unanswered = [id_ for id_ in unanswered if id_ != record["tool_call_id"]]
        messages.append(record)
    return [*messages, {"role": "user", "content": case.input}]
