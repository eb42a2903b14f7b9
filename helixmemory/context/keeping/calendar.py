"""Dates. A day or a time stays as it was typed in any time zone, unless it names its own zone."""

from contextlib import suppress
from datetime import date, datetime, time, timedelta, tzinfo
from typing import TYPE_CHECKING

from helixmemory.context.keeping import shelf
from helixmemory.types.checks import in_utc
from helixmemory.types.keepsakes import DateRequest, Flag, KeptDate, ListRequest
from helixmemory.types.memory import Form, Kind, Memory
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

_FLAGS: dict[int, Flag] = {1: "tomorrow", 0: "today", -1: "yesterday"}
_NOON = time(12)


def add(store: "Runtime", scope: Scope, asked: DateRequest) -> KeptDate:
    zone, metadata = shelf.zone(store, scope), dict[str, object](yearly=asked.yearly)
    moment = asked.on
    if not isinstance(moment, datetime):
        metadata["day"] = moment.isoformat()
        moment = datetime.combine(moment, _NOON)
    elif moment.tzinfo is None:
        metadata["typed"] = moment.isoformat()
    fields = {"content": asked.what, "occurred_at": in_utc(moment, zone), "metadata": metadata}
    with shelf.turn(store, scope):
        twins = (
            memory
            for memory in shelf.kept(store).formed(scope, [Form.DATE])
            if shelf.is_at(memory, scope, private=asked.private)
            and all(getattr(memory, name) == value for name, value in fields.items())
        )
        memory = next(twins, None) or shelf.add(
            store, scope, asked, form=Form.DATE, kind=Kind.TEMPORAL, **fields
        )
    return _shown(memory, zone, today(zone))


def listed(store: "Runtime", scope: Scope, asked: ListRequest) -> list[KeptDate]:
    found = _by_day(shelf.kept(store).formed(scope, [Form.DATE]), shelf.zone(store, scope))
    return [day for day, _ in found if asked.include_past or day.days_left >= -1]


def delete(store: "Runtime", scope: Scope, id: str) -> None:
    shelf.destroy(store, scope, [shelf.find(store, scope, id, Form.DATE)])


def due(memories: list[Memory], zone: tzinfo, notice_days: int) -> list[tuple[KeptDate, Memory]]:
    """The nearest first, and tomorrow before yesterday."""
    near = [each for each in _by_day(memories, zone) if -1 <= each[0].days_left <= notice_days]
    return sorted(near, key=lambda each: (abs(each[0].days_left), each[0].days_left < 0))


def label(day: KeptDate) -> str:
    when = day.flag.upper() if day.flag else f"in {day.days_left} days"
    at = f" at {day.at:%H:%M}" if day.at is not None else ""
    return f"{'yearly date' if day.yearly else 'date'} {day.next_on}{at}: {when}"


def today(zone: tzinfo) -> date:
    return shelf.now().astimezone(zone).date()


def _by_day(memories: list[Memory], zone: tzinfo) -> list[tuple[KeptDate, Memory]]:
    now = today(zone)
    days = [(_shown(memory, zone, now), memory) for memory in memories]
    return sorted(days, key=lambda each: (each[0].next_on, each[0].at or time.min, each[0].what))


def _shown(memory: Memory, zone: tzinfo, now: date) -> KeptDate:
    on, at = _day_and_time(memory, zone)
    yearly = memory.metadata.get("yearly") is True
    next_on = _anniversary(on, now - timedelta(days=1)) if yearly else on
    left = (next_on - now).days
    when = {"on": on, "at": at, "yearly": yearly, "next_on": next_on, "days_left": left}
    return KeptDate(what=memory.content, flag=_FLAGS.get(left), **when | shelf.common(memory))


def _day_and_time(memory: Memory, zone: tzinfo) -> tuple[date, time | None]:
    with suppress(ValueError):
        return date.fromisoformat(str(memory.metadata.get("day"))), None
    try:
        local = datetime.fromisoformat(str(memory.metadata.get("typed")))
    except ValueError:
        local = memory.moment.astimezone(zone)
    return local.date(), local.time()


def _anniversary(first: date, earliest: date) -> date:
    this_year = _in_year(first, earliest.year)
    return max(first, this_year if this_year >= earliest else _in_year(first, earliest.year + 1))


def _in_year(day: date, year: int) -> date:
    try:
        return day.replace(year=year)
    except ValueError:
        return date(year, 2, 28)
