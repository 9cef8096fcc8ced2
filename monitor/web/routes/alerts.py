"""Alerts, what people do about them, and the state of their channels and baselines."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict

from monitor.alerts import actions
from monitor.alerts.detection.readiness import readiness
from monitor.alerts.notification.outbox import channel_health
from monitor.alerts.records import find_alert, list_alerts
from monitor.alerts.silences import SilenceRecord, list_silences
from monitor.web.access.rules import needs
from monitor.web.dependencies import TheActor, TheMonitor, TheProjects, TheScope
from monitor.web.replies.alerts import AlertRecord, ChannelHealth, JudgeReadiness
from monitor.web.replies.base import Listing

router = APIRouter(prefix="/api/v1/alerts", tags=["alerts"])


class Remark(BaseModel):
    """What a person says with an action."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    note: str | None = None
    """Shown on the alert."""


class Silence(Remark):
    """A silence to start or end."""

    hours: float
    """How long it lasts. 0 ends it."""


@contextmanager
def _known() -> Iterator[None]:
    try:
        yield
    except actions.UnknownAlertError as error:
        raise HTTPException(404, str(error)) from None


@router.get("", summary="The alerts that overlap the period, oldest first")
@needs("viewer")
def read_alerts(monitor: TheMonitor, scope: TheScope) -> Listing[AlertRecord]:
    with monitor.store.read() as db:
        return Listing[AlertRecord].of(list_alerts(db, scope, monitor.config.public_url))


@router.get("/channels", summary="Each channel's waiting notices and last error")
@needs("viewer")
def read_channels(monitor: TheMonitor, projects: TheProjects) -> Listing[ChannelHealth]:
    return Listing[ChannelHealth].of(channel_health(monitor, projects))


@router.get("/series", summary="Whether each judge has a baseline, and how soon it would catch a drop")
@needs("viewer")
def read_series(monitor: TheMonitor, scope: TheScope) -> Listing[JudgeReadiness]:
    return Listing[JudgeReadiness].of(readiness(monitor, scope))


class SilenceList(BaseModel):
    items: list[SilenceRecord]
    next: None = None


@router.get("/silences", summary="The silences in force. Silence one's alert for 0 hours to end it")
@needs("viewer")
def read_silences(monitor: TheMonitor, scope: TheScope) -> SilenceList:
    with monitor.store.read() as db:
        return SilenceList(items=list_silences(db, scope, monitor.now()))


@router.get("/{alert_id}", summary="One alert")
@needs("viewer")
def read_alert(monitor: TheMonitor, projects: TheProjects, alert_id: str) -> AlertRecord:
    with monitor.store.read() as db:
        record = find_alert(db, alert_id, projects, monitor.config.public_url)
    if record is None:
        raise HTTPException(404, "there is no alert with that id")
    return AlertRecord.model_validate(record)


@router.post("/{alert_id}/acknowledge", summary="Stop its reminders")
@needs("reviewer")
def acknowledge_alert(monitor: TheMonitor, actor: TheActor, alert_id: str, body: Remark | None = None) -> AlertRecord:
    with _known():
        return AlertRecord.model_validate(actions.acknowledge(monitor, actor, alert_id, body.note if body else None))


@router.post("/{alert_id}/silence", summary="Send nothing new about its judge for some hours")
@needs("reviewer")
def silence_alert(monitor: TheMonitor, actor: TheActor, alert_id: str, body: Silence) -> AlertRecord:
    with _known():
        return AlertRecord.model_validate(actions.silence(monitor, actor, alert_id, body.hours, body.note))


@router.post("/{alert_id}/accept", summary="Take the new level as normal")
@needs("reviewer")
def accept_alert(monitor: TheMonitor, actor: TheActor, alert_id: str, body: Remark | None = None) -> AlertRecord:
    with _known():
        return AlertRecord.model_validate(actions.accept(monitor, actor, alert_id, body.note if body else None))
