"""Reads a model's request and response, as providers and frameworks record them."""

import re
from typing import Any

from judges import Message
from monitor.core.json_values import id_of
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import first_value, is_content_parts, is_message, messages_of, text_of

# Some clients flatten a chat into lines such as `user: Hello`.
SPEAKER_LINE = re.compile(r"^(system|user|assistant|tool|System|Human|AI|Tool): ?", re.MULTILINE)
FINISH_KEYS = ("finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")
# Where responses keep the part that has the finish reason.
FINISH_HOLDERS = (
    *("choices", "candidates", "generations", "generation_info", "generationInfo", "response_metadata"),
    *("response", "raw", "message", "messages", "kwargs", "data", "outputs"),
)
MAX_DEPTH = 6


def arguments_in(value: Any) -> Any:
    """Return a function's arguments, without the `{args, kwargs}` in which decorators wrap them."""
    value = decode(value)
    if not is_wrapped_arguments(value):
        return value
    args, kwargs = value.get("args"), value.get("kwargs", {})
    if not args:
        return kwargs
    return args[0] if isinstance(args, list) and len(args) == 1 and not kwargs else value


def is_wrapped_arguments(value: Any) -> bool:
    """Return whether a value is a decorator's record of a function's `args` and `kwargs`."""
    return (
        isinstance(value, dict)
        and bool(value)
        and value.keys() <= {"args", "kwargs"}
        and isinstance(value.get("args", []), list)
    )


def request_messages(request: Any) -> list[Message]:
    """Return the messages of a request to a model. Text that is no list of messages is the user's."""
    request = arguments_in(request)
    if not isinstance(request, dict) or is_message(request):
        return listed_messages(request, "user")
    config = config if isinstance(config := request.get("config"), dict) else {}
    system = first_value(config | request, "system", "instructions", "system_instruction", "systemInstruction")
    system = text_of(system.get("parts", system) if isinstance(system, dict) else system)
    given = first_value(request, "messages", "input", "contents", "prompt", "prompts")
    if isinstance(given, list) and len(given) == 1 and isinstance(given[0], str):
        given = given[0]
    messages = listed_messages(request if given is None else given, "user")
    return [Message(role="system", content=system), *messages] if system else messages


def is_response(value: Any) -> bool:
    """Return whether a value is a provider's or LangChain's whole response."""
    return isinstance(value, dict) and (
        isinstance(first_value(value, "choices", "candidates", "generations"), list)
        or value.get("object") == "response"
    )


def response_messages(response: Any) -> list[Message]:
    """Return the messages of a model's response."""
    response = decode(response)
    for _ in range(MAX_DEPTH):
        if not isinstance(response, dict) or is_message(response):
            break
        choice = first_value(response, "choices", "candidates", "generations")
        while isinstance(choice, list):
            choice = choice[0] if choice else {}
        inner = first_value(response, "message", "content", "output")
        if isinstance(choice, dict):
            response = first_value(choice, "message", "content", "text", "delta")
            if isinstance(response, dict) and "content" in response and not is_message(response):
                response = response | {"role": "assistant"}
        elif "tool_calls" in response or "toolCalls" in response or "function_call" in response or "parts" in response:
            response = response | {"role": "assistant"}
        elif are_messages(response.get("messages")):  # A whole chat, which ends with the reply.
            return listed_messages(response["messages"], "assistant")[-1:]
        elif is_message(inner) or are_messages(inner) or is_content_parts(inner) or _wraps_message(inner):
            response = inner
        elif response.get("object") == "response" or response.keys() & {*FINISH_KEYS, "response_metadata"}:
            response = first_value(response, "content", "text", "response", "completion", "output_text")
        else:
            break
    if isinstance(response, str) and response.startswith("assistant: "):  # LlamaIndex prints a message so.
        response = response.removeprefix("assistant: ")
    return listed_messages(response, "assistant")


def _wraps_message(value: Any) -> bool:
    return isinstance(value, dict) and ("message" in value or "parts" in value)


def listed_messages(value: Any, role: str) -> list[Message]:
    """Return one message or a list of them as messages. Any other value becomes the content of one with this role."""
    if isinstance(value, list) and len(value) == 1 and are_messages(value[0]):
        value = value[0]
    if is_message(value):
        return messages_of([value], role)
    if is_content_parts(value):
        return messages_of([{"role": role, "content": value}])
    if are_messages(value):
        return messages_of([decode(item) for item in value], role)
    if role == "user" and isinstance(value, str) and (transcript := transcript_messages(value)):
        return transcript
    return [] if value is None or value == [] else [Message(role=role, content=text_of(value))]


def are_messages(value: Any) -> bool:
    """Return whether a value is a list of chat messages, which may be pairs of a role and a text, or reprs."""
    return isinstance(value, list) and any(
        is_message(decode(item) if isinstance(item, str) and ("Message(" in item[:20] or "role" in item) else item)
        or (isinstance(item, list) and item[:1] in (["user"], ["human"]))
        for item in value
    )


def transcript_messages(text: str) -> list[Message]:
    """Return the messages of a chat that was flattened into lines, or none if the text is not one."""
    if not SPEAKER_LINE.match(text):
        return []
    _, *pieces = SPEAKER_LINE.split(text)
    pairs = zip(pieces[::2], pieces[1::2], strict=True)
    messages = messages_of([{"role": role, "content": said.strip()} for role, said in pairs])
    return messages if any(message.role == "user" for message in messages) else []


def last_content(messages: list[Message], role: str) -> str | None:
    """Return the content of the last message with this role that has any."""
    return next((m.content for m in reversed(messages) if m.role == role and m.content is not None), None)


def finish_reason_in(response: Any, depth: int = 0) -> str | None:
    """Return why the model stopped, from anywhere in its recorded response."""
    if isinstance(response, list) and response:
        response = response[-1]
        return finish_reason_in(response, depth + 1) if depth < MAX_DEPTH else None
    if not isinstance(response, dict) or depth > MAX_DEPTH:
        return None
    if isinstance(details := response.get("incomplete_details"), dict) and details.get("reason"):
        return id_of(details["reason"])
    if response.get("status") == "incomplete" and response.keys() & {"output", "output_text", "role"}:
        return "length"
    if reason := first_value(response, *FINISH_KEYS):
        return id_of(reason.get("unified") if isinstance(reason, dict) else reason)
    for key in FINISH_HOLDERS:
        inner = response.get(key)
        inner = inner[:1] if key in ("choices", "candidates") and isinstance(inner, list) else inner
        if inner and (reason := finish_reason_in(inner, depth + 1)):
            return str(reason)
    return None
