"""Notices through Apprise: Slack, Telegram, e-mail, PagerDuty and others."""

import logging
import re
import secrets
from typing import Any

import httpx

from exporters import http
from exporters.channels.wording import details, headline
from exporters.deadline import call_within
from exporters.http import HttpError

PAGERDUTY_SUMMARY_LENGTH = 1024
# Apprise gives a service's HTTP status only in its log, where nearly all of its plugins write it like this.
LOGGED_STATUS = re.compile(r"\berror=([1-5]\d\d)\b")
ADVICE = {
    401: "check the URL's credentials",
    403: "check the URL's credentials",
    404: "check the URL",
    429: "it is limiting the rate of notices",
}


def send(url: str, notice: dict[str, Any]) -> None:
    """Send a notice to the service that an Apprise URL names. Raises HttpError."""
    from apprise import Apprise, AppriseAsset, NotifyType  # It takes a while to import.
    from apprise.plugins.pagerduty import NotifyPagerDuty

    # Its log lines may quote a URL's secret, or the notice.
    logging.getLogger("apprise").propagate = False
    # Without the masks, notices would make chat clients fetch Apprise's logo from the internet. With a time limit of
    # its own, Apprise would send from a thread that keeps the process from exiting.
    asset = AppriseAsset(
        app_id="Turnwatch", app_desc="Turnwatch", app_url="", image_url_mask="", image_url_logo="", service_timeout=0
    )
    service = Apprise.instantiate(url, asset=asset)
    if service is None:
        raise HttpError("Apprise does not understand the URL; check it against Apprise's wiki", httpx.codes.NOT_FOUND)
    room = service.body_maxlen
    if isinstance(service, NotifyPagerDuty):
        room = PAGERDUTY_SUMMARY_LENGTH
        if "id" in notice or notice["event"] == "test":
            # One incident for each alert, which its last notice resolves.
            service.action, service.dedup = "map", f"turnwatch-{notice.get('id') or secrets.token_hex(6)}"
    shares_room = service.title_maxlen <= 0 or service.overflow_amalgamate_title
    title, body = _shortened(notice, room, title_shares_room=shares_room)
    kind = {"firing": NotifyType.FAILURE, "resolved": NotifyType.SUCCESS}.get(notice.get("state", ""), NotifyType.INFO)
    _notify(url, service, title, body, kind)
    if isinstance(service, NotifyPagerDuty) and notice["event"] == "test":
        _notify(url, service, title, body, NotifyType.SUCCESS)


def _shortened(notice: dict[str, Any], room: int, *, title_shares_room: bool) -> tuple[str, str]:
    """Return a title and a body that fit a service. A service would cut off the end, where the alert's link is."""
    title, lines, link = headline(notice), details(notice), notice.get("url")
    ending = [line for line in lines if link and link in line][-1:]
    others = [line for line in lines if line not in ending]
    if title_shares_room:
        room -= len("\r\n")
        title = title[: max(0, room - len("".join(ending)))]
        room -= len(title)
    while len("\r\n".join(others + ending)) > room and len(others + ending) > 1:
        others.pop()
    return title, "\n".join(others + ending)


def _notify(url: str, service: Any, title: str, body: str, kind: Any) -> None:
    from apprise import Apprise, NotifyFormat

    name, seconds = service.service_name, 2 * http.TIMEOUT_SECONDS  # Some services take several requests.
    try:
        result = call_within(
            seconds, url, lambda: Apprise(service).notify(body, title, kind, body_format=NotifyFormat.TEXT)
        )
    except TimeoutError:
        raise HttpError(f"{name} did not answer within {seconds:g} seconds") from None
    if result:
        return
    if not (statuses := LOGGED_STATUS.findall(" ".join(entry.message for entry in result.logs()))):
        raise HttpError(f"{name} could not be reached, or did not take the notice")
    status = int(statuses[-1])
    raise HttpError(f"{name} answered HTTP {status}" + (f"; {ADVICE[status]}" if status in ADVICE else ""), status)
