"""Which of two rivals comes first. The scores, the ledger and the reading of texts are given."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest

from helixmemory.backends.local import Criteria
from helixmemory.fusion.collect import Nomination
from helixmemory.fusion.dedupe import Group
from helixmemory.fusion.hits import confirm, confirm_all
from helixmemory.fusion.rerank import Ranked
from helixmemory.policy import claims
from helixmemory.testing import make_memory
from helixmemory.types.scope import Filters, Scope

START = datetime(2024, 1, 1, tzinfo=UTC)
NOW = START + timedelta(days=100)
QUERY = "the question"
SCORES = SimpleNamespace(strength=[0.25], explain=lambda _: {}, passage=lambda _: None)


class Search:
    """Candidates, best first. A memory's text is its id, and "text → text" names a pair."""

    def __init__(self):
        self.ranked, self.memories, self.read = [], {}, []
        self.anew, self.anew_if_close, self.asks_back, self.unrelated, self.kept = (
            set() for _ in range(5)
        )

    def add(self, id, relevance, day=0, *, space=None, **fields):
        row, when = len(self.ranked) + 1, START + timedelta(days=day)
        owner = {"user_id": "ben", "shared_with": [space]} if space else {"user_id": "ana"}
        fields = {"content": id, "created_at": when} | owner | fields
        self.memories[row] = make_memory(id=id, **fields)
        known = SimpleNamespace(id=id, row=row, version=1)
        self.ranked.append(
            Ranked(Group([Nomination(known, "local", 0)]), relevance, SCORES, 0, space)
        )

    def hits(self, limit=10, chosen=None, **filters):
        query = SimpleNamespace(text=QUERY)
        criteria = Criteria(query, Scope("ana"), Filters(NOW, **filters), limit)
        if chosen is None:
            return confirm(self.ranked, criteria, self).hits
        return confirm_all(self.ranked[:chosen], self.ranked, criteria, self)

    def order(self, *arguments, **options):
        hits = self.hits(*arguments, **options)
        return " ".join(hit.memory.id + "*" * bool(hit.space) for hit in hits)

    def by_row(self, rows):
        self.read += rows
        return {row: self.memories[row] for row in rows if row in self.memories}

    def as_known(self, scope, memory, at):
        assert scope == Scope("ana")
        return memory if at is None else memory.model_copy(update={"title": f"{at:%F}"})

    def keeps_its_place(self, row, newer):
        return f"{self.memories[row].id} → {newer.id}" in self.kept


@pytest.fixture
def search(monkeypatch):
    search = Search()

    def answers_anew(query, older, newer, *, is_close):
        pairs = search.anew | (search.anew_if_close if is_close else set())
        return query == QUERY and f"{older} → {newer}" in pairs

    def asks_for_earlier(query, older, newer):
        return query == QUERY and f"{older} → {newer}" in search.asks_back

    monkeypatch.setattr(claims, "answers_anew", answers_anew)
    monkeypatch.setattr(claims, "asks_for_earlier", asks_for_earlier)
    monkeypatch.setattr(
        claims, "share_only_a_person", lambda a, b: f"{a} → {b}" in search.unrelated
    )
    monkeypatch.setattr(claims, "LONGEST", 5)
    return search


def gains(hits):
    return [(hit.memory.id, hit.score, hit.signals.get("newer")) for hit in hits]


def test_a_rival_on_record_takes_the_older_ones_place_and_score(search):
    search.add("top", 1.0)
    search.add("old", 0.75, outranked_by="new")
    search.add("other", 0.5)
    search.add("new", 0.25)

    hits = search.hits()

    assert gains(hits) == [
        ("top", 1.0, None),
        ("new", 0.75, 0.5),
        ("old", 0.75, None),
        ("other", 0.5, None),
    ]
    assert hits[0].strength == 0.25
    assert (search.order(2), search.order(1)) == ("top new", "top")


def test_a_line_of_rivals_ends_with_the_newest_first(search):
    search.add("a", 1.0, outranked_by="b")
    search.add("b", 0.5, outranked_by="c")
    search.add("c", 0.25)

    assert gains(search.hits()) == [("c", 1.0, 0.75), ("b", 1.0, 0.5), ("a", 1.0, None)]


def test_a_rival_that_is_ahead_already_or_gone_moves_nothing(search):
    search.add("new", 1.0)
    search.add("old", 0.5, outranked_by="new")
    search.add("other", 0.5, outranked_by="gone")
    search.add("gone", 0.25)
    del search.memories[4]

    assert gains(search.hits()) == [("new", 1.0, None), ("old", 0.5, None), ("other", 0.5, None)]


@pytest.mark.parametrize(
    ("fields", "rule", "order"),
    [
        ({}, "asks_back", "old new"),
        ({}, "unrelated", "new old"),
        ({"lasting": True}, "unrelated", "old new"),
        ({"pinned": True}, "unrelated", "old new"),
        ({"pinned": True}, "anew", "new old"),
    ],
)
def test_the_older_stays_ahead_if_asked_for_or_kept(search, fields, rule, order):
    search.add("old", 1.0, outranked_by="new", **fields)
    search.add("new", 0.1)
    getattr(search, rule).add("old → new")

    assert search.order() == order


