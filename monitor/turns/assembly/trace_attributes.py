"""What a client says about a trace as a whole: tags, metadata, release, environment and prompt."""

import re
from collections.abc import Sequence
from typing import Any

from monitor.core.json_values import id_of, parse_nested_json
from monitor.core.part import MAX_ID_LENGTH, Part
from monitor.ingest.content.messages import first_value
from monitor.ingest.content.shapes import names_in
from monitor.ingest.decoding.langfuse import SOURCE_URL
from monitor.ingest.preprocessing.session_and_user import MAPPED, METADATA_PREFIXES

TAGS = ("tag.tags", "langfuse.trace.tags", "langfuse.tags", "app.tags", *(f"{p}tags" for p in METADATA_PREFIXES))
RELEASE = ("langfuse.release", "service.version", "langfuse.version")
ENVIRONMENT = ("langfuse.environment", "deployment.environment.name", "deployment.environment")
PROMPTS = {
    "langfuse.observation.prompt.name": "langfuse.observation.prompt.version",
    "gen_ai.prompt.name": "gen_ai.prompt.version",
    "traceloop.prompt.key": "traceloop.prompt.version",
    "prompt.id": "llm.prompt_template.version",
}
# What LangChain and LangGraph add to say where a step runs. They say nothing about the traffic.
FRAMEWORK_TAG = re.compile(r"(?:graph:step|seq:step|map:key|retry:attempt|branch|condition):\S+|langsmith:\w+|nostream")
_OTHER_PREFIXES = [prefix for prefix in METADATA_PREFIXES if "metadata" not in prefix]
NAMES_PROMPT = (*PROMPTS, "llm.prompt_template.version")


def trace_fields(tree: Sequence[Part]) -> dict[str, Any]:
    """Return the turn's fields that any span may give. Where spans disagree, the outer one wins."""
    found: dict[str, Any] = {}
    for span in reversed(tree):
        found |= span.resource
    for span in reversed(tree):
        found |= {key: span.attributes[key] for key in (*RELEASE, *ENVIRONMENT) if key in span.attributes}
    metadata = _metadata(tree)
    tags = [tag for span in tree for key in TAGS if key in span.attributes for tag in names_in(span.attributes[key])]
    tags += names_in(metadata.pop("tags", None))
    environment, url = id_of(first_value(found, *ENVIRONMENT)), id_of(found.get(SOURCE_URL))
    return {
        "session_id": _id(tree, "session_id"),
        "user_id": _id(tree, "user_id"),
        "tags": [tag for tag in dict.fromkeys(tags) if not FRAMEWORK_TAG.fullmatch(tag)],
        "metadata": metadata,
        "release": id_of(first_value(found, *RELEASE)) or id_of(metadata.get("release")),
        # Langfuse's server writes `default` where the client named none.
        "environment": environment[:MAX_ID_LENGTH] if environment and environment != "default" else "production",
        "source_url": url if url and url.startswith(("https://", "http://")) else None,
    }


def prompt_of(spans: Sequence[Part]) -> str | None:
    """Return the first name and version of a prompt that these spans give, as `support@7`."""
    for span in spans:
        if span.attributes.keys().isdisjoint(NAMES_PROMPT):
            continue
        for name_key, version_key in PROMPTS.items():
            if name := id_of(span.attributes.get(name_key)):
                return "@".join(filter(None, (name, id_of(span.attributes.get(version_key)))))
        if version := id_of(span.attributes.get("llm.prompt_template.version")):
            return version
    return None


def _id(tree: Sequence[Part], name: str) -> str | None:
    mapped = [span for span in tree if MAPPED in span.attributes and name in names_in(span.attributes[MAPPED])]
    return next(filter(None, (getattr(span, name) for span in mapped or tree)), None)


def _metadata(tree: Sequence[Part]) -> dict[str, Any]:
    metadata: dict[str, Any] = {}
    for span in reversed(tree):
        attributes = span.attributes
        # One search through all names is far cheaper than testing each of a long history's.
        names = "".join(attributes)
        if "metadata" not in names and not any(prefix in names for prefix in _OTHER_PREFIXES):
            continue
        for key in ("metadata", "langfuse.trace.metadata"):
            if isinstance(whole := parse_nested_json(attributes.get(key)), dict):
                metadata |= whole
        for key in [key for key in attributes if key.startswith(METADATA_PREFIXES)]:
            prefix = next(prefix for prefix in METADATA_PREFIXES if key.startswith(prefix))
            # The metadata of an inner observation is about that step.
            if prefix != "langfuse.observation.metadata." or span.is_root:
                metadata[key.removeprefix(prefix)] = parse_nested_json(attributes[key])
    return metadata
