"""Finds a span's session and user. This precedes scrubbing, which replaces an id that looks personal."""

from typing import Any

from monitor.config.ingest import MappingConfig, Source
from monitor.core.json_values import id_of
from monitor.core.part import MAX_ID_LENGTH, Part
from monitor.ingest.content.encoded import decode
from monitor.ingest.content.mapping import value_in

# Where clients put the keys that an application names itself.
METADATA_PREFIXES = (
    "langfuse.trace.metadata.",
    "langfuse.observation.metadata.",
    "traceloop.association.properties.",
    "ai.telemetry.metadata.",
    "ai.settings.context.",
)
SESSION_KEYS = ("session_id", "sessionId", "conversation_id", "conversationId", "thread_id", "threadId")
USER_KEYS = ("user_id", "userId")


def _prefixed(keys: tuple[str, ...]) -> list[str]:
    return [prefix + key for key in keys for prefix in METADATA_PREFIXES]


_SESSION = (
    *("session.id", "langfuse.session.id", *_prefixed(SESSION_KEYS)),
    *("gcp.vertex.agent.session_id", "conversation.id", "mlflow.trace.session"),
)
_USER = ("user.id", "langfuse.user.id", "enduser.id", *_prefixed(USER_KEYS), "llm.user", "mlflow.trace.user")
# Attributes that hold an application's keys as one object. LiteLLM prints its own with `repr`.
_METADATA = ("metadata", "metadata.requester_metadata")
_ALL = frozenset({*_SESSION, *_USER, *_METADATA, "gen_ai.conversation.id"})
# Lists the ids of a span that the mapping found. They win over those of other spans.
MAPPED = "turnwatch.mapped"


def identify(part: Part, mapping: MappingConfig) -> None:
    """Set a span's `session_id` and `user_id`, from the mapping or else from the conventions."""
    session, user = _mapped(part, mapping.session), _mapped(part, mapping.user)
    if session or user:
        part.attributes[MAPPED] = [name for name, id_ in (("session_id", session), ("user_id", user)) if id_]
    named = {name: part.attributes[name] for name in _ALL.intersection(part.attributes)}
    session = session or _known(named, _SESSION, SESSION_KEYS)
    # pydantic-ai makes up a conversation id when it is given none, so any other id comes first.
    session = session or id_of(named.get("gen_ai.conversation.id"))
    user = user or _known(named, _USER, USER_KEYS)
    part.session_id = session[:MAX_ID_LENGTH] if session else None
    part.user_id = user[:MAX_ID_LENGTH] if user else None


def _mapped(part: Part, source: Source | None) -> str | None:
    return id_of(value_in(part, source)) if source else None


def _known(attributes: dict[str, Any], names: tuple[str, ...], keys: tuple[str, ...]) -> str | None:
    for name in filter(attributes.__contains__, names):
        # Langfuse 5 writes metadata values as JSON.
        if id_ := id_of(attributes[name]):
            return id_.strip('"')
    for name in filter(attributes.__contains__, _METADATA):
        if type(metadata := decode(attributes[name])) is dict:
            return next(filter(None, (id_of(metadata.get(key)) for key in keys)), None)
    return None
