"""Lists the configured channels, decides which alerts each one wants, and sends to them."""

from collections.abc import Mapping, Sequence
from typing import Any

from exporters.channels import alertmanager, apprise, webhook
from monitor.config.alerts import ChannelConfig
from monitor.privacy.key import keyed_hash
from monitor.runtime.context import Monitor


def channels_of(monitor: Monitor) -> dict[str, ChannelConfig]:
    """Return the channels by a name that can be stored and shown, since a URL is often a secret."""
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
    """Return whether a channel wants alerts of this kind about this judge."""
    return kind in (channel.kinds or [kind]) and (not channel.judges or judge in channel.judges)


def matches_segments(channel: ChannelConfig, segment: Mapping[str, str], suspects: Sequence[Mapping[str, str]]) -> bool:
    """Return whether an alert affects one of the segments that a channel is limited to.

    An alert on all traffic affects every segment, unless its suspects put the fault in other values of that dimension.
    """
    for dimension, values in channel.segments.items():
        named = [record[dimension] for record in (segment, *suspects) if dimension in record]
        if not set(named).isdisjoint(values) or not (named or segment):
            return True
    return not channel.segments


def send(channel: ChannelConfig, notice: dict[str, Any], id_: str, now: int) -> None:
    """Send a notice to a channel. `id_` must be the same on every try. Raises HttpError."""
    seconds = now // 1_000_000
    if channel.type == "webhook":
        webhook.send(channel.url, notice, id_, seconds, channel.secret.get_secret_value() if channel.secret else None)
    elif channel.type == "alertmanager":
        alertmanager.send(channel.url, notice, seconds)
    else:
        apprise.send(channel.url, notice)
