"""What a reader may ask of the list of turns, in a command, the API or the dashboard."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from monitor.config.section import suggest
from monitor.core.errors import InputError
from monitor.core.json_values import storable
from monitor.runtime.context import Monitor
from monitor.store import search
from monitor.store.scope import Scope
from monitor.store.segments import DIMENSIONS, MAX_VALUE_LENGTH
from monitor.store.turn_lists import Position, TurnFilter
from monitor.store.turns import TurnSummary

VERDICTS = ("fail", "pass", "error", "skipped", "pending")
MAX_SEARCH_WORDS = 32
CURSOR = r"^-?\d{1,18}_\d{1,18}$"
Text = Annotated[str | None, StringConstraints(strip_whitespace=True)]


class TurnQuery(BaseModel):
    """A turn must meet every filter. An empty one is no filter."""

    search: Text = Field(None, description="Words that the input or output has, in any order and form.")
    judge: Text = Field(None, description="Has a verdict from this judge.")
    version: Text = Field(None, description="Has a verdict from this version of a judge.")
    verdict: Text = Field(None, description="fail, pass, error, skipped or pending.")
    signal: Text = Field(None, description="Has this signal, such as rephrase.")
    outcome: Text = Field(None, description="Has this good sign: thumbs_up, copied, resolved or converted.")
    user: Text = Field(None, description="The user's id, as sent or as stored.")
    session: Text = Field(None, description="The session's id, as sent or as stored.")
    min_latency_ms: float | None = Field(None, description="Took at least this long.", allow_inf_nan=False)
    tag: Text = None
    topic: Text = None
    release: Text = None
    prompt: Text = None
    model: Text = None
    language: Text = None
    tool: Text = None

    def given(self) -> dict[str, str]:
        return {name: storable(str(value)) for name, value in self if value not in (None, "")}


def filter_of(monitor: Monitor, scope: Scope, query: TurnQuery) -> TurnFilter:
    given = query.given()
    if (verdict := given.get("verdict", "").lower()) and verdict not in VERDICTS:
        raise InputError(f"verdict: unknown verdict '{verdict}'. {suggest(verdict, list(VERDICTS))}")
    if "search" in given and not 0 < len(search.words_of(given["search"])) <= MAX_SEARCH_WORDS:
        raise InputError(f"search: give 1 to {MAX_SEARCH_WORDS} words or numbers; punctuation is not searched")
    return TurnFilter(
        *(scope.projects, scope.since, scope.until, scope.project, scope.environment),
        judge=given.get("judge"),
        version=given.get("version"),
        signal=given.get("signal"),
        outcome=given.get("outcome"),
        segment={name: given[name][:MAX_VALUE_LENGTH] for name in DIMENSIONS if name in given},
        verdict=verdict or None,
        min_latency_ms=query.min_latency_ms,
        text=given.get("search"),
        session_ids=stored_forms(monitor, given.get("session")),
        user_ids=stored_forms(monitor, given.get("user")),
    )


def stored_forms(monitor: Monitor, id_: str | None) -> set[str]:
    """An id that holds personal data is stored as a pseudonym."""
    return {id_, monitor.scrubber.pseudonym(id_)} if id_ else set()


def cursor_of(head: TurnSummary) -> str:
    return f"{head.time}_{head.pk}"


def position_of(cursor: str | None) -> Position | None:
    time, _, pk = (cursor or "").partition("_")
    return (int(time), int(pk)) if cursor else None
