"""The map: a bounded part of a reader's memories, and what ties them together.

Names are read from the texts and not from `mentions`, so links need no consolidation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Literal

from helixmemory.context.keeping import calendar, cards
from helixmemory.language.entities import entities
from helixmemory.language.naming import Names, spelling
from helixmemory.language.terms import terms, without_clitic, words
from helixmemory.ledger.reading import dashboard
from helixmemory.ledger.reading.dashboard import Glimpse
from helixmemory.types.keepsakes import KeptDate, ListRequest, Person
from helixmemory.types.memory import Frozen
from helixmemory.types.scope import Scope

if TYPE_CHECKING:
    from helixmemory.runtime.runtime import Runtime

MOST_STARS, MOST_PEOPLE, MOST_TOPICS, MOST_DATES = 600, 24, 16, 24
_SMALLEST_HUB = 4
_MOST_NAMES = 12  # of one memory, and as many tags
_ROLES = ("user", "assistant", "system", "tool")  # speakers who are nobody in particular
_CAPTION = 160  # characters

Group = list[int]  # places in `Atlas.stars`


class Star(Frozen):
    id: str
    text: str
    strength: float


class Hub(Frozen):
    kind: Literal["person", "tag", "name"]
    label: str
    stars: Group


class Atlas(Frozen):
    """`links` join the stars that share a name or a tag which is too small for a hub."""

    total: int
    stars: list[Star]
    hubs: list[Hub]
    links: list[tuple[int, int]]
    dates: list[KeptDate]


def atlas(store: "Runtime", scope: Scope) -> Atlas:
    head = store.ledger.users.head(scope.user_id)
    shown, total = dashboard.sample(store.ledger.database, scope, head, MOST_STARS)
    cast = _cast(shown, cards.listed(store, scope))
    topics = _largest_first([*_tags(shown), *_names(shown, cast)])
    large = [topic for topic in topics[:MOST_TOPICS] if len(topic.stars) >= _SMALLEST_HUB]
    return Atlas(
        total=total,
        stars=[_star(each) for each in shown],
        hubs=[*_people(shown, cast)[:MOST_PEOPLE], *(_as_written(hub, shown) for hub in large)],
        links=sorted({pair for topic in topics[len(large) :] for pair in pairwise(topic.stars)}),
        dates=calendar.listed(store, scope, ListRequest())[:MOST_DATES],
    )


def _star(glimpse: Glimpse) -> Star:
    text = glimpse.beginning
    caption = text if len(text) <= _CAPTION else f"{text[:_CAPTION]}…"
    return Star(id=glimpse.id, text=caption, strength=min(glimpse.strength, 1))


def _cast(shown: Sequence[Glimpse], people: Sequence[Person]) -> dict[str, str]:
    """Those who have a card or who speak, by each spelling of what they are called."""
    speakers = Counter(e.speaker for e in shown if e.speaker and e.speaker.lower() not in _ROLES)
    cast = {spelling(name): name for name, _ in speakers.most_common(MOST_PEOPLE)}
    return cast | {spelling(name): p.name for p in people for name in (*p.aliases, p.name)}


def _people(shown: Sequence[Glimpse], cast: dict[str, str]) -> list[Hub]:
    names = Names(cast)
    spelt = ([*names.found_in(each.beginning), spelling(each.speaker or "")] for each in shown)
    named = _grouped({cast[name] for name in some if name in cast} for some in spelt)
    labels = dict.fromkeys(cast.values())
    return _largest_first(Hub(kind="person", label=n, stars=named.get(n, [])) for n in labels)


def _tags(shown: Sequence[Glimpse]) -> Iterator[Hub]:
    for tag, group in _grouped(each.tags[:_MOST_NAMES] for each in shown).items():
        yield Hub(kind="tag", label=tag, stars=group)


def _names(shown: Sequence[Glimpse], cast: dict[str, str]) -> Iterator[Hub]:
    found = [entities(each.beginning) for each in shown]
    likely = _likely(shown, found) - {term.text for name in cast for term in terms(name)}
    groups = _grouped([name for name in names if name in likely][:_MOST_NAMES] for names in found)
    for name, group in groups.items():
        yield Hub(kind="name", label=name, stars=group)


def _likely(shown: Sequence[Glimpse], found: Sequence[dict[str, bool]]) -> set[str]:
    """Of the memories that have such a word, over a third have it surely as a name."""
    sure = Counter(name for names in found for name, is_sure in names.items() if is_sure)
    seen = Counter(text for each in shown for text in {t.text for t in terms(each.beginning)})
    return {name for name, count in sure.items() if 3 * count > seen[name]}


def _as_written(hub: Hub, shown: Sequence[Glimpse]) -> Hub:
    """A name is found as its stem, in lower case."""
    if hub.kind != "name":
        return hub
    texts = (shown[star].beginning for star in hub.stars[:_SMALLEST_HUB])
    written = (without_clitic(word) for text in texts for word in words(text))
    same = [word for word in written if [term.text for term in terms(word)] == [hub.label]]
    return hub.model_copy(update={"label": min(same, key=str.islower, default=hub.label)})


def _grouped(labels_of_each: Iterable[Iterable[str]]) -> dict[str, Group]:
    groups: dict[str, Group] = defaultdict(list)
    for place, labels in enumerate(labels_of_each):
        for label in labels:
            groups[label].append(place)
    return groups


def _largest_first(hubs: Iterable[Hub]) -> list[Hub]:
    return sorted(hubs, key=lambda hub: -len(hub.stars))
