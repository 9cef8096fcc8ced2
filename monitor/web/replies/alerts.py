"""Alerts, their channels and their baselines."""

from typing import Annotated

from monitor.config.alerts import KINDS
from monitor.web.replies.base import Number, Reply, Share, Timestamp, left_out_if_null, one_of

Kind = Annotated[str, one_of(*KINDS)]


class AlertReason(Reply):
    """A reason that the judge gave for the alert's examples."""

    reason: str
    count: int
    """How many of the examples have it."""


class GrownMode(Reply):
    """A failure mode that explains part of a drop."""

    id: str
    title: str
    count: int
    """Its turns during the alert, among the latest failures."""
    before: Number
    """Its share of the judged turns before the alert, within the alert's segment if it has one."""
    after: Number
    """Its share of the judged turns during the alert."""


class RelatedAlert(Reply):
    """Another alert about the same incident."""

    id: str
    kind: Kind
    summary: str


class AlertRecord(Reply):
    """An alert."""

    id: str
    kind: Kind
    judge: str | None
    """The judge that it is about, if any."""
    version: str | None
    """That judge's version."""
    signal: str | None
    """The signal that rose, if any."""
    outcome: str | None
    """The name of the feedback that moved, if any."""
    failure_mode: str | None
    """The id of the failure mode that is new or back, if any."""
    project: str | None
    """Null, as is `environment`, for an alert about Turnwatch itself."""
    environment: str | None
    segment: dict[str, str]
    """The part of the traffic that it is about, such as `{"tag": "billing"}`. Empty for all of it."""
    state: Annotated[str, one_of("firing", "resolved")]
    resolution: str | None
    """Why it ended, such as `recovered`, `accepted` or `retired`."""
    summary: str
    """The alert in one sentence."""
    since: Timestamp
    """When the problem probably began."""
    fired_at: Timestamp
    """When it was noticed."""
    resolved_at: Timestamp | None
    acknowledged_at: Timestamp | None
    silenced_until: Timestamp | None
    baseline: Number | None
    """The usual level: a share, a score, milliseconds or dollars, according to `kind`."""
    observed: Number | None
    """The level while the problem lasted."""
    n: int
    """How many turns or sessions `observed` rests on."""
    suspects: list[dict[str, str]]
    """Segments and changes that may be the cause, the likeliest first."""
    reasons: list[AlertReason]
    """The commonest reasons among its examples."""
    failure_modes: list[GrownMode]
    """The failure modes that grew."""
    examples: list[str]
    """The ids of some of its turns."""
    also: list[RelatedAlert]
    """Other alerts about the same incident."""
    part_of: str | None
    """The id of the alert that leads its incident, if that is another."""
    note: str | None
    """What a person wrote when they acted on it."""
    url: str | None
    """Its page. Null, and `example_urls` is empty, unless `public_url` is set."""
    example_urls: list[str]
    delay_seconds: int | None = left_out_if_null()
    """Only for an outcome: how long a session is given to report it."""
    users: int | None = left_out_if_null()
    """Only for a failure mode: how many users had met it when the alert fired."""
    case_ids: list[str] | None = left_out_if_null()
    """Only for a failure mode that is back: the accepted cases that should have caught it."""


class ChannelHealth(Reply):
    """The state of one channel for notices."""

    name: str
    type: str
    waiting: int
    """Notices that are not delivered yet."""
    last_delivered_at: Timestamp | None
    last_error: str | None


class JudgeReadiness(Reply):
    """Whether a drop in one judge's pass rate would be noticed."""

    project: str
    environment: str
    judge: str
    version: str
    sampled: bool
    """Whether it is a model judge, which reads a sample of the turns."""
    state: Annotated[str, one_of("learning", "watching")]
    catching_up: bool
    """Its stored verdicts are still to be read, as after a change to the judges. Until then it is `learning` from 0."""
    verdicts: int
    """The verdicts that it has learned from."""
    verdicts_needed: int
    """How many more it needs to start watching."""
    baseline: Share | None
    """The usual pass rate."""
    hours_to_catch: Number | None
    """How long it would take to notice a drop of 10 percentage points."""
