from datetime import UTC, date, datetime, time

import pytest

from helixmemory import InvalidInputError, NotFoundError
from helixmemory.context.keeping import shelf

pytestmark = pytest.mark.anyio


@pytest.fixture
async def memory(open_memory):
    return await open_memory(embedder="none")


@pytest.fixture
def set_clock(monkeypatch):
    return lambda now: monkeypatch.setattr(
        shelf, "now", lambda: datetime.fromisoformat(now).replace(tzinfo=UTC)
    )


async def test_a_date_heads_recall_from_two_weeks_out_in_the_users_zone(memory, set_clock):
    await memory.users.update("default", time_zone="Asia/Tokyo")
    await memory.dates.add("Driving test", "2041-03-20")
    expected = {
        "2041-03-05T14:59": None,
        "2041-03-05T15:00": "in 14 days",
        "2041-03-18T14:59": "in 2 days",
        "2041-03-18T15:00": "TOMORROW",
        "2041-03-19T15:00": "TODAY",
        "2041-03-20T15:00": "YESTERDAY",
        "2041-03-21T15:00": None,
    }

    for now, label in expected.items():
        set_clock(now)
        lines = (await memory.recall("What about tyres?")).text.splitlines()[1:-1]
        heads = [f'- [2041-03-20, user, date 2041-03-20: {label}] "Driving test"'] if label else []
        assert lines == heads, now


async def test_a_conversation_is_told_once_and_again_when_the_day_is_near(memory, set_clock):
    await memory.dates.add("Driving test", "2041-03-20")
    set_clock("2041-03-10T12:00")
    assert "in 10 days" in (await memory.recall("tyres", session_id="s")).text
    set_clock("2041-03-11T12:00")
    assert (await memory.recall("tyres", session_id="s")).text == ""

    set_clock("2041-03-19T12:00")
    assert "TOMORROW" in (await memory.recall("tyres", session_id="s")).text


@pytest.mark.parametrize(
    ("born", "now", "next_on", "flag"),
    [
        ("1960-01-01", "2040-12-31", "2041-01-01", "tomorrow"),
        ("1960-12-31", "2041-01-01", "2040-12-31", "yesterday"),
        ("1960-12-31", "2041-01-02", "2041-12-31", None),
        ("1960-02-29", "2041-02-28", "2041-02-28", "today"),
        ("1960-02-29", "2044-02-28", "2044-02-29", "tomorrow"),
        ("2045-06-01", "2041-06-01", "2045-06-01", None),
    ],
)
async def test_a_yearly_date_comes_round(memory, set_clock, born, now, next_on, flag):
    set_clock(now)
    await memory.dates.add("Mum's birthday", born, yearly=True)

    (day,) = await memory.dates.list()
    assert (str(day.on), str(day.next_on), day.flag) == (born, next_on, flag)


async def test_moving_zone_moves_a_time_but_not_a_day(memory):
    await memory.dates.add("Exam", date(2041, 3, 1))
    await memory.dates.add("Flight", "2041-03-01T23:30:00+00:00")
    await memory.users.update("default", time_zone="Pacific/Kiritimati")

    days = [(day.on.day, day.at) for day in await memory.dates.list()]
    assert days == [(1, None), (2, time(13, 30))]


async def test_dates_are_kept_once_listed_in_order_and_deleted(memory):
    late = await memory.dates.add("Flight", "2041-05-01")
    assert await memory.dates.add("Flight", "2041-05-01") == late
    await memory.dates.add("Exam", "2041-04-01")
    await memory.dates.add("Move", "2001-01-01")
    await memory.dates.add("Launch", "2041-01-01", project="other")
    note = await memory.add("Not a date")

    assert [day.what for day in await memory.dates.list(project="p")] == ["Exam", "Flight"]
    await memory.dates.delete(late.id)
    kept = await memory.dates.list(include_past=True)
    assert [day.what for day in kept] == ["Move", "Launch", "Exam"]
    with pytest.raises(NotFoundError):
        await memory.dates.delete(note.id)
    with pytest.raises(InvalidInputError, match=r"^on"):
        await memory.dates.add("Exam", "next week")


async def test_a_time_stays_as_it_was_typed(open_memory):
    memory = await open_memory(embedder="none")
    for what, on in [("Dinner", "2099-05-01T18:45"), ("Launch", "2099-05-02T00:00")]:
        await memory.dates.add(what, on)
    await memory.dates.add("Call", "2099-05-03T12:00+00:00")

    await memory.users.update("default", time_zone="Asia/Tokyo")

    shown = [f"{each.on} {each.at}" for each in await memory.dates.list()]
    assert shown == ["2099-05-01 18:45:00", "2099-05-02 00:00:00", "2099-05-03 21:00:00"]
