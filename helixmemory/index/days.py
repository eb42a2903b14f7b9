"""Spans of whole days, as ordinals."""

from datetime import date, datetime, tzinfo
from typing import NamedTuple

from helixmemory.index.keys import month_key

LONGEST_SPAN = 366
EPOCH = date(1970, 1, 1).toordinal()


class Days(NamedTuple):
    first: int
    last: int

    @classmethod
    def between(cls, first: date, last: date) -> "Days":
        return cls(first.toordinal(), last.toordinal())

    def month_keys(self) -> list[int]:
        first, last = map(date.fromordinal, (self.first, min(self.last, self.first + LONGEST_SPAN)))
        months = range(first.year * 12 + first.month - 1, last.year * 12 + last.month)
        return [month_key(month // 12, month % 12 + 1) for month in months]


def local_date(time: datetime, zone: tzinfo) -> date:
    try:
        return time.astimezone(zone).date()
    except OverflowError:  # the first or last day of the calendar
        return time.date()
