"""What a reader may ask of the list of turns, in a command, the API or the dashboard."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import BaseModel, Field, PrivateAttr, StringConstraints, ValidationError

from monitor.config.section import suggest
from monitor.core.dimensions import MAX_VALUE_LENGTH, is_metadata
from monitor.core.errors import InputError
from monitor.core.json_values import storable
from monitor.core.projects import Projects
from monitor.runtime.context import Monitor
from monitor.store.scope import Scope
from monitor.store.turn_lists import Position, TurnFilter
from monitor.store.turns import TurnSummary
from monitor.turns.search import parse_search

VERDICTS = ("fail", "pass", "error", "skipped", "pending")
MAX_FILTERS = 100
PLACE_FILTERS = ("project", "environment")
CURSOR = r"^-?\d{1,18}_\d{1,18}$"
Text = Annotated[str | None, StringConstraints(strip_whitespace=True)]


class TurnQuery(BaseModel):
    """Filters on turns. A turn must meet all of them, and an empty one is no filter.

    A repeated `tag` or `tool` asks for every value, and any other repeated filter for any of its values.
    """

    search: Text = Field(
        None, description="Words in any order and form, an order number, or the id of a turn, session or user."
    )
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

    _repeated: dict[str, list[str]] = PrivateAttr(default_factory=dict)

    @classmethod
    def from_pairs(cls, pairs: Iterable[tuple[str, object]]) -> Self:
        """Read (name, value) pairs, such as a URL's, with repeats and `metadata.KEY`. Other names are passed over."""
        values: dict[str, list[str]] = {}
        for name, value in pairs:
            is_filter = name in cls.model_fields or name in PLACE_FILTERS or is_metadata(name)
            if is_filter and value is not None and (text := storable(str(value)).strip()):
                values.setdefault(name, []).append(text)
        if sum(map(len, values.values())) > MAX_FILTERS:
            raise InputError(f"give at most {MAX_FILTERS} filters")
        try:
            latencies = [cls.model_validate({"min_latency_ms": text}) for text in values.pop("min_latency_ms", ())]
        except ValidationError:
            raise InputError("min_latency_ms: expected a number") from None
        query = cls.model_validate({"min_latency_ms": min((q.min_latency_ms or 0 for q in latencies), default=None)})
        query._repeated = {name: list(dict.fromkeys(texts)) for name, texts in values.items()}
        return query

    def values(self) -> dict[str, list[str]]:
        """Return all the values of each filter that is given."""
        return {name: [storable(str(value))] for name, value in self if value not in (None, "")} | self._repeated

    def given(self) -> dict[str, str | list[str]]:
        """Return the filters for a link or a form: a text for each, or a list if it is repeated."""
        own = {name: texts for name, texts in self.values().items() if name not in PLACE_FILTERS}
        return {name: texts if len(texts) > 1 else texts[0] for name, texts in own.items()}


def filter_of(monitor: Monitor, scope: Scope, query: TurnQuery) -> TurnFilter:
    """Return the store's filter for a query within a scope. Raises InputError for a filter that can never match."""
    given, dimensions = query.values(), monitor.config.segments.dimensions
    wanted_verdicts = [verdict.lower() for verdict in given.get("verdict", ())]
    for verdict in wanted_verdicts:
        if verdict not in VERDICTS:
            raise InputError(f"verdict: unknown verdict '{verdict}'. {suggest(verdict, list(VERDICTS))}")
    for name in filter(is_metadata, given):
        monitor.config.segments.check_dimension(name, name)
    # A scope holds one project and one environment, so several of either take its place.
    projects, environments = (texts if len(texts := given.get(name, [])) > 1 else [] for name in PLACE_FILTERS)
    return TurnFilter(
        Projects.named(*(name for name in projects if name in scope.projects)) if projects else scope.projects,
        scope.since,
        scope.until,
        None if projects else scope.project,
        None if environments else scope.environment,
        environments=environments,
        judge=given.get("judge"),
        version=given.get("version"),
        signal=given.get("signal"),
        outcome=given.get("outcome"),
        segment={name: [text[:MAX_VALUE_LENGTH] for text in given[name]] for name in dimensions if name in given},
        verdict=wanted_verdicts,
        min_latency_ms=query.min_latency_ms,
        searches=[parse_search(monitor, text) for text in given.get("search", ())],
        session_ids={form for id_ in given.get("session", ()) for form in stored_forms(monitor, id_)},
        user_ids={form for id_ in given.get("user", ()) for form in stored_forms(monitor, id_)},
    )


def stored_forms(monitor: Monitor, id_: str | None) -> set[str]:
    """Return the forms in which an id may be stored: as it is or, if it holds personal data, as a pseudonym."""
    return set(monitor.scrubber.stored_forms(id_)) if id_ else set()


def cursor_of(head: TurnSummary) -> str:
    """Return the cursor from which a list goes on after this turn."""
    return f"{head.time}_{head.pk}"


def position_of(cursor: str | None) -> Position | None:
    """Return the position that a cursor stands for."""
    time, _, pk = (cursor or "").partition("_")
    return (int(time), int(pk)) if cursor else None
