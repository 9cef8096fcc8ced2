"""Joins the chunks of streamed answers.

This must happen before scrubbing: a card number that is split across frames is no card number in any one of them.
"""

import json
import re
from collections import Counter, defaultdict
from itertools import pairwise
from typing import Any

from monitor.core.json_values import parse_nested_json
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.messages import MEDIA, first_value
from monitor.ingest.preprocessing.chunks import is_chunk, join_chunks

# A text that starts with any other two characters is no stream. Most texts are spared all further tests.
STARTS = frozenset(
    {"da", "ev", "id", "re", ": ", ":\n", ":p", ":k", ":o", "\nd", "\ne", "\n\n", "b'", 'b"', '{"', "{ ", "{\n"}
    | {f"{kind}:" for kind in "0289afg"}
    | {f"[{first}" for first in "\"'{[( \nbACG"}
    | {f'"{first}' for first in "dei0f{[:"}
)
_SSE_START = re.compile(r"\s*+(?:(?::|event:|id:|retry:)[^\n]{0,200}+\n\s*+){0,8}data:")
_SSE_LINE = re.compile(r"(?:data|event|id|retry)?:")
_GLUED_FRAMES = re.compile(r'(?<=[}\]])\s?(?=data: ?(?:\{"|\[DONE\]))')
# The Vercel AI SDK's data stream has a type, a colon and JSON on each line.
_VERCEL_START = re.compile(r'[0289afg]:["{\[]')
_VERCEL_FIELDS = {"0": "text", "g": "reasoning", "3": "error"}
_NEXT_OBJECT = re.compile(r"\}\s*\{")
_LIST_OF_FRAMES = re.compile(
    r"""\[\s*(?:b?["']|\{\s*["'](?:type|event|content|text|message|response|answer|model)\b)"""
)
_CHUNK_WORDS = ("elta", "hunk", "token", "candidates")
_OTHER_SPEAKERS = ("user", "human", "system")
_FRAME_TEXTS = ("content", "text", "response", "answer", "data")
_FRAME_KEYS = frozenset({*_FRAME_TEXTS, "type", "event", "index", "done", "id"})
_QUOTED = re.compile(r"""b?["'](?:data:|event:|id:|[0f]:|\{|\[)""")
_CHUNK_EVENT = re.compile(r"chunk|token|delta|stream", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_BROKEN_OFF = re.compile(r"[^\W\d]:? [\d -]*\d$")
_LONG_NUMBER = re.compile(r"(?:\d[ -]?){15}")
LONGEST_TYPICAL_TOKEN, LONGEST_TYPICAL_PHRASE = 40, 200
_JSON = json.JSONDecoder(strict=False)


def join_streams(value: Any) -> Any:
    """Replace every stream in a value with its text, or with a message if it carries more. Changes it in place."""
    if type(value) is str:
        return _joined_text(value)
    if type(value) is list and len(value) > 1 and (chunks := _chunks_in_list(value)) is not None:
        return join_chunks(chunks)
    if type(value) is dict or type(value) is list:
        for key, item in value.items() if type(value) is dict else enumerate(value):
            if type(item) is str:
                if item[:2] in STARTS:
                    value[key] = item if (chunks := _chunks_in_text(item)) is None else join_chunks(chunks)
            elif type(item) is dict or type(item) is list:
                value[key] = join_streams(item)
    return value


def join_chunk_events(events: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Merge a span's events that each hold one chunk into one event, with the attribute `streamed`."""
    series = defaultdict(list)
    for event in events:
        series[_DIGITS.sub("", event["name"]).rstrip("._")].append(event)
    merged: set[int] = set()
    for name, own in series.items():
        if len(own) < 2 or name.endswith((".message", "exception")):
            continue
        chunks = [chunk for event in own for chunk in _chunks_in_event(event["attributes"])]
        if _CHUNK_EVENT.search(name) or (len(chunks) > 1 and _chunks_in_list(chunks) is not None):
            own[0].update(name=name, attributes={"streamed": join_chunks(chunks)})
            merged.update(map(id, own[1:]))
    return [event for event in events if id(event) not in merged] if merged else events


def is_chunk_event(name: str) -> bool:
    """Return whether an event's name says that it holds one chunk of a stream."""
    return _CHUNK_EVENT.search(name) is not None


def _chunks_in_event(attributes: dict[str, Any]) -> list[Any]:
    fields = {key.rpartition(".")[2]: value for key, value in attributes.items()}
    for value in fields.values():
        if isinstance(value, str) and value[:2] in STARTS and (chunks := _chunks_in_text(value)):
            return chunks
    held = first_value(fields, "value", "chunk", "data", "body")
    if held is None and len(fields) == 1 and fields.keys().isdisjoint(("error", "finish_reason")):
        (held,) = fields.values()
    # MLflow writes each chunk as JSON, even a plain string.
    is_json = isinstance(held, str) and (held[:2] == '{"' or "mlflow.chunk.value" in attributes)
    return [fields if held is None else parse_nested_json(held) if is_json else held]


def _joined_text(text: str) -> Any:
    chunks = _chunks_in_text(text)
    return text if chunks is None else join_chunks(chunks)


def _chunks_in_text(text: str) -> list[Any] | None:
    first = text[:1]
    if first == "{":
        return _concatenated_json(text) if _NEXT_OBJECT.search(text) else None
    if first == "[":
        listed = (
            decode(text) if _LIST_OF_FRAMES.match(text) or any(map(text[:400].__contains__, _CHUNK_WORDS)) else None
        )
        return _chunks_in_list(listed) if isinstance(listed, list) and len(listed) > 1 else None
    if _SSE_START.match(text):
        return _server_sent_events(text)
    if _VERCEL_START.match(text):
        return _vercel_lines(text)
    if _QUOTED.match(text) and (inner := decode(text)) is not text:
        if isinstance(inner, str):
            return _chunks_in_text(inner)
        return _chunks_in_list(inner) if isinstance(inner, list) and len(inner) > 1 else None
    return None


def _chunks_in_list(items: list[Any]) -> list[Any] | None:
    if type(items[0]) is list:  # LangGraph streams pairs of a chunk and its metadata.
        items = [item[0] if type(item) is list and item else None for item in items]
    if type(items[0]) is dict:
        # A chat may hold messages that were streamed, and are still typed as chunks.
        if any(type(item) is dict and first_value(item, "role", "type") in _OTHER_SPEAKERS for item in items):
            return None
        marked = sum(map(is_chunk, items[:50])) if len(items) > 2 or is_chunk(items[0]) else 0
        if marked >= min(2, len(items) - 1):
            return items
        # An application's own frames differ from documents, messages and media in having hardly any other field.
        if not all(
            type(item) is dict and item.keys() <= _FRAME_KEYS and item.get("type") not in MEDIA for item in items
        ):
            return None
        texts = [text for item in items if type(text := first_value(item, *_FRAME_TEXTS)) is str]
        return items if len(texts) > 1 and _are_tokens(texts) else None
    if not all(type(item) is str for item in items):
        return None
    if _SSE_START.match(items[0] + items[1]):
        are_whole = all(_SSE_LINE.match(item) for item in items if item.strip())
        lines = (item if item.endswith("\n") else item + ("\n\n" if item[:5] == "data:" else "\n") for item in items)
        return _server_sent_events("".join(lines if are_whole else items))
    if _VERCEL_START.match(items[0]):
        return _vercel_lines("\n".join(items))
    if items[0][:2] == '{"':
        return _concatenated_json("".join(items))
    return items if _are_tokens(items) else None


def _are_tokens(texts: list[Any]) -> bool:
    """Return whether a list of texts looks like the tokens of a streamed answer.

    Tokens are short, and carry the spaces between words at their edges, which tags and names do not.
    """
    if not all(type(text) is str for text in texts):
        return False
    typical = sorted(map(len, texts))[(len(texts) - 1) // 2]
    spaced: int = sum(one.endswith(" ") or other.startswith(" ") for one, other in pairwise(texts))
    if spaced and typical <= LONGEST_TYPICAL_PHRASE:
        return spaced * (20 if typical <= LONGEST_TYPICAL_TOKEN else 3) >= len(texts)
    # A sentence that breaks off inside a long number goes on in the next text.
    breaks = (at for at in range(1, len(texts)) if texts[at][:1].isdigit() and _BROKEN_OFF.search(texts[at - 1][-30:]))
    return any(_LONG_NUMBER.search(texts[at - 1][-20:] + "".join(texts[at : at + 4])[:20]) for at in breaks)


def _server_sent_events(text: str) -> list[Any] | None:
    frames: list[tuple[str, list[str]]] = []
    name, is_open = "", False
    for line in _GLUED_FRAMES.sub("\n\n", text.replace("\r\n", "\n")).split("\n"):
        field, _, rest = line.partition(":")
        if field == "data":
            if not is_open or rest.lstrip().startswith(('{"', "[DONE]")):
                frames.append((name, []))
            frames[-1][1].append(rest.removeprefix(" "))
            is_open = True
        elif field == "event":
            name, is_open = rest.strip(), False
        elif not line:
            name, is_open = "", False
        elif is_open and not _SSE_LINE.match(line):  # Applications often forget to split a token at its line break.
            frames[-1][1].append(line)
        elif not frames and not _SSE_LINE.match(line.strip()):
            return None
    # Prose and YAML may start with `data:` too.
    if not frames or (len(frames) == 1 and not (text.endswith("\n\n") or frames[0][1][0].startswith('{"'))):
        return None
    payloads = [(name, data) for name, lines in frames if (data := "\n".join(lines)).strip() != "[DONE]"]
    starts = Counter(data[:1] for _, data in payloads)
    are_quoted = starts['"'] + starts["{"] == len(payloads)
    chunks = []
    for name, data in payloads:
        chunk = decode(data) if data[:2] in ('{"', "{'", "[{") else parse_nested_json(data) if are_quoted else data
        if chunk is data and data[:2] == '{"':  # An attribute limit cut the last frame short.
            continue
        if isinstance(chunk, list) and chunk and is_chunk(chunk[0]):
            chunk = chunk[0]
        chunks.append(chunk if not name else {"event": name} | (chunk if isinstance(chunk, dict) else {"data": chunk}))
    return chunks


def _vercel_lines(text: str) -> list[Any] | None:
    chunks = []
    for line in filter(None, text.split("\n")):
        kind, _, data = line.partition(":")
        if len(kind) != 1:
            return None
        payload = parse_nested_json(data)
        if kind in _VERCEL_FIELDS and payload is not data:
            chunks.append({_VERCEL_FIELDS[kind]: payload})
        elif isinstance(payload, dict):
            chunks.append(payload | {"type": "metadata"})
    return chunks or None


def _concatenated_json(text: str) -> list[Any] | None:
    """Read JSON objects that follow each other, with or without line breaks, if they are chunks."""
    objects, at = [], 0
    while (at := text.find("{", at)) >= 0:
        try:
            _, end = _JSON.raw_decode(text, at)
        except (ValueError, RecursionError):
            break
        objects.append(parse_nested_json(text[at:end]))
        at = end
    return _chunks_in_list(objects) if len(objects) > 1 else None
