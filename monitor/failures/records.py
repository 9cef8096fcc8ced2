"""Failure modes as the API, the `failures` command and the pages give them."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil
from typing import Literal

from pydantic import BaseModel

from monitor.core.clock import HOUR, hour_of, iso
from monitor.failures.figures import ModeRate, PeriodFigures
from monitor.store import Connection, failure_counts, failure_modes
from monitor.store.failure_counts import ModeSpan
from monitor.store.failure_modes import FailureMode, Origin, State
from monitor.store.failures import BY_PEOPLE, ONE_OFF, UNMATCHED_REQUEST, WAITING
from monitor.store.scope import Scope

TREND_STEPS, EXAMPLES = 14, 5
Direction = Literal["rising", "falling", "unclear"]


class FailureModeRecord(BaseModel, use_attribute_docstrings=True):
    """A failure mode, with its figures for a period."""

    id: str
    project: str
    title: str
    description: str
    origin: Origin
    state: State
    state_since: str | None
    fix_shipped: str | None
    count: int
    """The turns in which it was seen."""
    estimated_turns: int
    """How many turns probably had it, counting those that no model judge read. Lists are ordered by it."""
    rate: float | None
    low: float | None
    high: float | None
    n: int
    """How many turns were checked for it."""
    judge: str | None
    """The model judge whose sample the rate is of. Null if every turn was checked."""
    only_labelled: bool
    """Only people have found it, so its rate is a lower bound."""
    users: int
    trend: list[int]
    """Estimated turns in equal steps from `since` to `until`."""
    direction: Direction
    """The second half of the period against the first. It is `unclear` while their intervals overlap."""
    since: str
    until: str
    first_seen: str | None
    """Over all time, as is `last_seen`."""
    last_seen: str | None
    suspects: list[dict[str, str]]
    examples: list[str]
    """The ids of its latest turns."""


class Ungrouped(BaseModel, use_attribute_docstrings=True):
    """A period's failing turns that are in no mode."""

    waiting: int
    """The model has not read them yet."""
    one_offs: int


@dataclass(frozen=True, slots=True)
class ModeList:
    """One page of a period's modes."""

    items: list[FailureModeRecord]
    total: int
    """How many modes there are in the states asked for."""
    by_state: dict[str, int]
    ungrouped: Ungrouped


def list_modes(
    db: Connection, hashing_key: bytes, scope: Scope, *, states: Collection[str] = (), offset: int = 0, limit: int
) -> ModeList:
    """Return the modes that were seen in the period or fixed in it, the largest first and the ignored ones last."""
    figures = PeriodFigures(db, hashing_key, scope)
    known = failure_modes.of_projects(db, scope.projects.narrowed_to(scope.project)).values()
    projects = {stream.project for stream in figures.streams}
    present = [m for m in known if figures.turns[m.pk] or (m.project in projects and _was_fixed_in(m, scope))]
    wanted = [mode for mode in present if not states or mode.state in states]
    wanted.sort(key=lambda mode: (mode.state == "ignored", -round(figures.weights[mode.pk], 6), mode.id))
    shown = wanted[offset : offset + limit]
    spans = failure_counts.spans(db, [mode.pk for mode in shown])
    return ModeList(
        items=[record_of(db, figures, mode, spans.get(mode.pk), scope) for mode in shown],
        total=len(wanted),
        by_state={state: sum(mode.state == state for mode in present) for state in {m.state for m in present}},
        ungrouped=Ungrouped(
            waiting=figures.turns[WAITING], one_offs=figures.turns[ONE_OFF] + figures.turns[UNMATCHED_REQUEST]
        ),
    )


def _was_fixed_in(mode: FailureMode, scope: Scope) -> bool:
    return mode.state == "fixed" and scope.since <= (mode.state_since or 0) < scope.until


def record_of(
    db: Connection, figures: PeriodFigures, mode: FailureMode, span: ModeSpan | None, scope: Scope
) -> FailureModeRecord:
    """Return one mode's record for the period of `figures`."""
    series, first = span.series if span else frozenset(), hour_of(figures.since)
    middle = first + ceil((figures.until - first) / HOUR / 2) * HOUR
    (whole,) = figures.rates(mode.project, mode.pk, series, [first, figures.until])
    streams = [stream.pk for stream in figures.streams]
    latest = failure_modes.latest_turns(db, mode.pk, scope.since, scope.until, EXAMPLES, streams)
    times = {"state_since": mode.state_since, "fix_shipped": mode.fix_shipped}
    times |= {"first_seen": span.first_time if span else None, "last_seen": span.last_time if span else None}
    return FailureModeRecord(
        **{name: getattr(mode, name) for name in ("id", "project", "title", "description", "origin", "state")},
        **{name: None if time is None else iso(time) for name, time in times.items()},
        count=figures.turns[mode.pk],
        estimated_turns=round(figures.weights[mode.pk]),
        rate=round(whole.rate.value, 6) if whole.rate else None,
        low=round(whole.rate.low, 6) if whole.rate else None,
        high=round(whole.rate.high, 6) if whole.rate else None,
        n=whole.n,
        judge=whole.judge or None,
        only_labelled=series == {BY_PEOPLE},
        users=figures.users(mode.pk),
        trend=_trend(figures, mode.pk),
        direction=_direction(*figures.rates(mode.project, mode.pk, series, [first, middle, figures.until])),
        since=iso(figures.since),
        until=iso(figures.until),
        suspects=[own.segment.record for own in figures.concentrations(mode.project, mode.pk)],
        examples=[head.id for head in latest],
    )


def _trend(figures: PeriodFigures, mode: int) -> list[int]:
    steps, length = [0.0] * TREND_STEPS, (figures.until - figures.since) / TREND_STEPS
    for count in figures.counts(mode):
        # An hour's turns are spread evenly between its first and last, as steps do not end on whole hours.
        start, end = ((time - figures.since) / length for time in (count.first_time, count.last_time + 1))
        for step in range(max(0, int(start)), min(TREND_STEPS, ceil(end))):
            steps[step] += count.weight * (min(end, step + 1) - max(start, step)) / (end - start)
    running = [round(sum(steps[:step])) for step in range(TREND_STEPS + 1)]  # So that the steps add up to the total.
    return [running[step + 1] - running[step] for step in range(TREND_STEPS)]


def _direction(before: ModeRate, after: ModeRate) -> Direction:
    if not (before.rate and after.rate):
        return "unclear"
    return (
        "rising" if after.rate.low > before.rate.high else "falling" if after.rate.high < before.rate.low else "unclear"
    )


def find_mode(db: Connection, hashing_key: bytes, scope: Scope, id_: str) -> FailureModeRecord | None:
    """Return the record of the mode with this id, or of the mode that it was merged into."""
    if not (mode := failure_modes.find(db, id_, scope.projects)):
        return None
    own = Scope(scope.projects, scope.since, scope.until, mode.project, scope.environment)
    span = failure_counts.spans(db, [mode.pk]).get(mode.pk)
    return record_of(db, PeriodFigures(db, hashing_key, own), mode, span, own)
