"""One step through the entity graph, whose edges are the postings of names."""

from collections.abc import Collection, Iterator

from helixmemory.index.arrays import Floats, Ints
from helixmemory.index.keys import SURELY_A_NAME
from helixmemory.index.keywords import most_holders
from helixmemory.index.view import View

_HUB = 24  # a name in more slots than this connects everything, and so says nothing


def linked(
    view: View, origins: Ints, strengths: Floats, known: Collection[int]
) -> dict[int, float]:
    """The slots of other memories that share a name with an origin, the `known` names aside.

    A link is as strong as its origin, and weaker the more slots have the name.
    """
    sources: dict[int, list[tuple[int, float]]] = {}
    names = view.columns.passage["entities"][origins].tolist()
    heads = view.columns.head.take(origins).tolist()
    for head, strength, keys in zip(heads, strengths.tolist(), names, strict=True):
        for key in keys:
            if key and key not in known:
                sources.setdefault(key, []).append((head, strength))
    links: dict[int, float] = {}
    for key, bearers in _bearers(view, list(sources)):
        share = (len(bearers) - 1) ** -0.5
        for slot, head in zip(
            bearers.tolist(), view.columns.head.take(bearers).tolist(), strict=True
        ):
            if others := [strength for origin, strength in sources[key] if origin != head]:
                links[slot] = max(links.get(slot, 0), max(others) * share)
    return links


def _bearers(view: View, keys: list[int]) -> Iterator[tuple[int, Ints]]:
    """The slots with each name that is shared, is no hub, and is surely a name somewhere."""
    found = view.find(keys)
    end, most = 0, min(_HUB, most_holders(view.totals.slots))
    for key, degree in zip(keys, found.totals(len(keys)).tolist(), strict=True):
        start, end = end, end + degree
        if 1 < degree <= most and SURELY_A_NAME in found.counts[start:end].tolist():
            yield key, found.slots[start:end]
