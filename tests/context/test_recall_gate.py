"""What surfaces, with the real model. The benchmark has the figures."""

from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.recall.labelled import filler
from benchmarks.stores import new_memories
from helixmemory import NewMemory, SyncHelixMemory
from helixmemory.fusion.scoring import standing
from tests.support import contents

ALLERGY = "I have a severe nut allergy"
TENANCY = "The tenancy ends on 30 June"
GUITAR = "My guitar teacher is called Ruben"
KNEE = "I tore a ligament in my knee"
SIZES = ("few", "many")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with SyncHelixMemory(tmp_path_factory.mktemp("gate")) as store:
        store.add_many(new_memories(filler("en", 150)), user_id="many")
        for user in SIZES:
            for text in (ALLERGY, TENANCY, GUITAR, KNEE):
                store.add(text, user_id=user)
        yield store


@pytest.mark.parametrize("user", SIZES)
@pytest.mark.parametrize(
    ("message", "needed"),
    [
        ("When does my tenancy finish?", [TENANCY]),
        ("I need to cancel this week's guitar lesson", [GUITAR]),
        ("Find me a recipe for dessert", [ALLERGY]),
        ("Plan a long hike for Sunday", [KNEE]),
        ("What should the tyre pressure be?", []),
        ("I feel rather gloomy today", []),
        ("Add an index to the user table", []),
    ],
)
def test_what_is_needed_surfaces_and_nothing_else(store, user, message, needed):
    assert contents(store.recall(message, user_id=user)) == needed


def test_a_users_main_subject_surfaces_though_nothing_stands_out(store):
    texts = [f"Bed {number} of the garden needs weeding" for number in range(30)]
    store.add_many([NewMemory(content=text, merge=False) for text in texts], user_id="gardener")

    assert store.recall("Tell me about the garden", user_id="gardener").hits
    assert not store.recall("Tell me about the Moon", user_id="gardener").hits


def test_small_talk_does_not_surface_for_its_words(store):
    turns = ["Wow, that's really helpful, thank you!", "How was your weekend?", GUITAR]
    store.add_many([NewMemory(content=text, speaker="user") for text in turns], user_id="chatty")

    assert contents(store.recall("Maps are helpful on a weekend away", user_id="chatty")) == []
    assert contents(store.recall("My guitar lesson was helpful", user_id="chatty")) == [GUITAR]


def test_a_memory_stands_out_from_others_in_the_same_style(store):
    events = "fed the ducks,flew a kite,lost a glove,painted a mug,rode a pony,made a den"
    events += ",saw a clown,read a comic,grew cress,found a shell,had a filling at the dentist"
    texts = [f"Little Odile {event} and told her parents about it" for event in events.split(",")]
    store.add_many([NewMemory(content=text, merge=False) for text in texts], user_id="parent")

    assert contents(store.recall("Toothache again", user_id="parent")) == texts[-1:]


def test_a_question_about_another_day_brings_up_that_day(store):
    yesterday = datetime.now(UTC) - timedelta(days=1)
    store.add("Repainted the shed", occurred_at=yesterday, user_id="diarist")
    store.add("Bought stamps", user_id="diarist")

    assert contents(store.recall("What did I do yesterday?", user_id="diarist")) == [
        "Repainted the shed"
    ]
    assert not store.recall("Is it sunny today?", user_id="diarist").hits


def test_a_faded_memory_needs_a_strong_match(store, monkeypatch):
    loosely, plainly = "Which guitar strings last longest?", "Who is my guitar teacher?"
    assert contents(store.recall(loosely, user_id="few")) == [GUITAR]
    monkeypatch.setattr(standing, "strengths", lambda held, _: held["weight"] * 0.01)

    assert contents(store.recall(loosely, user_id="few")) == []
    assert contents(store.recall(plainly, user_id="few")) == [GUITAR]


def test_chinese_is_recalled_by_its_words_on_the_english_model(store):
    store.add("我下周要去成都出差", user_id="小满")
    store.add("我对芒果过敏", user_id="小满")

    assert contents(store.recall("成都出差要带什么？", user_id="小满")) == ["我下周要去成都出差"]
    assert contents(store.recall("轮胎气压多少合适？", user_id="小满")) == []


@pytest.mark.parametrize("user", SIZES)
def test_ask_quotes_the_answer_or_does_not_know(store, user):
    answer = store.context.ask("What is my guitar teacher's name?", user_id=user)
    unknown = store.context.ask("What is my blood type?", user_id=user)

    day = answer.hits[0].memory.created_at.date()
    assert (answer.known, answer.quote) == (True, GUITAR)
    assert answer.text == f'"{GUITAR}" (source: user, {day})'
    assert (unknown.known, unknown.text, unknown.hits) == (False, "I don't know.", [])
