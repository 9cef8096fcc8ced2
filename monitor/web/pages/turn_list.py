"""The list on the Turns page. It stays still while traffic arrives, and says where an empty search has matches."""

from dataclasses import dataclass, replace
from typing import Any

from monitor.core.clock import FOREVER
from monitor.core.errors import InputError
from monitor.signals import SIGNALS
from monitor.store import Connection, turn_lists, verdicts
from monitor.store.search import words_of
from monitor.store.turn_lists import TurnFilter
from monitor.turns.query import VERDICTS, TurnQuery, cursor_of, filter_of, position_of
from monitor.turns.records import turn_records
from monitor.turns.search import CONTACT_TOKEN
from monitor.web.pages.judge_titles import JudgeTitles
from monitor.web.pages.search_excerpts import SearchExcerpts
from monitor.web.pages.view import ALL_TIME, View

PAGE_SIZE = 50
MOST_NEW_COUNTED = 100
MOST_MATCHES_SAMPLED = 200


@dataclass(frozen=True, slots=True)
class OtherMatches:
    """A link to matches outside the period or place on show."""

    label: str
    url: str


def list_context(view: View, query: TurnQuery, cursor: str | None, as_of: str | None) -> dict[str, Any]:
    """Return what the template needs to show one page of the list.

    `as_of` holds the time of the newest listed turn and the last pk when the list was first shown. Every link within
    the list carries it, so that later turns are only counted, and never move the rows.
    """
    filters = query.given()
    context: dict[str, Any] = {"filters": filters, "cursor": cursor, "listed": [], "segment_choices": _segments(view)}
    context["is_contact"] = bool(CONTACT_TOKEN.fullmatch(str(filters.get("search"))))
    with view.monitor.store.read() as db:
        judges = sorted(
            {series.judge for series in verdicts.series_in(db, view.projects.narrowed_to(view.scope.project)).values()}
        )
    context["titles"] = JudgeTitles(view.monitor)
    context["choices"] = {"judge": judges, "verdict": VERDICTS, "signal": SIGNALS}
    context["excerpts"] = SearchExcerpts([] if context["is_contact"] else query.values().get("search", []))
    try:
        wanted = replace(filter_of(view.monitor, view.scope, query), without_superseded=True)
    except InputError as error:
        return context | {"mistake": str(error), "as_of": None}
    with view.monitor.store.read() as db:
        newest = turn_lists.page(db, wanted, limit=MOST_NEW_COUNTED if as_of else 1, newest_first=True)
        if not newest:
            context["named_tools"] = _named_tools(query, context["segment_choices"].get("tool", []))
            return context | {"elsewhere": _elsewhere(db, view, wanted, filters), "as_of": None}
        latest_time, last_pk = position_of(as_of) or (newest[0].time, turn_lists.last_pk(db))
        still = replace(wanted, until=min(wanted.until, latest_time + 1), max_pk=last_pk)
        page = turn_lists.page(db, still, after=position_of(cursor), limit=PAGE_SIZE + 1, newest_first=True)
        context["listed"] = turn_records(db, page[:PAGE_SIZE])
    if page[PAGE_SIZE:]:
        context |= {"older": cursor_of(page[PAGE_SIZE - 1]), "first_older": page[PAGE_SIZE].id}
    new_turns = sum(turn.time > latest_time or turn.pk > last_pk for turn in newest)
    return context | {"as_of": f"{latest_time}_{last_pk}", "new": new_turns, "more_new": new_turns == MOST_NEW_COUNTED}


def _segments(view: View) -> dict[str, list[str]]:
    choices: dict[str, list[str]] = {}
    for segment in view.own_segments():
        if segment.last_time >= view.scope.since and segment.first_time < view.scope.until:
            choices.setdefault(segment.dimension, []).append(segment.value)
    return choices


def _named_tools(query: TurnQuery, tools: list[str]) -> list[str]:
    """Return the tools whose names the search holds. The search index has no tool names, but the tool filter does."""
    typed = set(words_of(" ".join(query.values().get("search", []))))
    return [tool for tool in tools if (words := words_of(tool)) and typed.issuperset(words)]


def _elsewhere(db: Connection, view: View, wanted: TurnFilter, filters: dict[str, Any]) -> list[OtherMatches]:
    """Return a link for each project and environment that has matches at any time, this one first."""
    always = replace(wanted, since=-FOREVER, until=FOREVER)
    anywhere = replace(always, project=None, environment=None)
    found = turn_lists.page(db, always, limit=1, newest_first=True)
    found += turn_lists.page(db, anywhere, limit=MOST_MATCHES_SAMPLED, newest_first=True)
    links = []
    for stream in filter(None, map(view.stream_with, dict.fromkeys(turn.stream for turn in found))):
        place = {"project": stream.project, "environment": stream.environment}
        label = "another period" if stream == view.stream else f"{stream.project} / {stream.environment}"
        links.append(OtherMatches(label, view.url("/turns", **filters, **place, since=ALL_TIME, until=None)))
    return links
