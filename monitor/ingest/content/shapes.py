"""Finds questions, answers, messages and documents in values whose shape the application chose."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from judges import Document, Message
from monitor.core.json_values import id_of, number_of, parse_nested_json
from monitor.ingest.content.messages import is_message, messages_of, pick, text_of

QUESTION_KEYS = (
    *("question", "user_message", "userMessage", "user_input", "userInput", "user_query", "query", "query_str"),
    *("message", "input", "inputs", "prompt", "text", "content", "request", "body"),
)
ANSWER_KEYS = (
    *("answer", "final_answer", "final_output", "reply", "response", "output", "outputs", "output_text"),
    *("result", "completion", "message", "text", "content"),
)
CONTENT_KEYS = ("content", "page_content", "pageContent", "text", "chunk", "snippet", "body")
# What a decorator records for a function that returns a stream.
OBJECT_REPR = re.compile(r"<(?:\w*Response|\w*[gG]enerator|.{1,200} at 0x[0-9a-fA-F]+)>")
MAX_UNWRAPPING = 6
INDEXED = re.compile(r"(.+?)\.([0-9]{1,8})(?:\.(.*))?")


def indexed(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """Gather `prefix.N.rest` attributes into one dict for each N, in numeric order."""
    items: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    for key, value in attributes.items():
        if prefix in key and (place := _place_of(key))[0] == prefix:
            items[place[1]][place[2]] = value
    return [items[index] for index in sorted(items)]


@lru_cache(maxsize=4096)
def _place_of(key: str) -> tuple[str | None, int, str]:
    """The same few names come in every span."""
    found = INDEXED.fullmatch(key)
    return (found[1], int(found[2]), found[3] or "") if found else (None, 0, "")


def names_in(value: Any) -> list[str]:
    """Tags, from a list, a list in JSON, or a lone value."""
    value = parse_nested_json(value)
    return [name for item in (value if isinstance(value, list) else [value]) if (name := id_of(item))]


def arguments_in(value: Any) -> Any:
    """A function's arguments, without the `{args, kwargs}` in which decorators wrap them."""
    value = parse_nested_json(value)
    if not isinstance(value, dict) or value.keys() != {"args", "kwargs"}:
        return value
    args, kwargs = value["args"], value["kwargs"]
    if not args:
        return kwargs
    return args[0] if isinstance(args, list) and len(args) == 1 and not kwargs else value


def conversation_in(request: Any) -> list[Message]:
    """The messages of a request to a model. Text that is no list of messages is the user's."""
    if not isinstance(request, dict) or is_message(request):
        return _listed(request, "user")
    system = text_of(pick(request, "system", "instructions", "system_instruction"))
    given = pick(request, "messages", "input", "contents", "prompt", "prompts")
    messages = _listed(arguments_in(request) if given is None else given, "user")
    return [Message(role="system", content=system), *messages] if system else messages


def reply_in(response: Any) -> list[Message]:
    """The messages of a model's response."""
    if isinstance(response, dict) and not is_message(response):
        choices = pick(response, "choices", "candidates")
        if isinstance(choices, list) and choices and isinstance(choices[0], dict):
            response = pick(choices[0], "message", "content", "text")
        elif isinstance(response.get("output"), list):
            response = response["output"]
        elif "tool_calls" in response:
            response = [response | {"role": "assistant"}]
    return _listed(response, "assistant")


def _listed(value: Any, role: str) -> list[Message]:
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], list) and _are_messages(value[0]):
        value = value[0]
    if is_message(value):
        return messages_of([value], role)
    if _are_messages(value):
        return messages_of(value, role)
    return [] if value is None or value == [] else [Message(role=role, content=text_of(value))]


def _are_messages(value: Any) -> bool:
    if not isinstance(value, list):
        return False
    return any(is_message(item) or (isinstance(item, list) and item[:1] in (["user"], ["human"])) for item in value)


def last_said(messages: list[Message], role: str) -> str | None:
    return next((m.content for m in reversed(messages) if m.role == role and m.content is not None), None)


def question_in(value: Any) -> str | None:
    """The user's message in a step's input, or None if its shape does not tell."""
    return _text_in(value, "user", QUESTION_KEYS, MAX_UNWRAPPING)


def answer_in(value: Any) -> str | None:
    """The answer in a step's output, or None if its shape does not tell."""
    if isinstance(value, dict) and "choices" in value:
        return last_said(reply_in(value), "assistant")
    return _text_in(value, "assistant", ANSWER_KEYS, MAX_UNWRAPPING)


def _text_in(value: Any, role: str, keys: tuple[str, ...], room: int) -> str | None:
    if isinstance(value, str):
        return None if OBJECT_REPR.fullmatch(value) else value
    if is_message(value) or _are_messages(value):
        messages = _listed(value, role)
        # An answer from before the user's last message belongs to an earlier turn.
        asked = max((i for i, message in enumerate(messages) if message.role == "user"), default=0)
        return last_said(messages[asked:], role)
    if not room or not isinstance(value, dict):
        return None
    if value.keys() == {"args", "kwargs"}:
        named = _named(value["kwargs"], keys)
        inner = [*named, arguments_in(value)] if arguments_in(value) is not value else named
    else:
        inner = _named(value, keys) or (list(value.values()) if len(value) == 1 and role == "user" else [])
    return next((text for item in inner if (text := _text_in(item, role, keys, room - 1)) is not None), None)


def _named(value: Any, keys: tuple[str, ...]) -> list[Any]:
    return [value[key] for key in (*keys, "messages") if key in value] if isinstance(value, dict) else []


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def documents_in(value: Any) -> list[Document]:
    """The documents in a retriever's output."""
    value = parse_nested_json(value)
    if isinstance(value, dict):
        listed = pick(value, "documents", "docs", "results", "matches", "hits", "chunks", "nodes", "outputs", "output")
        value = listed if isinstance(listed, list) else [value]
    items = value if isinstance(value, list) else [value]
    return [_document(parse_nested_json(item)) for item in items if item]


def _document(item: Any) -> Document:
    if not isinstance(item, dict):
        return Document(content=text_of(item))
    for wrapper in ("kwargs", "node", "document", "payload", "metadata"):
        if isinstance(inner := item.get(wrapper), dict):
            item = inner | {key: value for key, value in item.items() if key not in ("id", wrapper) or id_of(value)}
    id_, content = id_of(pick(item, "id", "id_", "doc_id", "source", "url")), pick(item, *CONTENT_KEYS)
    unknown_shape = content is None and item.keys() - {"id", "score"}
    return Document(id=id_, content=text_of(item if unknown_shape else content), score=number_of(item.get("score")))


def looks_like_documents(value: Any) -> bool:
    """Whether an untyped step's output is a list of texts with ids, scores or sources."""
    if not isinstance(value, list) or not value:
        return False
    return all(
        isinstance(item, dict)
        and isinstance(pick(item, *CONTENT_KEYS), str)
        and pick(item, "id", "score", "metadata", "source") is not None
        and not is_message(item)
        for item in value
    )
