"""Decodes the messages inside attributes, and runs the other steps."""

import json
import re
from collections import Counter
from typing import Any

from monitor.config.ingest import IngestConfig
from monitor.core.json_values import parse_nested_json, storable
from monitor.core.part import Batch
from monitor.ingest.preprocessing.chunks import stream_error
from monitor.ingest.preprocessing.session_and_user import identify
from monitor.ingest.preprocessing.streams import STARTS, join_chunk_events, join_streams
from monitor.ingest.preprocessing.strip_media import SHORTEST_BARE, strip_media

# As one string, each of these differs in every call. As a structure, its messages are scrubbed and stored once.
HOLDS_MESSAGES = frozenset(
    {
        *("gen_ai.input.messages", "gen_ai.output.messages", "gen_ai.system_instructions"),
        *("input.value", "output.value", "metadata"),
        *("langfuse.observation.input", "langfuse.observation.output", "langfuse.trace.input", "langfuse.trace.output"),
        *("traceloop.entity.input", "traceloop.entity.output"),
        *("mlflow.spanInputs", "mlflow.spanOutputs", "gcp.vertex.agent.llm_request", "gcp.vertex.agent.llm_response"),
        *("ai.prompt", "ai.prompt.messages", "pydantic_ai.all_messages"),
    }
)
STARTS_AS_JSON = re.compile(r'\s*(?:\[\s*){0,3}\{\s*"')
ESCAPES = re.compile(r"(?:\\{1,8}(?:u[0-9a-fA-F]{4}|[nrt]))+")


def prepare(batch: Batch, config: IngestConfig) -> Counter[str]:
    """Decode messages, join streams, remove bulk, and note sessions and users, all in place. Returns counts to add."""
    counts, plain = Counter(batch.dropped), set[str]()
    for part in batch.parts:
        attributes = part.attributes
        if part.kind != "record":
            for key in HOLDS_MESSAGES.intersection(attributes):
                attributes[key] = _decoded(attributes[key], quoted=key.startswith(("traceloop.", "mlflow.")))
            identify(part, config.mapping)
            _join_and_strip(attributes, plain, counts)
            if part.events:
                part.events = join_chunk_events(part.events)
                for event in part.events:
                    join_streams(event["attributes"])
        else:
            _join_record(attributes)
            strip_media(attributes, counts)
        if part.events or part.error:
            part.events, part.error = strip_media([part.events, part.error], counts)
    for score in batch.scores:
        score.value, score.comment = strip_media([score.value, score.comment], counts)
    return counts


def _join_and_strip(attributes: dict[str, Any], plain: set[str], counts: Counter[str]) -> None:
    """Join the streams in a span's attributes, and remove their media.

    `plain` collects the texts that neither step changes, since most come again in the history of the next span.
    """
    for key, value in attributes.items():
        if type(value) is str:
            if value in plain:
                continue
            if value[:2] in STARTS or len(value) >= SHORTEST_BARE or ";base64," in value:
                attributes[key] = strip_media(join_streams(value), counts)
            if attributes[key] is value:
                plain.add(value)
        elif type(value) is dict or type(value) is list:
            attributes[key] = strip_media(join_streams(value), counts)


def _join_record(fields: dict[str, Any]) -> None:
    """Join the streams in a turn record, whose text fields must stay text."""
    holders = [fields, *fields.get("history", ()), *fields.get("documents", ()), *fields.get("tool_calls", ())]
    for holder in holders:
        for key in ("input", "output", "expected", "content", "result"):
            if (text := holder.get(key)) and (joined := join_streams(text)) is not text:
                holder[key] = joined if isinstance(joined, str) or key == "result" else joined["content"]
                if holder is fields and key == "output" and isinstance(joined, dict):
                    if "finish_reason" in joined:
                        fields.setdefault("finish_reason", joined["finish_reason"])
                    if not fields.get("error") and (error := stream_error(joined)):
                        fields["error"] = error
    join_streams(fields.get("metadata"))


def _decoded(value: Any, *, quoted: bool) -> Any:
    """Decode an attribute's value if it is JSON text.

    `quoted` says that the client writes even plain strings as JSON.
    """
    if not isinstance(value, str):
        return value
    decoded = parse_nested_json(value)
    if decoded is value:
        # JSON that an attribute limit cut off stays text. Escapes would hide its names from the scrubber.
        return ESCAPES.sub(_unescaped, value) if STARTS_AS_JSON.match(value) or (quoted and value[:1] == '"') else value
    if isinstance(decoded, str) and STARTS_AS_JSON.match(decoded) and not quoted:  # It was encoded twice.
        return _decoded(decoded, quoted=False)
    if isinstance(decoded, dict) and isinstance(decoded.get("tools"), list):
        # Tool schemas are the opposite case: many short strings, which repeat as a whole.
        decoded["tools"] = json.dumps(decoded["tools"], ensure_ascii=False)
    return value if isinstance(decoded, str) and not quoted else decoded


def _unescaped(found: re.Match[str]) -> str:
    return storable(json.loads('"' + re.sub(r"\\+", r"\\", found[0]) + '"'))
