"""Notices through Apprise: Slack, Telegram, e-mail, PagerDuty and others."""

import logging
from typing import Any

import httpx

from exporters.channels.wording import details, headline
from exporters.http import HttpError

PAGERDUTY_SUMMARY_LENGTH = 1024


def send(url: str, notice: dict[str, Any]) -> None:
    from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType  # It takes a while to import.
    from apprise.plugins.pagerduty import NotifyPagerDuty

    # Its log lines may quote a URL's secret, or the notice.
    logging.getLogger("apprise").disabled = True
    # Without the masks, notices would make chat clients fetch Apprise's logo from the internet.
    asset = AppriseAsset(app_id="Turnwatch", app_desc="Turnwatch", app_url="", image_url_mask="", image_url_logo="")
    service = Apprise.instantiate(url, asset=asset)
    if service is None:
        raise HttpError("Apprise does not understand the URL; check it against Apprise's wiki", httpx.codes.BAD_REQUEST)
    title, body = headline(notice), "\n".join(details(notice))
    if isinstance(service, NotifyPagerDuty) and "id" in notice:
        # One incident for each alert, which its last notice resolves.
        service.action, service.dedup = "map", f"turnwatch-{notice['id']}"
        body = body[: PAGERDUTY_SUMMARY_LENGTH - len(title) - 2]
    kind = {"firing": NotifyType.FAILURE, "resolved": NotifyType.SUCCESS}.get(notice.get("state", ""), NotifyType.INFO)
    if not Apprise(service).notify(body, title, kind, body_format=NotifyFormat.TEXT):
        raise HttpError(f"{service.service_name} did not take the notice; check the URL and its credentials")
