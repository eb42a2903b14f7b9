import numpy as np
import pytest

from helixmemory.index import postings, table
from helixmemory.index.arrays import highest
from helixmemory.inference.embedder import Embedding
from tests.index.shelf import Shelf


class Scattered:
    """Gives each number a random vector of an awkward width; a query lands near its number."""

    name = "scattered"

    def embed(self, texts, role="document"):
        return [self._embed(int(text.strip("abc"), 2), role == "query") for text in texts]

    def _embed(self, number, is_query):
        vector = np.random.default_rng(number).normal(0.3, size=200).astype(np.float32)
        vector[100:] *= 1 - is_query
        return Embedding(vector / np.linalg.norm(vector))


def test_the_scan_of_sign_bits_finds_what_the_exact_scan_does(monkeypatch):
    texts = [f"a{number:b}" for number in range(3000)]
    exact = Shelf(Scattered()).add(*texts)
    monkeypatch.setattr(table, "SCANNED_EXACTLY", 500)
    large = Shelf(Scattered()).add(*texts[:600]).add(*texts[600:2999]).add(texts[2999])
    for number in (0, 599, 600, 2999):
        query = f"c{number:b}"
        assert not large.survey(query).search.probe.is_scan_exact
        assert large.find(query)[0] == exact.find(query)[0] == texts[number]
    large.delete(*texts[:1500])
    assert large.find(f"c{2999:b}")[0] == texts[2999]


def test_the_scan_of_sign_bits_keeps_small_differences_in_the_words(monkeypatch):
    class Alike:
        name = "alike"

        def embed(self, texts, role="document"):
            return [Embedding(np.full(16, 0.25, np.float32)) for _ in texts]

    best = [f"tea {number}" for number in range(5)]
    near = [f"tea {number} leaf" for number in range(400)]
    others = [f"other {number} {'leaf ' * 20}" for number in range(600)]
    monkeypatch.setattr(table, "SCANNED_EXACTLY", 500)
    shelf = Shelf(Alike()).add(*near[:200], *best, *near[200:], *others)
    assert sorted(shelf.find("tea")[:5]) == best


def test_postings_sorted_in_halves_are_all_found(monkeypatch):
    monkeypatch.setattr(postings, "_SORTED_WHOLE", 10)
    shelf = Shelf(None).add(*(f"tea {number}" for number in range(50))).add("more tea")
    assert len(shelf.find("tea", limit=100)) == 51


@pytest.mark.parametrize("share_above_zero", [1, 0.01, 0.0001])
def test_the_highest_of_many_values_are_exact(share_above_zero):
    values = np.random.default_rng(0).random(100_000) - (1 - share_above_zero)
    expected = [place for place in np.argsort(-values)[:100] if values[place] > 0]
    assert sorted(highest(values, 100)) == sorted(expected)
