"""What time a question is about, and how long a statement holds."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from helixmemory.language import classifiers
from helixmemory.language.dates import DateSpan

_LONGEST_QUESTION = 200  # characters; "first" is an aside in anything longer
_LONGEST_STATEMENT = 500
_LIKELY = 0.5


class Timeframe(NamedTuple):
    """The chance that a question asks for each. At most one is above 0."""

    latest: float = 0  # the most recent of several events
    first: float = 0
    past: float = 0  # how things were before they changed


def timeframe(question: str) -> Timeframe:
    if len(question) > _LONGEST_QUESTION:
        return Timeframe()
    chances = classifiers.chances("questions", question)
    return Timeframe(*(chances[name] * (chances[name] > _LIKELY) for name in Timeframe._fields))


def last_day(statement: str, dates: Sequence[DateSpan], said: date) -> date | None:
    """Of an appointment or a passing state. `None` for what stays true, such as "I moved today"."""
    last = max((span.last for span in dates), default=None)
    if last is None or last < said or len(statement) > _LONGEST_STATEMENT:
        return None
    return last if classifiers.chances("statements", statement)["passing"] > _LIKELY else None
