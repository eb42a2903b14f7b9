"""Matches the dates in a query with when a memory happened, and with the dates that it names."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time

import numpy as np

from helixmemory.index.arrays import Floats, Ints, Mask
from helixmemory.index.batch import DAY
from helixmemory.index.days import EPOCH, Days
from helixmemory.index.query import EncodedQuery
from helixmemory.index.view import View
from helixmemory.language.dates import DateSpan

_YEARS_BACK = 12
_TOLD_WITHIN = 7  # days: people tell of things soon after they happen


class Timing:
    def __init__(self, view: View, query: EncodedQuery) -> None:
        self._view = view
        self._spans = [days for span in query.dates for days in _readings(span, view)]
        self._offsets = [_utc_offset(days.first, query) for days in self._spans]

    def matches(self) -> Mask:
        """The slots that either measure could favour."""
        moments = self._view.columns.moment
        matches = np.zeros(len(moments), bool)
        for start, end in self._instants():
            matches |= (moments >= start) & (moments < end + _TOLD_WITHIN * DAY)
        months = {key for days in self._spans for key in days.month_keys()}
        naming = self._view.find(list(months)).slots
        matches[naming[self.named(naming) > 0]] = True
        return matches

    def during(self, slots: Ints) -> Floats:
        moments = self._view.columns.moment.take(slots)
        inside = [(moments >= start) & (moments < end) for start, end in self._instants()]
        return np.asarray(np.any(inside, axis=0), np.float32)

    def soon_after(self, slots: Ints) -> Floats:
        """1 during the dates, fading over the days that follow."""
        moments = self._view.columns.moment.take(slots)
        fading = [
            (moments >= start - DAY) * 0.5 ** (np.maximum(moments - end, 0) / (_TOLD_WITHIN * DAY))
            for start, end in self._instants()
        ]
        return np.asarray(np.max(fading, axis=0), np.float32)

    def named(self, slots: Ints) -> Floats:
        """Up to 1 where a date in the text lies within the query's; less for a vaguer one."""
        dates = self._view.columns.passage["dates"][slots]
        first, last = dates[..., 0], dates[..., 1]
        shares = [
            (np.minimum(last, days.last) - np.maximum(first, days.first) + 1) / (last - first + 1)
            for days in self._spans
        ]
        return np.asarray(np.max(shares, axis=(0, 2), initial=0) ** 0.25, np.float32)

    def _instants(self) -> Iterator[tuple[int, int]]:
        for days, offset in zip(self._spans, self._offsets, strict=True):
            yield (days.first - EPOCH) * DAY - offset, (days.last + 1 - EPOCH) * DAY - offset


def _readings(span: DateSpan, view: View) -> set[Days]:
    """ "In May" is any May that the memories reach."""
    readings = {Days.between(span.first, span.last)}
    if not span.year_known:
        earliest, latest = (1970 + int(moment / DAY / 365.2425) for moment in view.snapshot.moments)
        for year in range(max(earliest - 1, latest - _YEARS_BACK), latest + 2):
            with suppress(ValueError):  # 29 February
                last = span.last.replace(year=year + span.last.year - span.first.year)
                readings.add(Days.between(span.first.replace(year=year), last))
    return readings


def _utc_offset(day: int, query: EncodedQuery) -> int:
    offset = query.zone.utcoffset(datetime.combine(date.fromordinal(day), time()))
    return int(offset.total_seconds() * 1e6) if offset else 0
