"""Decodes the messages inside attributes, and runs the other steps."""

import json
import re
from collections import Counter
from typing import Any

from monitor.config.ingest import IngestConfig
from monitor.core.json_values import parse_nested_json, storable
from monitor.core.part import Batch
from monitor.ingest.preprocessing.session_and_user import identify
from monitor.ingest.preprocessing.strip_media import strip_media

# As one string, each of these differs in every call. As a structure, its messages are scrubbed and stored once.
HOLDS_MESSAGES = frozenset(
    {
        *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"),
        *("input.value", "output.value", "metadata"),
        *("langfuse.observation.input", "langfuse.observation.output", "langfuse.trace.input", "langfuse.trace.output"),
        *("traceloop.entity.input", "traceloop.entity.output"),
        *("ai.prompt", "ai.prompt.messages", "pydantic_ai.all_messages"),
    }
)
STARTS_AS_JSON = re.compile(r'\s*(?:\[\s*){0,3}\{\s*"')
ESCAPES = re.compile(r"(?:\\{1,8}(?:u[0-9a-fA-F]{4}|[nrt]))+")


def prepare(batch: Batch, config: IngestConfig) -> Counter[str]:
    """Decode messages, remove bulk, and note sessions and users, all in place. Returns counts to add."""
    counts = Counter(batch.dropped)
    for part in batch.parts:
        attributes = part.attributes
        if part.kind != "record":
            for key in HOLDS_MESSAGES.intersection(attributes):
                attributes[key] = _decoded(attributes[key], quoted=key.startswith("traceloop."))
            identify(part, config.mapping)
        strip_media(attributes, counts)
        if part.events or part.error:
            part.events, part.error = strip_media([part.events, part.error], counts)
    for score in batch.scores:
        score.value, score.comment = strip_media([score.value, score.comment], counts)
    return counts


def _decoded(value: Any, *, quoted: bool) -> Any:
    """`quoted` says that the client writes even a plain string as JSON."""
    if not isinstance(value, str):
        return value
    decoded = parse_nested_json(value)
    if decoded is value:
        # JSON that an attribute limit cut off stays text. Escapes would hide its names from the scrubber.
        return ESCAPES.sub(_unescaped, value) if STARTS_AS_JSON.match(value) or (quoted and value[:1] == '"') else value
    if isinstance(decoded, dict) and isinstance(decoded.get("tools"), list):
        # Tool schemas are the opposite case: many short strings, which repeat as a whole.
        decoded["tools"] = json.dumps(decoded["tools"], ensure_ascii=False)
    return value if isinstance(decoded, str) and not quoted else decoded


def _unescaped(found: re.Match[str]) -> str:
    return storable(json.loads('"' + re.sub(r"\\+", r"\\", found[0]) + '"'))
