from datetime import datetime

import pytest

from benchmarks.small_sets import read_small_sets
from helixmemory.fusion.scoring import signals as second_stage
from helixmemory.index import signals as first_stage
from helixmemory.index import weights
from tests.index.shelf import FILLER, Shelf, day, memory, model, turn


@pytest.fixture(params=[False, True], ids=["keywords", "model"])
def shelf(request):
    return Shelf(model() if request.param else None).add(*FILLER)


def test_the_weights_were_fitted_for_these_signals():
    ranking = weights.current.ranking
    assert list(ranking["keywords"]) == list(ranking["vectors"]) == list(first_stage.SIGNALS)
    assert list(ranking["tokens"]) == [*first_stage.SIGNALS, *second_stage.SIGNALS]


def test_meaning_counts_among_three_memories():
    rambling = "I have a lot to do this week, what with the garden, the car, the bins and the post"
    shelf = Shelf(model()).add("Afraid of heights", rambling, "Likes jazz")
    assert shelf.find("do I have any phobias?")[0] == "Afraid of heights"


def test_an_answer_is_found_by_its_question(shelf):
    shelf.add(turn("Ana", "Which vaccine did you get?"), turn("Bo", "Yellow fever"))
    shelf.add(turn("Bo", "Green curry", "other"))
    assert "Yellow fever" in shelf.find("Bo's vaccine")[:2]
    assert shelf.signals("Bo's vaccine", "Yellow fever")["question_keyword"] > 0


def test_a_deleted_question_no_longer_speaks_for_its_answer():
    shelf = Shelf(None).add(turn("Ana", "Which vaccine?"), turn("Bo", "Yellow fever"))
    shelf.delete("Which vaccine?")
    assert shelf.find("vaccine") == []


def test_the_named_speaker_comes_first(shelf):
    shelf.add(*(turn(name, "I keep a parrot", name, id=name) for name in ("Ana", "Bo", "小满")))
    for name in ("Ana", "Bo", "小满"):
        assert shelf.find(f"{name} parrot")[0] == name
    assert shelf.find("my parrot", names=["Ana Silva"])[0] == "Ana"


def test_a_date_finds_what_happened_then(shelf):
    days = ("2024-05-09", "2025-03-02", "2025-05-09", "2026-06-12")
    shelf.add(*(memory("Went swimming", each, occurred_at=day(each)) for each in days))
    assert shelf.find("swimming in May 2025")[0] == "2025-05-09"
    assert shelf.find("swimming last Friday")[0] == "2026-06-12"
    assert set(shelf.find("swimming in May")[:2]) == {"2024-05-09", "2025-05-09"}
    assert shelf.find("三天前")[0] == "2026-06-12"


def test_a_date_in_a_memory_is_read_from_its_own_day(shelf):
    shelf.add(memory("Sold my bike yesterday", occurred_at=day("2022-08-10")))
    shelf.add(memory("Sold my desk yesterday", occurred_at=day("2022-10-10")))
    assert shelf.find("what did I sell on 9 August 2022")[0] == "Sold my bike yesterday"
    assert shelf.signals("9 August 2022", "Sold my bike yesterday")["names_date"] > 0


def test_a_day_is_the_users_own():
    times = {"second": "2026-03-02T00:30+09:00", "first": "2026-03-01T23:30+09:00"}
    notes = [
        memory("Ramen", id, occurred_at=datetime.fromisoformat(at)) for id, at in times.items()
    ]
    shelf = Shelf(None, "Asia/Tokyo").add(*notes)
    assert shelf.find("2 March")[0] == "second"
    assert shelf.find("1 March")[0] == "first"


@pytest.mark.parametrize("year", ["0001-01-02", "9999-12-30"])
def test_the_ends_of_the_calendar_are_no_error(year):
    shelf = Shelf(None).add(memory("Tea next week", occurred_at=day(year)))
    assert shelf.find("tea in May") == ["Tea next week"]


def test_a_shared_name_reaches_a_memory_with_none_of_the_words(shelf):
    shelf.add(
        "My sister married Tomas", "Tomas welds hulls in Gdynia", "Piotr welds pipes in Poznan"
    )
    assert shelf.find("my sister")[:2] == ["My sister married Tomas", "Tomas welds hulls in Gdynia"]


def test_a_word_that_only_opens_sentences_links_nothing():
    assert Shelf(None).add("Likes jazz", "Likes dogs").find("jazz") == ["Likes jazz"]


@pytest.mark.parametrize("others", [12, 40])
def test_a_name_that_is_everywhere_links_nothing(others):
    shelf = Shelf(None).add("A kite for Tomas", *(f"Note {n} on Tomas" for n in range(others)))
    assert shelf.find("kite") == ["A kite for Tomas"]


def test_the_users_own_name_links_nothing():
    shelf = Shelf(None).add("A kite for Ana", "Shoes for Ana")
    assert shelf.find("kite") == ["A kite for Ana", "Shoes for Ana"]
    assert shelf.find("kite", names=["Ana Silva"]) == ["A kite for Ana"]


@pytest.mark.parametrize(
    ("path", "first"),
    [
        ("src/api/v2/users.py", "src/api/v2/**"),
        ("./src/api/main.py", "src/api/"),
        ("/home/ana/repo/src/api/main.py", "src/api/"),
        ("C:\\repo\\web\\app.ts", "web"),
        ("src/apiary/bees.py", "none"),
    ],
)
def test_a_path_lifts_the_memories_that_hold_it(shelf, path, first):
    paths = ("src/api/v2/**", "src/api/", "web")
    shelf.add(*(memory("Run the linter", each, paths=[each]) for each in paths))
    lifted = [id for id, found in shelf.scored("linter", path=path).items() if "path" in found[1]]
    assert (lifted or ["none"])[0] == first


def test_a_long_document_is_found_by_the_meaning_of_one_passage():
    (documents,) = (each for each in read_small_sets() if each.name == "documents")
    text = "\n\n".join(item.content for item in documents.items)
    shelf = Shelf(model()).add(memory(text, "long"), "Tyres need air")
    (id, (_, _, (start, end))), (_, (_, _, no_span)) = shelf.scored("stargazing scientist").items()
    assert (id, no_span) == ("long", None)
    assert "astronomer" in text[start:end]
