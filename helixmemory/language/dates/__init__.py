"""Dates in English, Chinese, Hindi and some Japanese, read as ranges of days.

Weeks start on Monday, quarters follow the calendar year, and seasons are the northern ones.
"""

from helixmemory.language.dates.reader import (
    DateSpan,
    asks_when,
    find_dates,
    is_past_tense,
    mentions_time,
)

__all__ = ["DateSpan", "asks_when", "find_dates", "is_past_tense", "mentions_time"]
