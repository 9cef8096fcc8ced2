"""The configured channels, and what each takes."""

from typing import Any

from exporters.channels import alertmanager, apprise, webhook
from monitor.config.alerts import ChannelConfig
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor


def channels_of(monitor: Monitor) -> dict[str, ChannelConfig]:
    """By a name that can be stored and shown, since a URL is often a secret."""
    found: dict[str, ChannelConfig] = {}
    for channel in monitor.config.alerts.channels:
        name = channel.name or f"{channel.type}-{keyed_hash(monitor.key, 'channel', channel.url, size=3)}"
        while name in found:
            name += "+"
        found[name] = channel
    return found


def covers(channel: ChannelConfig, project: str | None, environment: str | None) -> bool:
    """Return whether a channel wants news of this project and environment. None means the whole installation."""
    if project is None:
        return True
    return project in (channel.projects or [project]) and environment in (channel.environments or [environment])


def takes(channel: ChannelConfig, kind: str, judge: str | None) -> bool:
    return kind in (channel.kinds or [kind]) and (not channel.judges or judge in channel.judges)


def send(channel: ChannelConfig, notice: dict[str, Any], id_: str, now: int) -> None:
    """Raises HttpError. The id is the same on every try."""
    seconds = now // 1_000_000
    if channel.type == "webhook":
        webhook.send(channel.url, notice, id_, seconds, channel.secret.get_secret_value() if channel.secret else None)
    elif channel.type == "alertmanager":
        alertmanager.send(channel.url, notice, seconds)
    else:
        apprise.send(channel.url, notice)
