"""Groups the alerts that come from one incident, as when a judge fails, users ask again, and then they escalate."""

from collections.abc import Sequence

from monitor.core.clock import FOREVER, HOUR, MINUTE
from monitor.store.alerts import Alert

GROUPED = ("drop", "floor", "outcome", "signal", "latency", "cost")
"""The kinds of alert that can be grouped, in order of preference for leading a group."""


def leaders_of(of_stream: Sequence[Alert]) -> dict[str, Alert]:
    """Return the leading alert for each alert that is part of its incident, by the id of the part.

    A firing alert is never part of one that has ended, or it would be hidden while its fault goes on.
    """
    grouped = (alert for alert in of_stream if alert.kind in GROUPED and alert.resolution != "withdrawn")
    leaders: list[Alert] = []
    found = {}
    for alert in sorted(grouped, key=lambda alert: (GROUPED.index(alert.kind), alert.fired_at, alert.measure)):
        if leader := next((leader for leader in leaders if _is_part(alert, leader)), None):
            found[alert.id] = leader
        else:
            leaders.append(alert)
    return found


def _is_part(alert: Alert, leader: Alert) -> bool:
    if alert.measure == leader.measure or not _same_place(alert, leader):
        return False
    if alert.state == "firing" and leader.state == "resolved":
        return False
    # The longer an alarm took, the less certain its onset.
    uncertainty = max(10 * MINUTE, 2 * (alert.fired_at - alert.since), 2 * (leader.fired_at - leader.since))
    end = leader.resolved_at or FOREVER
    # A weak symptom may only show late in the incident, but a second judge's drop is news by then.
    began_with_it = alert.kind in ("signal", "outcome") or alert.since <= leader.since + uncertainty
    outlasts = leader.resolution != "accepted" and alert.last_seen > end + max(HOUR, (end - leader.since) // 2)
    return leader.since - uncertainty <= alert.since < end and began_with_it and not outlasts


def _same_place(alert: Alert, leader: Alert) -> bool:
    if alert.segment == leader.segment or alert.segment in leader.suspects or leader.segment in alert.suspects:
        return True
    return alert.kind != "drop" and not (alert.segment and leader.segment)
