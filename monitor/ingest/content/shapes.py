"""Finds the question and the answer in values whose shape the application or its framework chose."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from judges import Message
from monitor.core.json_values import id_of, parse_nested_json
from monitor.ingest.content.encoded import decode, is_structure, looks_like_structure
from monitor.ingest.content.messages import is_content_parts, is_message, text_of
from monitor.ingest.content.model_io import (
    are_messages,
    arguments_in,
    is_response,
    is_wrapped_arguments,
    listed_messages,
    response_messages,
    transcript_messages,
)
from monitor.ingest.content.reasoning import CONTROL_WORDS

# Best first. Case and underscores do not matter.
QUESTION_KEYS = (
    *("question", "usermessage", "userinput", "userquery", "userquestion", "userprompt", "usermsg", "newmessage"),
    *("query", "querystr", "chatinput", "humaninput", "inputtext", "inputvalue", "utterance", "message", "input"),
    *("inputs", "prompt", "text", "content", "request", "body", "messages", "contents", "task", "msg", "startevent"),
)
ANSWER_KEYS = (
    *("answer", "finalanswer", "finaloutput", "finalresponse", "finalresult", "reply", "response", "output"),
    *("outputs", "outputtext", "result", "completion", "generation", "generatedtext", "assistantmessage"),
    *("assistantresponse", "agentresponse", "botresponse", "airesponse", "responsetext", "returnvalues", "messages"),
    *("chatmessage", "message", "text", "content", "raw", "replies", "answers", "parts", "body"),
)
# Envelopes, which count only if they hold a structure. They come before a `message` such as "success".
WRAPPER_KEYS = ("data", "payload", "state", "values", "update", "kwargs")
_RANKS = {
    "user": {key: rank for rank, key in enumerate((*QUESTION_KEYS, *WRAPPER_KEYS))},
    "assistant": {key: 2 * rank for rank, key in enumerate(ANSWER_KEYS)}
    | dict.fromkeys(WRAPPER_KEYS, 2 * ANSWER_KEYS.index("message") - 1),
}
# The fields of LangGraph's `Command`.
COMMAND_KEYS = frozenset({"resume", "graph", "update", "goto", "lg_name", "lc_direct_tool_output"})
MAX_DEPTH = 8
INDEXED = re.compile(r"(.+?)\.([0-9]{1,8})(?:\.(.*))?")


def indexed(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """Gather `prefix.N.rest` attributes into one dict for each N, in numeric order."""
    items: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        if prefix in key and (place := _split_at_index(key))[0] == prefix:
            items[place[1]][place[2]] = value
    return [items[index] for index in sorted(items)]


@lru_cache(maxsize=4096)
def _split_at_index(key: str) -> tuple[str | None, int, str]:
    """Split `prefix.N.rest` into its three parts. It is cached, since the same few names come in every span."""
    found = INDEXED.fullmatch(key)
    return (found[1], int(found[2]), found[3] or "") if found else (None, 0, "")


def names_in(value: Any) -> list[str]:
    """Return names such as tags, from a list, a list in JSON, or a lone value."""
    value = parse_nested_json(value)
    return [name for item in (value if isinstance(value, list) else [value]) if (name := id_of(item))]


def question_in(value: Any) -> str | None:
    """Return the user's message in a step's input, or None if its shape does not tell."""
    return _text_in(value, "user", MAX_DEPTH)


def answer_in(value: Any) -> str | None:
    """Return the answer in a step's output, or None if it has none or its shape does not tell."""
    return _text_in(value, "assistant", MAX_DEPTH)


def _text_in(value: Any, role: str, room: int) -> str | None:
    if isinstance(value, str):
        if not (value[:1] == '"' or looks_like_structure(value)):
            return _plain_text(value, role)
        if isinstance(decoded := decode(value), str):
            return None if is_structure(decoded) else _plain_text(decoded, role)
        value = decoded
    if (messages := _messages_in(value, role)) is not None:
        # An answer from before the user's last message belongs to an earlier turn.
        asked = max((i for i, message in enumerate(messages) if message.role == "user"), default=0)
        said = [m.content for m in messages[asked:] if m.role == role and _is_speech(m)]
        return next((text for text in reversed(said) if text), said[-1] if said else None)
    if role == "user" and (reply := resumed_with(value)) is not None:
        return reply
    found = None
    for inner in _candidates(value, role) if room else ():
        if text := _text_in(inner, role, room - 1):
            return text
        found = text if found is None else found
    return found


def _plain_text(text: str, role: str) -> str | None:
    if role == "assistant":
        return None if text in CONTROL_WORDS else text.removeprefix("assistant: ")
    transcript = transcript_messages(text)
    return [m.content for m in transcript if m.role == "user"][-1] if len(transcript) > 1 else text


def _is_speech(message: Message) -> bool:
    content = message.content
    return content is not None and bool(content or not message.tool_calls) and content.strip() not in CONTROL_WORDS


def _messages_in(value: Any, role: str) -> list[Message] | None:
    if is_response(value):
        return response_messages(value)
    if is_message(value) or are_messages(value) or is_content_parts(value):
        return listed_messages(value, role)
    return None


def _candidates(value: Any, role: str) -> list[Any]:
    """Return the parts of a container that may hold the text, best first."""
    if isinstance(value, list):
        # A function returns its answer first in a tuple, and a graph streams its last update last.
        if len(value) == 1 or (role == "assistant" and [type(item) is str for item in value[:2]] == [True, False]):
            return value[:1]
        updates = [item for item in value if isinstance(item, dict) and len(item) == 1]
        return updates[::-1] if role == "assistant" and len(updates) == len(value) else []
    if not isinstance(value, dict):
        return []
    if is_wrapped_arguments(value):
        named = _under_known_keys(value["kwargs"], role) if isinstance(value.get("kwargs"), dict) else []
        return named if (unwrapped := arguments_in(value)) is value else [*named, unwrapped]
    if known := _under_known_keys(value, role):
        return known
    # A graph files a node's output under the node's name.
    return [item for item in value.values() if role == "user" or isinstance(item, dict)] if len(value) == 1 else []


def _under_known_keys(value: dict[str, Any], role: str) -> list[Any]:
    ranks = _RANKS[role]
    known = [
        (ranks[name], item)
        for key, item in value.items()
        if (name := key.replace("_", "").lower()) in ranks and (name not in WRAPPER_KEYS or isinstance(item, dict))
    ]
    return [item for _, item in sorted(known, key=lambda pair: pair[0])]


def holds_messages(value: Any, room: int = MAX_DEPTH) -> bool:
    """Return whether a step's output is a chat, a response or tool calls, whether or not it has an answer."""
    value = decode(value)
    if isinstance(value, str):
        return value in CONTROL_WORDS
    if _messages_in(value, "assistant") is not None or (isinstance(value, dict) and value.get("tool_calls")):
        return True
    return bool(room) and any(holds_messages(inner, room - 1) for inner in _candidates(value, "assistant"))


def resumed_with(value: Any) -> str | None:
    """Return the user's reply, if this input is the `Command` that resumes a paused LangGraph."""
    if isinstance(value, dict) and "inputs" in value:  # OpenLLMetry's wrapper.
        value = value["inputs"]
    if not isinstance(value := decode(value), dict) or value.get("resume") is None or value.keys() - COMMAND_KEYS:
        return None
    reply = value["resume"]
    return question_in(reply) or ", ".join(strings_in(reply)) or text_of(reply)


def strings_in(value: Any) -> Iterator[str]:
    """Yield every string among a structure's values."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)
