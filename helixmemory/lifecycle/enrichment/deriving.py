"""Stores what a model made of some memories. Every method blocks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from helixmemory.ledger.changing import destroying, refusals, withdrawing
from helixmemory.ledger.ledger import Ledger
from helixmemory.ledger.llm_marks import Marks, Outline
from helixmemory.ledger.users import Head
from helixmemory.lifecycle.enrichment.exhibits import least_trusted, source_of
from helixmemory.types.inputs import Entry
from helixmemory.types.memory import Memory, Source
from helixmemory.types.scope import Scope
from helixmemory.writing.writer import Writer


@dataclass(frozen=True)
class Desk:
    """What the work for one user needs."""

    ledger: Ledger
    writer: Writer
    user_id: str
    head: Head
    dry_run: bool = False

    def marks(self, area: str) -> Marks:
        return Marks(self.ledger.database, self.user_id, area)

    def load(self, outlines: Sequence[Outline]) -> list[Memory]:
        """In order, less those that have changed since."""
        found = self.ledger.queries.by_id(self.user_id, [each.id for each in outlines])
        pairs = ((found.get(each.id), each.version) for each in outlines)
        return [memory for memory, version in pairs if memory and memory.version == version]

    def refusals(self) -> Callable[[str], int | None]:
        """Gives, for an id, when the user deleted that derived memory."""
        refused = self.ledger.user_state.all(self.user_id, refusals.AREA)
        return lambda id: refused.get(refusals.key(id))

    def destroy(self, outdated: Memory) -> None:
        with self.ledger.writes.change(self.user_id) as change:
            found = change.find(outdated.id)
            if found and found.memory.version == outdated.version:
                withdrawing.withdraw_caused_by(change, [found.row])
                destroying.destroy(change, [found.row])
        self.writer.on_commit()


def derived(content: str, sources: Sequence[Memory], **fields: Any) -> tuple[Scope, Entry]:
    """A memory for no more readers, with no more trust and no longer a life than any source."""
    project, private_to = readers_of(sources)
    writers = {each.agent_id for each in sources}
    agent_id = private_to or (writers.pop() if len(writers) == 1 else None)
    entry = Entry(
        content=content,
        source=least_trusted([Source.AGENT, *map(source_of, sources)]),
        private=private_to is not None,
        shared_with=sorted(set.intersection(*(set(each.shared_with) for each in sources))),
        expires_at=min(filter(None, (each.expires_at for each in sources)), default=None),
        occurred_at=max(each.valid_from for each in sources),
        derived_from=[each.id for each in sources],
        read_versions={each.id: each.version for each in sources},
        merge=False,
        **fields,
    )
    return Scope(sources[0].user_id, agent_id, project), entry


def readers_of(sources: Sequence[Memory]) -> tuple[str | None, str | None]:
    """The narrowest project and privacy among them."""
    project = next(filter(None, (each.project for each in sources)), None)
    return project, next(filter(None, (each.private_to for each in sources)), None)


def grouped(outlines: Iterable[Outline], by: Callable[[Outline], object]) -> list[list[Outline]]:
    groups: dict[object, list[Outline]] = {}
    for outline in outlines:
        groups.setdefault(by(outline), []).append(outline)
    return list(groups.values())


def batches(
    outlines: Iterable[Outline], *, count: int, characters: int, longest: int
) -> Iterator[list[Outline]]:
    batch: list[Outline] = []
    size = 0
    for outline in outlines:
        length = min(outline.length, longest)
        if batch and (len(batch) == count or size + length > characters):
            yield batch
            batch, size = [], 0
        batch.append(outline)
        size += length
    if batch:
        yield batch