def test_another_users_memory_with_the_same_id_is_no_rival(search):
    search.add("theirs", 1.0, space="team", outranked_by="new")
    search.add("old", 0.75, outranked_by="new")
    search.add("new", 0.5, space="team")
    search.add("new", 0.25)

    assert search.order() == "theirs* new old new*"


def test_a_later_answer_passes_the_best_hit_whatever_the_limit(search):
    search.add("old", 1.0)
    search.add("new", 0.75, space="team")
    search.add("new", 0.5, day=1)
    search.anew.add("old → new")

    assert gains(search.hits()) == [("new", 1.0, 0.5), ("old", 1.0, None), ("new", 0.75, None)]
    assert sorted(search.read) == [1, 2, 3]
    assert (search.order(1), search.order(2)) == ("new", "new old")
    assert search.order(as_of=NOW) == search.order(include_past=True) == "old new* new"
    search.kept.add("old → new")
    assert search.order() == "old new* new"


@pytest.mark.parametrize(
    ("old", "new", "passes"),
    [
        ({}, {"relevance": 0.3}, True),
        ({}, {"relevance": 0.29}, False),
        ({"relevance": 0.5}, {"relevance": 0.15}, True),
        ({}, {"day": 0}, True),  # stored later
        ({}, {"day": -1}, False),
        ({"space": "team"}, {}, False),
        ({"kind": "episode"}, {}, False),
        ({}, {"key": "named"}, False),
        ({"content": "longer"}, {}, False),
        ({}, {"content": "fives"}, True),
        ({}, {"kind": "assumption"}, False),
        ({"kind": "assumption"}, {"kind": "assumption"}, True),
        ({"importance": 0.5}, {"importance": 0.25}, True),
        ({"importance": 0.5}, {"importance": 0.24}, False),
        ({}, {"source": "web"}, False),
        ({"lasting": True}, {}, False),
    ],
)
def test_what_may_pass_as_a_later_answer(search, old, new, passes):
    search.add("old", **{"relevance": 1.0} | old)
    search.add("new", **{"relevance": 0.5, "day": 1} | new)
    search.anew |= {"old → new", "longer → new", "old → fives"}
    search.unrelated.add("old → new")

    assert search.order(1).startswith("new") is passes


@pytest.mark.parametrize(("relevance", "first"), [(0.4, "new"), (0.39, "old")])
def test_weaker_evidence_needs_a_close_match(search, relevance, first):
    search.add("old", 0.5)
    search.add("new", relevance, day=1)
    search.anew_if_close.add("old → new")

    assert search.order(1) == first


def test_the_newest_of_the_best_three_is_the_later_answer(search):
    for id, day in [("old", 0), ("late", 2), ("new", 1), ("last", 3)]:
        search.add(id, 1.0, day)
        search.anew.add(f"old → {id}")

    assert gains(search.hits(1)) == [("late", 1.0, None)]
    search.anew.remove("old → late")
    assert search.order() == "new old late last"


def test_a_later_answer_yields_to_its_own_rival_and_never_passes_it(search):
    search.add("a", 1.0)
    search.add("b", 0.5, day=1, outranked_by="c")
    search.add("c", 0.25, day=2)
    search.anew.add("a → b")

    assert (search.order(1), search.order(chosen=2)) == ("c", "c b a")
    search.asks_back.add("b → c")
    assert search.order() == "b a c"


def test_one_that_the_best_hit_outranks_on_record_does_not_pass_it(search):
    search.add("best", 1.0)
    search.add("late", 0.5, day=1, outranked_by="best")
    search.anew.add("best → late")

    assert search.order() == "best late"


def test_with_no_cut_a_rival_comes_along_and_pushes_nothing_out(search):
    search.add("top", 1.0)
    search.add("old", 0.75, outranked_by="new")
    search.add("last", 0.5, outranked_by="top")
    search.add("other", 0.4)
    search.add("new", 0.3, space="team")
    search.add("new", 0.25)

    assert search.order(chosen=3) == "top new old last"
    assert (search.order(chosen=1), search.order(chosen=0)) == ("top", "")
    search.asks_back.add("old → new")
    assert gains(search.hits(chosen=3))[-1] == ("new", 0.5, None)


def test_with_no_cut_only_a_chosen_memory_is_a_later_answer(search):
    search.add("old", 1.0)
    search.add("new", 0.5, day=1)
    search.anew.add("old → new")

    assert (search.order(chosen=1), search.order(chosen=2)) == ("old", "new old")


def test_ones_own_memories_are_shown_as_they_were_known(search):
    search.add("own", 1.0)
    search.add("theirs", 0.5, space="team")

    assert [hit.memory.title for hit in search.hits(known_at=NOW)] == ["2024-04-10", None]
