from dataclasses import replace

import pytest

from benchmarks.bare_index import as_memory
from benchmarks.small_sets import read_small_sets
from helixmemory.fusion.scoring import Nominee, codes, score
from tests.index.shelf import FILLER, Shelf, model

ALLERGY = "Allergic to penicillin"


class WithoutTokens:
    """As a remote model is."""

    name = "remote"

    def embed(self, texts, role="document"):
        embeddings = model().embed(texts, role)
        return [replace(each, token_vectors=None, token_ids=None) for each in embeddings]


@pytest.fixture(scope="module")
def many():
    return [
        as_memory(replace(item, id=f"{corpus.name} {item.id}"))
        for corpus in read_small_sets()
        if corpus.name in ("engineering", "chat", "notes")
        for item in corpus.items
    ]


@pytest.mark.parametrize("size", [2, 150])
@pytest.mark.parametrize("embedder", [model, WithoutTokens])
def test_relevance_compares_across_queries(many, size, embedder):
    shelf = Shelf(embedder()).add(ALLERGY, *many[:size])
    assert shelf.relevance("am I allergic to penicillin?")[ALLERGY] > 0.9
    assert max(shelf.relevance("orbital period of Neptune").values()) < 0.25


def test_a_strong_hit_does_not_lift_the_rest():
    best, second, *_ = Shelf(model()).add(ALLERGY, *FILLER).relevance("penicillin allergy").values()
    assert best > 0.9
    assert second < 0.2


def test_relevance_follows_the_sum_of_the_explanation(many):
    found = Shelf(model()).add(*many).scored("when did Jo get the puppy?").values()
    totals = [sum(signals.values()) for _, signals, _ in found]
    assert totals == pytest.approx(sorted(totals, reverse=True), abs=1e-4)
    assert all(0 <= relevance <= 1 for relevance, _, _ in found)


def rank_of(shelf, query, id, **ranks):
    survey = shelf.survey(query)
    others = [Nominee(known) for known in survey.best() if known.id != id]
    scores = score(survey, [Nominee(survey.resolve(id), **ranks), *others], shelf.load_codes)
    return sum(relevance > scores.relevance[0] for relevance in scores.relevance)


@pytest.mark.parametrize("with_model", [False, True])
def test_a_memory_rises_on_an_engines_evidence(many, with_model):
    shelf = Shelf(model() if with_model else None).add(ALLERGY, *many)
    query = "how are database releases deployed?"
    assert ALLERGY not in shelf.find(query)
    alone, nominated, with_fact = (
        rank_of(shelf, query, ALLERGY, **ranks)
        for ranks in ({}, {"engine_rank": 0}, {"engine_rank": 0, "fact_rank": 0})
    )
    assert with_fact <= nominated < min(alone, 10)


def test_an_engine_that_repeats_the_vector_adds_little():
    shelf = Shelf(model()).add(ALLERGY, *FILLER)
    survey = shelf.survey("penicillin")
    ranked = [Nominee(survey.resolve(id), 0) for id in (ALLERGY, FILLER[0])]
    scores = score(survey, ranked, shelf.load_codes)
    assert 0 < scores.explain(0)["engine"] < scores.explain(1)["engine"] / 5


def test_an_echo_does_not_lift_an_unrelated_memory(many):
    shelf = Shelf(model()).add(ALLERGY, *many)
    assert rank_of(shelf, "how are releases deployed?", ALLERGY, engine_rank=0, is_echo=True) > 10


def test_codes_are_loaded_once_and_only_for_their_own_vector():
    shelf = Shelf(model()).add(ALLERGY, *FILLER)
    survey, asked = shelf.survey("penicillin"), []

    def tokens(load):
        return score(survey, [Nominee(survey.resolve(ALLERGY))], load).explain(0)["tokens"]

    guessed = tokens(lambda rows: {})
    assert tokens(lambda rows: dict.fromkeys(rows, shelf.load_codes([2])[2])) == guessed
    assert tokens(shelf.load_codes) == tokens(asked.append) != guessed
    assert not asked


def test_a_small_index_that_is_searched_often_loads_all_of_its_codes(many, monkeypatch):
    monkeypatch.setattr(codes, "_LOADS_OF_A_BUSY_USER", 1)
    shelf = Shelf(model()).add(ALLERGY, *many)
    shelf.find("deploys")
    shelf.find("puppy")
    shelf.load_codes = None
    assert shelf.find("penicillin")[0] == ALLERGY


def test_a_long_message_is_judged_as_a_whole_and_not_token_by_token():
    shelf = Shelf(model()).add(ALLERGY, *FILLER)
    message = " ".join(item.content for item in read_small_sets()[1].items[:20])
    found = shelf.scored(f"{message}. Anyway, can I be given antibiotics, or would I react badly?")
    assert ALLERGY in list(found)[:3]
    assert "tokens" not in found[ALLERGY][1]


def test_a_cross_encoder_is_one_signal_among_the_others():
    shelf = Shelf(model()).add(ALLERGY, *FILLER)
    survey = shelf.survey("penicillin")
    nominees = [Nominee(known) for known in survey.best()]
    last = nominees[-1].known.row

    def first(logit):
        def reread(passages):
            return [logit * (passage.row == last) for passage in passages]

        scores = score(survey, nominees, shelf.load_codes, reread=reread)
        return nominees[scores.relevance.index(max(scores.relevance))].known

    assert (first(1).id, first(200).row) == (ALLERGY, last)
