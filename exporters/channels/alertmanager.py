"""Alerts for Prometheus's Alertmanager, through its v2 API."""

from datetime import UTC, datetime, timedelta
from typing import Any

import httpx
import orjson

from exporters.channels.wording import details, headline, safe_for_chat, segment_text
from exporters.http import post

PATH = "/api/v2/alerts"
LIFETIME = timedelta(days=1)
"""Without an end, Alertmanager resolves an alert five minutes after it last heard of it."""
TEST_LIFETIME = timedelta(minutes=2)


def send(url: str, notice: dict[str, Any], seconds: int) -> None:
    """Post a notice to Alertmanager's base URL as one alert. `seconds` is the Unix time. Raises HttpError."""
    base = httpx.URL(url)
    target = base.copy_with(path=base.path.rstrip("/").removesuffix(PATH) + PATH)
    with httpx.Client() as client:
        post(client, "Alertmanager", str(target), orjson.dumps([_alert(notice, datetime.fromtimestamp(seconds, UTC))]))


def _alert(notice: dict[str, Any], now: datetime) -> dict[str, Any]:
    annotations = {"summary": headline(notice), "description": "\n".join(details(notice))}
    if notice["event"] == "test":
        return {"labels": {"alertname": "TurnwatchTest"}, "annotations": annotations, "endsAt": now + TEST_LIFETIME}
    # Labels are the alert's identity. The segment may be corrected as evidence grows, so it is not among them.
    labels = {
        name: safe_for_chat(notice[name])
        for name in ("kind", "judge", "signal", "project", "environment")
        if notice[name]
    }
    labels |= {"alertname": "Turnwatch" + notice["kind"].title().replace("_", ""), "alert_id": notice["id"]}
    start = min(now, datetime.fromisoformat(notice["since"]))
    return {
        "labels": labels,
        "annotations": annotations
        | {"summary": safe_for_chat(notice["summary"]), "segment": segment_text(notice["segment"])},
        "startsAt": start,
        "endsAt": now if notice["state"] == "resolved" else now + LIFETIME,
        **({"generatorURL": notice["url"]} if notice["url"] else {}),
    }
