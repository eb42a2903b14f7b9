"""Takes in rows from other programs, as new memories, a batch at a time. Every call blocks."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from typing import Any, NamedTuple

from helixmemory.errors import InvalidInputError, NotFoundError
from helixmemory.i18n import Message
from helixmemory.ledger.transfer.matching import Outcome
from helixmemory.policy import forms
from helixmemory.transfer.naming import short_digest, wording_digest
from helixmemory.transfer.reading.fields import edited_at
from helixmemory.transfer.reading.times import Times
from helixmemory.transfer.replaying import BATCH_CHARACTERS, BATCH_ITEMS
from helixmemory.types.checks import in_utc
from helixmemory.types.inputs import Entry, Revision
from helixmemory.types.memory import Memory, Source
from helixmemory.types.scope import Filters, Scope
from helixmemory.types.transfer import ImportRequest
from helixmemory.writing.writer import Writer

_REMEMBERED_TURNS = 10_000
_IDENTITY = ("content", "key", "session_id", "speaker", "occurred_at", "title", "private")


class Offer(NamedTuple):
    line: int
    scope: Scope
    id: str
    entry: Entry
    has_own_id: bool


@dataclass
class Intake:
    """For one file. A row's id follows from what it says, so a second run finds it here."""

    writer: Writer
    asked: ImportRequest
    times: Times
    refuse: Callable[[int, Message | str], None]
    counts: Counter[Outcome]
    assumed: dict[tuple[str, str], int]  # what a dry run would have added, with its text's hash
    _batch: dict[tuple[str, str], Offer] = field(default_factory=dict)
    _turns: OrderedDict[str, int] = field(default_factory=OrderedDict)
    _variants: dict[str, dict[int, int]] = field(default_factory=dict)
    _characters: int = 0

    def take(self, line: int, scope: Scope, fields: dict[str, Any]) -> None:
        entry = Entry(**fields, source=Source.IMPORT)
        # Turns are often numbered anew in each conversation.
        is_numbered_turn = entry.speaker is not None and (entry.id or "").isdigit()
        own_id = None if self.asked.new_ids or is_numbered_turn else entry.id
        id = own_id or self._id_of(scope, entry)
        if (scope.user_id, id) in self._batch:
            self.flush()
        offer = Offer(line, scope, id, entry.model_copy(update={"id": id}), own_id is not None)
        self._batch[scope.user_id, id] = offer
        self._characters += len(entry.content)
        if len(self._batch) >= BATCH_ITEMS or self._characters >= BATCH_CHARACTERS:
            self.flush()

    def flush(self) -> None:
        by_user: dict[str, list[Offer]] = defaultdict(list)
        for offer in self._batch.values():
            by_user[offer.scope.user_id].append(offer)
        self._batch, self._characters = {}, 0
        if fresh := [offer for user, own in by_user.items() for offer in self._sift(user, own)]:
            self._add(fresh)

    def _id_of(self, scope: Scope, entry: Entry) -> str:
        """A turn that is said again is another event. So is a row with other metadata."""
        said = wording_digest(getattr(entry, name) for name in _IDENTITY)
        digest = short_digest([scope.user_id, scope.agent_id, scope.project, said])
        if entry.speaker is None:
            return f"import-{digest}{self._variant(digest, entry)}"
        self._turns[digest] = count = self._turns.pop(digest, 0) + 1
        if len(self._turns) > _REMEMBERED_TURNS:
            self._turns.popitem(last=False)
        return f"import-{digest}-{count}"

    def _variant(self, digest: str, entry: Entry) -> str:
        """Counted within the file, as its other cells may be spelt anew when it is saved again."""
        if not entry.metadata:
            return ""
        seen = self._variants.setdefault(digest, {})
        place = seen.setdefault(hash(short_digest(entry.metadata)), len(seen))
        return f"-{place}" if place else ""

    def _sift(self, user_id: str, offers: Sequence[Offer]) -> list[Offer]:
        """Settles all but those that are to be added."""
        queries, ids = self.writer.ledger.queries, [offer.id for offer in offers]
        known = queries.by_id(user_id, ids)
        deleted = set() if self.asked.include_deleted else queries.deleted(user_id, ids)
        fresh = []
        for offer in offers:
            try:
                if offer.id in known:
                    self.counts[self._follow(offer, known[offer.id])] += 1
                elif offer.id in deleted:
                    self.counts["deleted"] += 1
                elif self._is_assumed(offer):
                    self.counts["unchanged"] += 1
                else:
                    self._check(offer)
                    fresh.append(offer)
            except InvalidInputError as error:
                self.refuse(offer.line, error.message)
        return fresh

    def _is_assumed(self, offer: Offer) -> bool:
        text = self.assumed.get((offer.scope.user_id, offer.id))
        if text not in (None, hash(offer.entry.content)):
            raise InvalidInputError(Message("error_row_id_taken", id=offer.id))
        return text is not None

    def _check(self, offer: Offer) -> None:
        """What would fail a whole batch, and what a dry run must foresee."""
        scope, entry = offer.scope, offer.entry
        if entry.private and scope.agent_id is None:
            raise InvalidInputError(Message("error_private_needs_agent"))
        if entry.private and entry.shared_with:
            raise InvalidInputError(Message("error_private_and_shared"))
        if entry.key is not None:
            self._check_key(scope, entry, entry.key)

    def _check_key(self, scope: Scope, entry: Entry, key: str) -> None:
        draft = Memory.model_construct(**entry.model_dump(include={"content", "key", "kind"}))
        forms.check_size(draft, self.writer.limits)
        if entry.occurred_at is None:
            holder = self.writer.ledger.queries.holder(scope, key, Filters(datetime.now(UTC)))
            place = scope.project, scope.agent_id if entry.private else None
            if holder and (holder.project, holder.private_to) == place:
                raise InvalidInputError(Message("error_undated_key", key=key))

    def _add(self, offers: Sequence[Offer]) -> None:
        try:
            if self.asked.dry_run:
                self.assumed |= {(o.scope.user_id, o.id): hash(o.entry.content) for o in offers}
            else:
                self.writer.add([(offer.scope, offer.entry) for offer in offers])
            self.counts["added"] += len(offers)
        except (InvalidInputError, NotFoundError) as error:
            if len(offers) == 1:
                self.refuse(offers[0].line, error.message)
                return
            self._add(offers[: len(offers) // 2])
            self._add(offers[len(offers) // 2 :])

    def _follow(self, offer: Offer, held: Memory) -> Outcome:
        """A row with other words replaces them only if it says that it was edited later."""
        entry = offer.entry
        if not offer.has_own_id or (held.content == entry.content and offer.scope.sees(held)):
            return "unchanged"
        versions = self.writer.ledger.queries.history(offer.scope, held.id)
        if any(version.content == entry.content for version in versions):
            return "unchanged"
        zone = self.writer.ledger.users.head(held.user_id).zone
        ours, theirs = (
            in_utc(edited_at(each.metadata or {}, self.times) or each.occurred_at, zone)
            for each in (held, entry)
        )
        is_same_memory = held.occurred_at == in_utc(entry.occurred_at, zone)
        if not (versions and is_same_memory and ours and theirs) or ours == theirs:
            raise InvalidInputError(Message("error_row_id_taken", id=held.id))
        if theirs < ours or (theirs < held.updated_at and _was_reworded_here(versions)):
            return "unchanged"
        metadata = held.metadata | (entry.metadata or {})
        revision = Revision(
            id=held.id, content=entry.content, metadata=metadata, expected_version=held.version
        )
        if not self.asked.dry_run:
            self.writer.update(offer.scope, revision)
        return "updated"


def _was_reworded_here(versions: Sequence[Memory]) -> bool:
    """An import that changes the words also changes the time of the edit, in the metadata."""
    return any(a.content != b.content and a.metadata == b.metadata for a, b in pairwise(versions))
