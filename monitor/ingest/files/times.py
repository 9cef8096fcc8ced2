"""Parses times as people and spreadsheets write them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Any

from dateutil import parser

from monitor.core.clock import EPOCH
from monitor.core.errors import InputError

NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?([eE]\+?[0-9]+)?")
COMPACT_DATE = re.compile(r"(19|20)[0-9]{6}([0-9]{6})?")
YEAR_FIRST = re.compile(r"[0-9]{4}")
DOTTED = re.compile(r"[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{2}")
# To dateutil, as to POSIX, "UTC+2" is two hours behind. People mean ahead.
BEFORE_OFFSET = re.compile(r"(?:UTC|GMT) ?(?=[+-][0-9])")
SPREADSHEET_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
SPREADSHEET_DAYS = range(36_526, 73_051)  # The years 2000 to 2099.
MAX_SECONDS = 10**11  # The year 5138: a larger number counts a finer unit.
MAX_LENGTH = 80
UNREADABLE = "time: expected a date and time such as 2026-12-01T10:00:00Z"


@dataclass(frozen=True, slots=True)
class Times:
    """How to read the times of one file."""

    zone: tzinfo = UTC
    """The time zone to assume for a time that has none."""
    day_first: bool | None = None

    def read(self, value: Any) -> datetime:
        """Return a cell's time in UTC. Raises InputError if it is unreadable or ambiguous."""
        text = str(value).strip()
        try:
            if len(text) > MAX_LENGTH:
                raise ValueError
            if NUMBER.fullmatch(text) and not COMPACT_DATE.fullmatch(text):
                time = _from_number(float(text.replace(",", ".")))
            else:
                time = self._from_text(text)
            return (time if time.tzinfo else time.replace(tzinfo=self.zone)).astimezone(UTC)
        except (ValueError, ArithmeticError):
            raise InputError(UNREADABLE) from None

    def _from_text(self, text: str) -> datetime:
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            text = BEFORE_OFFSET.sub(" ", text)
        day_first = self.day_first
        if YEAR_FIRST.match(text):
            day_first = False
        elif day_first is None and DOTTED.match(text):
            day_first = True
        orders = (True, False) if day_first is None else (day_first, day_first)
        # Two defaults, so that a missing day, month or year shows as a difference.
        one, other = (_parse(text, order, default) for order, default in zip(orders, (1, 2), strict=True))
        if one == other:
            return one
        if one != _parse(text, orders[0], 2):
            raise ValueError
        raise InputError("time: the day and the month could be either way round; add --dates day-first or month-first")


def _parse(text: str, day_first: bool, default: int) -> datetime:
    missing = datetime(2000 + default, default, default)  # noqa: DTZ001
    parsed: datetime = parser.parse(text, dayfirst=day_first, default=missing, tzinfos=_offset)
    return parsed


def _offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None:
        raise InputError("time: a zone's abbreviation can mean several offsets; write the offset, as in +02:00")
    return seconds


def _from_number(number: float) -> datetime:
    if int(number) in SPREADSHEET_DAYS:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < SPREADSHEET_DAYS.stop:
        raise ValueError
    while number >= MAX_SECONDS:
        number /= 1000
    return EPOCH + timedelta(seconds=number)
