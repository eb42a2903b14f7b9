"""Everyday input that must give the right, current memory, with the real models."""

import pytest

from tests.support import contents

pytestmark = [pytest.mark.anyio, pytest.mark.on("sqlite")]

TURKISH = [
    "Kardeşim İzmir'de yaşıyor",
    "Işık faturası ödendi",
    "Sabahları çay içerim",
    "Arabam serviste",
    "Annemin doğum günü mayısta",
    "Kedimin adı Pamuk",
    "Kira her ayın beşinde ödenir",
    "Yeni bir bisiklet aldım",
]
KOREAN = ["동생은 부산에 산다", "전기 요금을 냈다", "아침마다 차를 마신다", "동생은 서울에 산다"]


async def tell(memory, *texts):
    return [await memory.add(text) for text in texts]


async def first(memory, query):
    return (await memory.search(query)).hits[0].memory.content


async def current(memory):
    return {each.content for each in (await memory.list()).items}


@pytest.mark.parametrize(
    ("match", "newer", "query"),
    [
        (
            "My passport expires in March 2029",
            "My tax return is due in July",
            "when does my passport expire?",
        ),
        ("I drive a Honda", "I drive my kids to school", "What car do I drive?"),
        (
            "billing.tax.rates.load caches for an hour",
            "billing.tax.rules.load reads YAML",
            "rates.load",
        ),
    ],
)
async def test_a_newer_note_does_not_take_the_place_of_the_match(memory, match, newer, query):
    await tell(memory, match, newer)

    assert await first(memory, query) == match
    assert contents(await memory.recall(query))[:1] in ([match], [])


@pytest.mark.parametrize(("notes", "query"), [(TURKISH, "İzmir"), (KOREAN, "부산")])
async def test_nothing_is_demoted_in_a_language_that_the_judge_cannot_read(memory, notes, query):
    await tell(memory, *notes)

    assert await memory.lifecycle.events() == []
    assert await first(memory, query) == notes[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "We deploy to Heroku by pushing to the main branch.",
            "Heroku is gone. Production is on Fly.io and ships when you push a v* tag.",
            "how do I deploy this?",
        ),
        (
            "Background jobs run on Celery",
            "We dropped Celery for Dramatiq because the workers leaked memory",
            "Add a background job",
        ),
    ],
)
async def test_a_change_is_recalled_by_the_words_of_what_it_changed(memory, old, new, message):
    await tell(memory, old, new)

    assert contents(await memory.recall(message))[0] == new
    assert await first(memory, message) == new


@pytest.mark.parametrize(
    "pair",
    [
        ("I work at Monzo", "I left Monzo early today"),
        ("My manager is Helen", "My manager is OOO"),
        ("One of my sons lives in Paris", "One of my sons lives in Rome"),
        ("A customer moved to Lyon", "A customer moved to Turin"),
        ("I can play on Saturday", "I play on Saturday"),
    ],
    ids=str,
)
async def test_two_true_facts_both_stay(memory, pair):
    await tell(memory, *pair)

    assert await current(memory) == set(pair)


@pytest.mark.parametrize(
    "aside",
    [
        "I moved to Paris, just kidding",
        "In the game I moved to Whiterun",
        "I moved to Madrid for two weeks",
    ],
)
async def test_a_joke_a_game_or_a_short_stay_moves_nobody(memory, aside):
    await tell(memory, "I live in Leeds", aside)

    assert await first(memory, "Where do I live?") == "I live in Leeds"


@pytest.mark.parametrize(
    ("sentence", "old", "new", "query"),
    [
        ("The endpoint is {}", "/api/user", "/api/users", "what is the endpoint?"),
        ("Outages are reported in {}", "#incident", "#incidents", "where do I report an outage?"),
        ("The wifi password is {}", "Summer2024", "Summer2024!", "wifi password"),
    ],
)
async def test_a_correction_is_never_swallowed(memory, sentence, old, new, query):
    before, after = await tell(memory, sentence.format(old), sentence.format(new))

    assert after.id != before.id
    assert await first(memory, query) == after.content
    assert contents(await memory.recall(query))[0] == after.content


@pytest.mark.parametrize("dated_by", ["argument", "text"])
async def test_latest_and_first_follow_the_dates(memory, dated_by):
    trips = {"Lisbon": "2023-04-12", "Kyoto": "2025-02-03", "Oslo": "2021-08-20"}
    for city, day in (trips | {"Naples": "2024-06-30"}).items():
        if dated_by == "text":
            await memory.add(f"I took a trip to {city} on {day}")
        else:
            await memory.add(f"I took a trip to {city}", occurred_at=day)
    await tell(memory, "The boiler was serviced", "My last name is Okafor")

    for question in ("Where was my most recent trip?", "Where did I go on my last trip?"):
        assert "Kyoto" in await first(memory, question)
        assert "Kyoto" in contents(await memory.recall(question))[0]
    assert "Oslo" in await first(memory, "Where was my first trip?")
    assert "Okafor" in await first(memory, "What is my last name?")


async def test_what_is_over_is_history_and_not_the_present(memory, calendar):
    dentist, madrid, moved = await tell(
        memory,
        "My dentist appointment is tomorrow at 3pm",
        "I'm in Madrid this week",
        "We switched to pnpm today",
    )
    assert "over since" not in (await memory.recall("Any appointments tomorrow?")).text
    calendar.skip(120)

    assert contents(await memory.recall("Any appointments tomorrow?")) == []
    assert not (await memory.context.ask("When is my dentist appointment?")).known
    history = await memory.recall("When was my dentist appointment?")
    assert f'over since 2030-01-03] "{dentist.content}"' in history.text
    assert "over since" in (await memory.context.ask("When was I in Madrid?")).text
    assert await first(memory, "Madrid") == madrid.content
    assert f'user] "{moved.content}"' in (await memory.recall("Do we use pnpm?")).text


async def test_the_same_words_on_another_day_are_another_appointment(memory, calendar):
    texts = "My dentist appointment is tomorrow at 3pm", "The bins go out on Fridays"
    before = await tell(memory, *texts)
    calendar.skip(120)

    appointment, bins = await tell(memory, *texts)

    assert (appointment.id != before[0].id, bins.id) == (True, before[1].id)
    recalled = await memory.recall("Any appointments tomorrow?")
    assert [hit.memory.id for hit in recalled.hits] == [appointment.id]


async def test_a_bare_phrase_asks_about_the_present(memory):
    await memory.add("My accountant is Beatriz", pinned=True)
    await memory.add("My accountant is Carlos now")

    assert "Carlos" in await first(memory, "my accountant")
    assert "Beatriz" in await first(memory, "my former accountant")
