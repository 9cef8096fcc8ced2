"""Formats values for pages. Each function in `FILTERS` is a template filter."""

import json
import re
from typing import Any

from markupsafe import Markup, escape

from monitor.core import clock

NOTHING = "–"
LONGEST_SHOWN = 30_000
PLACEHOLDER = re.compile(r"&lt;(?:[A-Z][A-Z_]{1,40}_[0-9a-f]{4,8}|WITHHELD)&gt;")
MARKED_PLACEHOLDER = r'<span class="placeholder" data-tip="Replaced before storing, for privacy">\g<0></span>'


def percent(share: float | None) -> str:
    """Format a share as a percentage. It is never rounded to 100% or 0% unless it is exactly that."""
    if share is None:
        return NOTHING
    if share in (0, 1):
        return f"{share:.0%}"
    return "<0.1%" if share < 0.0005 else f"{min(share, 0.999):.1%}"


def points(difference: float, signed: bool = True) -> str:
    return f"{difference * 100:{'+' if signed else ''}z.1f} points".replace("-", "−")


def number(value: float | None) -> str:
    return NOTHING if value is None else f"{value:,.0f}"


def counted(count: float, noun: str) -> str:
    return f"{number(count)} {noun}{'' if count == 1 else 's'}"


def duration(milliseconds: float | None) -> str:
    if milliseconds is None:
        return NOTHING
    for size, unit in ((86_400_000, "days"), (3_600_000, "h"), (60_000, "min")):
        if milliseconds >= 2 * size:
            return f"{milliseconds / size:,.0f} {unit}"
    return f"{milliseconds / 1000:.3g} s" if milliseconds >= 1000 else f"{milliseconds:.0f} ms"


def dollars(amount: float | None) -> str:
    if amount is None:
        return NOTHING
    if amount >= 0.1 or not amount:
        return f"${amount:,.2f}"
    return "$" + f"{float(f'{amount:.2g}'):.9f}".rstrip("0")


def words(name: str) -> str:
    return name.replace("_", " ")


def iso(time: int | str) -> str:
    return time if isinstance(time, str) else clock.iso(time)


def shown(value: Any) -> Markup:
    """Return a user's text or JSON as escaped HTML, with the scrubber's placeholders highlighted."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, indent=2)
    if len(text) > LONGEST_SHOWN:
        text = f"{text[:LONGEST_SHOWN]}… ({len(text) - LONGEST_SHOWN:,} more characters are in the turn's JSON)"
    return Markup(PLACEHOLDER.sub(MARKED_PLACEHOLDER, str(escape(text))))


FILTERS = (percent, points, number, counted, duration, dollars, words, iso, shown)
