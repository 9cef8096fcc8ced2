"""Lays charts out in percent of their box, for `figures.html` to draw as SVG and text at any width.

Drawn on the server, a chart needs no script, takes the theme's colours, and is updated like any other markup.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, log10

from monitor.core.clock import DAY, HOUR, MINUTE
from monitor.store.scope import Scope
from monitor.web.pages.formats import percent
from monitor.web.pages.measures import MetricValue

MOST_MARKS = 12
# In percent of the width: the longest name needs this much room on its left, or else its mark is only a symbol.
ROOM_FOR_A_NAME = 22
ROOM_FOR_A_CHARACTER = 2.5


@dataclass(frozen=True, slots=True)
class Point:
    since: int
    until: int
    reading: MetricValue | None
    text: str
    href: str


@dataclass(frozen=True, slots=True)
class Mark:
    time: int
    kind: str
    name: str


@dataclass(frozen=True, slots=True)
class Chart:
    paths: dict[str, str]
    """SVG path data by class."""
    levels: list[tuple[float, str]]
    ticks: list[tuple[float, int]]
    tick_format: str
    slots: list[tuple[float, float, Point]]
    marks: list[tuple[float, Mark, bool]]
    stretches: list[tuple[float, float]]


def draw(
    points: Sequence[Point],
    show: Callable[[float], str],
    marks: Sequence[Mark],
    alerts: Sequence[Scope],
    *,
    small: bool,
) -> Chart:
    """Lay out a chart: a line with its interval band, or bars if it is `small`. A point with no reading is a gap."""
    start, end = points[0].since, points[-1].until
    levels = _levels([point.reading for point in points if point.reading], is_share=show is percent, from_zero=small)

    # With no reading there is no scale to label.
    labelled = levels if any(point.reading for point in points) else []

    def x(time: float) -> float:
        return round(100 * (min(max(time, start), end) - start) / (end - start), 2)

    def y(value: float) -> float:
        return round(100 * min(1, max(0, (levels[-1] - value) / (levels[-1] - levels[0]))), 1)

    shown = sorted((mark for mark in marks if start <= mark.time <= end), key=lambda mark: mark.time)[-MOST_MARKS:]
    lefts = [x(mark.time) for mark in shown]
    rounded_to = HOUR if end - start > 12 * HOUR else 5 * MINUTE if end - start > HOUR else MINUTE
    ticks = {round((start + (end - start) * share) / rounded_to) * rounded_to for share in (0.15, 0.5, 0.85)}
    return Chart(
        paths={"bars": _bars(points, x, y)} if small else _line(points, x, y),
        levels=[(y(level), f"{round(level * 100, 2):g}%" if show is percent else show(level)) for level in labelled],
        ticks=[(x(tick), tick) for tick in sorted(ticks) if start <= tick <= end],
        tick_format="dated" if end - start > 300 * DAY else "day" if end - start > 8 * DAY else "short",
        slots=[(x(point.since), round(x(point.until) - x(point.since), 2), point) for point in points],
        marks=[
            (left, mark, _has_room(i, lefts, mark.name))
            for i, (left, mark) in enumerate(zip(lefts, shown, strict=True))
        ],
        stretches=[
            (x(a.since), round(x(a.until) - x(a.since), 2)) for a in alerts if a.since < end and a.until > start
        ],
    )


def _has_room(index: int, lefts: Sequence[float], name: str) -> bool:
    """Return whether there is room to label a mark.

    A label extends to the left of its mark, except near the left edge.
    """
    if lefts[index] < ROOM_FOR_A_NAME:
        return all(left - lefts[index] > 2 * ROOM_FOR_A_NAME for left in lefts[index + 1 : index + 2])
    needed = min(ROOM_FOR_A_NAME, ROOM_FOR_A_CHARACTER * (len(name) + 1))
    return all(lefts[index] - left > needed for left in lefts[max(0, index - 1) : index])


def _levels(readings: Sequence[MetricValue], *, is_share: bool, from_zero: bool) -> list[float]:
    """Return round values for the grid lines.

    They span every reading and the typical interval, but not the very wide interval of a step with few turns.
    """
    values = [reading.value for reading in readings] or [0]
    if from_zero:
        return [0, max(values) or 1]
    lows = sorted(reading.low for reading in readings if reading.low is not None)
    highs = sorted(reading.high for reading in readings if reading.high is not None)
    low = min(*values, lows[len(lows) // 4]) if lows else 0
    high = max(*values, highs[3 * len(highs) // 4]) if highs else max(values)
    wanted = max((high - low) / 3, 0.005 if is_share else 0) or 1
    unit = 10.0 ** floor(log10(wanted))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= wanted)
    last = max(1, ceil(high / step - 1e-9))
    return [step * index for index in range(min(floor(low / step + 1e-9), last - 1), last + 1)]


def _line(points: Sequence[Point], x: Callable[[float], float], y: Callable[[float], float]) -> dict[str, str]:
    paths = dict.fromkeys(("band", "line", "line dots"), "")
    for _, stretch in groupby(points, key=lambda point: point.reading is None):
        if not (run := [(point, point.reading) for point in stretch if point.reading]):
            continue
        centres = [(x((point.since + point.until) / 2), reading) for point, reading in run]
        line = "M" + "L".join(f"{left} {y(reading.value)}" for left, reading in centres)
        paths["line dots" if len(run) == 1 else "line"] += line + "h0"
        edges = [(x(run[0][0].since), run[0][1]), *centres, (x(run[-1][0].until), run[-1][1])]
        outline = [(left, r.high) for left, r in edges] + [(left, r.low) for left, r in reversed(edges)]
        if corners := [f"{left} {y(value)}" for left, value in outline if value is not None]:
            paths["band"] += f"M{'L'.join(corners)}z"
    return paths


def _bars(points: Sequence[Point], x: Callable[[float], float], y: Callable[[float], float]) -> str:
    return "".join(
        f"M{x(point.since)} 100V{y(point.reading.value)}H{x(point.since + 0.75 * (point.until - point.since))}V100z"
        for point in points
        if point.reading and point.reading.value
    )
