"""Chooses which period to read from Langfuse next.

Langfuse filters on when a span started, but shows it only once it has ended and been indexed. So every pull reads
the last minutes again, and one pull in each overlap period reaches back over the whole overlap. A row that appears
within the overlap is then always read, and each row about five times in all, not once for every pull.
"""

from dataclasses import dataclass, replace

from monitor.core.clock import DAY, MINUTE

SHORT_OVERLAP = 2 * MINUTE


@dataclass(frozen=True, slots=True)
class Position:
    """How far one of Langfuse's lists has been read."""

    since: int
    until: int
    """Everything before this has been read at least once."""
    swept: int
    """The end of the last window that reached back over the whole overlap."""
    page_size: int
    window: tuple[int, int] | None = None
    page: str | None = None
    """The next page of `window`, if not the first."""
    width: int = DAY


def with_next_window(position: Position, now: int, overlap: int) -> Position:
    """Return the position with the time window to read next, unless one is already being read."""
    if position.window:
        return position
    end = max(position.until, min(now, position.until + position.width))
    if end - position.swept < overlap:
        return replace(position, window=(max(position.since, position.until - SHORT_OVERLAP), end))
    return replace(position, window=(max(position.since, position.swept - overlap), end), swept=end)


def after_page(position: Position, next_page: str | None, was_empty: bool) -> Position:
    """Return the position after one page. Windows widen over empty time, so an early start costs few requests."""
    assert position.window
    if next_page:
        return replace(position, page=next_page)
    width = min(position.width * 2, 32 * DAY) if was_empty and not position.page else DAY
    return replace(position, until=position.window[1], window=None, page=None, width=width)
