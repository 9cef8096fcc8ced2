"""A notice as lines of plain text."""

import re
from typing import Any

Notice = dict[str, Any]

LINK = re.compile(r":(?=//)|(?<=\bwww)\.|\](?=\()", re.IGNORECASE)
LONGEST_QUOTE = 300
LABELS = {"firing": "Firing", "refresh": "Firing", "reminder": "Still firing", "resolved": "Resolved"}
LABELS |= {"acknowledged": "Acknowledged", "silenced": "Silenced"}
ENDINGS = {
    "recovered": "It has recovered.",
    "accepted": "The new level was accepted as normal.",
    "retired": "What it was about is no longer in use.",
    "withdrawn": "Data that came later took the evidence away.",
}


def safe_for_chat(text: str) -> str:
    """Return a user's text on one line, altered so that no chat tool finds a mention or a link in it."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text[:LONGEST_QUOTE]).split())
    return LINK.sub(lambda found: f"{found[0]} ", line).replace("@", "＠").replace("<", "‹").replace(">", "›")


def headline(notice: Notice) -> str:
    if notice["event"] == "digest":
        return f"Turnwatch: the week to {notice['until'][:10]}"
    if notice["event"] == "test":
        return "Turnwatch: a test notice"
    if notice["event"] == "resolved" and _quotes_the_faults_figures(notice):
        return f"Resolved: recovered (the alert was: {safe_for_chat(notice['summary'])})"
    return f"{LABELS[notice['event']]}: {safe_for_chat(notice['summary'])}"


def _quotes_the_faults_figures(alert: Notice) -> bool:
    """Return whether an alert has recovered, and its summary has figures that could be taken for today's."""
    return alert.get("resolution") == "recovered" and alert.get("observed") is not None


def details(notice: Notice) -> list[str]:
    if notice["event"] == "test":
        return ["This channel works. Nothing is wrong."]
    return _digest(notice) if notice["event"] == "digest" else _alert(notice)


def segment_text(segment: dict[str, str]) -> str:
    return ", ".join(f"{dimension} {safe_for_chat(value)}" for dimension, value in segment.items())


def _place(record: Notice) -> str:
    return f"{safe_for_chat(record['project'])}, {safe_for_chat(record['environment'])}"


def _minute(time: str) -> str:
    return f"{time[:10]} {time[11:16]} UTC"


def _alert(alert: Notice) -> list[str]:
    start = f"In {_place(alert)}, since" if alert["project"] else "Since"
    lines = [f"{start} {_minute(alert['since'])}."]
    if alert["state"] == "resolved":
        lines.append(f"Ended {_minute(alert['resolved_at'])}. {ENDINGS.get(alert['resolution'], '')}".rstrip())
        if _quotes_the_faults_figures(alert):
            lines.append("The figures above are from before and during the fault, not from after the recovery.")
    elif alert["event"] in ("acknowledged", "silenced"):
        if alert["event"] == "silenced" and alert["silenced_until"]:
            lines.append(f"Nothing new is sent until {_minute(alert['silenced_until'])}.")
        lines += [f"Note: {safe_for_chat(alert['note'])}"] if alert["note"] else []
    else:
        if alert["suspects"]:
            lines.append(f"Suspects: {'; '.join(map(segment_text, alert['suspects']))}")
        lines += [f"Also: {safe_for_chat(part['summary'])}" for part in alert["also"]]
        grew = [
            f"Grew from {m['before']:.1%} to {m['after']:.1%}: {safe_for_chat(m['title'])}"
            for m in alert.get("failure_modes", ())
        ]
        lines += grew or [f"Reason ({found['count']}×): {safe_for_chat(found['reason'])}" for found in alert["reasons"]]
        lines += [
            f"Example: {example}" for example in (alert["example_urls"] or [*map(safe_for_chat, alert["examples"])])[:3]
        ]
    return [*lines, alert["url"] or f"Alert {alert['id']}"]


def _digest(digest: Notice) -> list[str]:
    lines = []
    for row in digest["rates"]:
        if row["pass_rate"] is not None:
            rate = f"{row['pass_rate']:.1%} ({row['low']:.1%} to {row['high']:.1%}, n={row['n']:,})"
            before = "" if row["week_before"] is None else f"; {row['week_before']:.1%} the week before"
            lines.append(f"{row['judge']} in {_place(row)}: {rate}{before}")
    lines = lines or ["No turn was judged this week."]
    lines += [
        f"Alert ({a['state']}): {safe_for_chat(a['summary'])} {a['url'] or ''}".rstrip() for a in digest["alerts"]
    ]
    for session in digest["sessions"]:
        lines.append(
            f"Session with {session['signals']} signals: {session['url'] or safe_for_chat(session['turn_id'])}"
        )
    return lines
