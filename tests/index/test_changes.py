import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.bare_index import index_row
from helixmemory.fusion.scoring import Nominee, score
from helixmemory.index import encode
from helixmemory.ledger.records import Changes
from tests.index.shelf import FILLER, Shelf, memory, model, turn


def test_an_edit_replaces_the_old_words():
    shelf = (
        Shelf(None)
        .add(memory("Standup at nine", "s"))
        .add(memory("Standup at ten", "s", version=2))
    )
    assert shelf.find("nine") == []
    assert [known.version for known in shelf.survey("standup").best()] == [2]


def test_applying_a_change_twice_is_harmless():
    shelf = Shelf(None).add(*FILLER)
    before = shelf.relevance("old maps and soup")
    shelf.add(*FILLER).index.apply(Changes([], [999]))
    assert shelf.relevance("old maps and soup") == pytest.approx(before)


@pytest.mark.parametrize("seed", range(3))
def test_any_history_ends_like_a_fresh_load(seed):
    chance, shelf, live = random.Random(seed), Shelf(model()), {}
    for step in range(300):
        id = str(chance.randrange(30))
        if id in live and chance.random() < 0.3:
            shelf.delete(live.pop(id).id)
            continue
        text = f"{chance.choice(FILLER)} {id}" + chance.choice(
            [".", "?", ". " + f"And {id} more. " * 70]
        )
        session = chance.choice([None, "a", "b"])
        live[id] = memory(text, id, session_id=session, version=step)
        shelf.add(live[id])
    fresh = Shelf(model()).add(*sorted(live.values(), key=lambda each: shelf.rows[each.id]))
    for query in ("when is the boiler serviced", "maps and films"):
        found = shelf.relevance(query, limit=200)
        assert found == pytest.approx(fresh.relevance(query, limit=200), rel=0.02)
        assert set(found) == set(live)


def test_deleted_memories_do_not_pile_up():
    shelf = Shelf(None)
    sizes = []
    for round in range(12):
        texts = [f"note {round} {number}" for number in range(100)]
        shelf.add(*texts).delete(*texts)
        sizes.append(shelf.index.nbytes)
    assert sizes[-1] == sizes[0]


def test_a_survey_outlives_later_changes():
    shelf = Shelf(None).add(turn("Ana", "Any tea?"), memory("Green tea", "g"), "Stamps")
    survey = shelf.survey("tea")
    shelf.add(
        turn("Bo", "Yes"), memory("Coffee", "g", version=2), *(f"tea {n}" for n in range(200))
    )
    shelf.delete("Stamps", *(f"tea {n}" for n in range(200)))
    known = [survey.resolve(id) for id in ("Any tea?", "g", "Stamps")]
    assert [each.version for each in known] == [1, 1, 1]
    assert survey.resolve("Yes") is None
    scores = score(survey, [Nominee(each) for each in known], shelf.load_codes)
    assert min(scores.relevance[:2]) > scores.relevance[2]


def test_searches_run_while_another_thread_writes():
    shelf = Shelf(None).add(turn("Ana", "Any tea?"))

    def write():
        for number in range(300):
            shelf.add(turn("Bo", f"tea {number}"))
            if number % 3:
                shelf.delete(f"tea {number}")

    with ThreadPoolExecutor(1) as pool:
        writing = pool.submit(write)
        while not writing.done():
            assert shelf.survey("any tea").resolve("Any tea?")
        writing.result()
    assert len(shelf.find("tea", limit=500)) == 101


def test_a_memory_without_a_vector_competes_on_its_words():
    shelf = Shelf(None).add("Allergic to penicillin")
    shelf.embedder = model()
    assert shelf.add(*FILLER).find("penicillin")[0] == "Allergic to penicillin"
    assert shelf.find("string instrument")[0] == "Learning to play the cello"


def test_bytes_of_another_format_are_skipped_and_the_memory_is_still_known():
    shelf, note = Shelf(model()).add(*FILLER), memory("From the future")
    row = index_row(99, note, encode(note, None, None, shelf.zone))
    shelf.index.apply(Changes([row._replace(features=b"\xff12", vectors=b"123")], []))
    assert shelf.find("maps")[0] == "Collects old maps"
    assert shelf.survey("maps").resolve(note.id).row == 99


def test_vectors_of_another_format_do_not_spoil_the_others():
    shelf, note = Shelf(model()), memory("From the future")
    row = index_row(99, note, encode(note, None, None, shelf.zone))
    shelf.index.apply(Changes([row._replace(features=b"\xff12", vectors=bytes(1000))], []))
    assert shelf.add(*FILLER).find("string instrument")[0] == "Learning to play the cello"


@pytest.mark.parametrize(
    ("other", "are_twins"),
    [
        (memory("dose is  5 mg."), True),
        (memory("Dose is 50 mg"), False),
        (memory("Dose is 5 mg", "b", project="p"), False),
        (memory("Dose is 5 mg", "b", key="k"), False),
        (memory("Dose is 5 mg", "b", agent_id="a", private=True), False),
        (memory("Dose is 5 mg", "b", kind="episode"), False),
    ],
)
def test_twins_say_the_same_in_the_same_circumstances(other, are_twins):
    first, second = Shelf(None).add("Dose is 5 mg", other).survey("dose").best()
    assert (first.twin == second.twin) is are_twins
