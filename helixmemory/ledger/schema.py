"""The tables, in types that SQLite and PostgreSQL share. Times are microseconds since 1970."""

from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    text,
)

from helixmemory.ledger.databases.columns import AnyText, Serial

metadata = MetaData()


def _memory_row(*, primary_key: bool = True) -> Column[int]:
    reference = ForeignKey("memories.row", ondelete="CASCADE")
    return Column("row", Serial, reference, primary_key=primary_key, nullable=False)


def _required(name: str, type: Any) -> Column[Any]:
    return Column(name, type, nullable=False)


def _partial_index(name: str, *columns: str, where: str, unique: bool = False) -> Index:
    clause = text(where)
    return Index(name, *columns, unique=unique, sqlite_where=clause, postgresql_where=clause)


catalog = Table(
    "catalog",
    metadata,
    Column("name", AnyText, primary_key=True),
    _required("value", JSON),
)

users = Table(
    "users",
    metadata,
    Column("id", AnyText, primary_key=True),
    _required("epoch", Integer),
    _required("change", BigInteger),
    _required("erased", Boolean),
    Column("time_zone", AnyText),
    _required("names", JSON),
    _required("active_days", Integer),
    _required("last_active", Integer),  # the day's ordinal, in the user's time zone
    _required("feedback", JSON),  # by source: how often it was helpful, and how often not
    _required("consolidated", BigInteger),  # the change up to which that is done
)

memories = Table(
    "memories",
    metadata,
    Column("row", Serial, primary_key=True),
    _required("user_id", AnyText),
    _required("id", AnyText),
    _required("version", Integer),
    _required("change", BigInteger),
    _required("kind", AnyText),
    Column("agent_id", AnyText),
    Column("project", AnyText),
    _required("private", Boolean),
    Column("key", AnyText),
    Column("key_scope", LargeBinary),  # a digest of the key with its user, project and visibility
    Column("fingerprint", LargeBinary),  # equal for a write that repeats this one
    Column("session_id", AnyText),
    Column("speaker", AnyText),
    _required("source", AnyText),
    Column("form", AnyText),
    _required("importance", Double),
    _required("pinned", Boolean),
    _required("lasting", Boolean),
    Column("resolved", Boolean),
    _required("weight", Double),  # this and `decay` follow from the fields above
    _required("decay", Double),
    _required("clock", Integer),  # the user's active days when it was last reinforced
    _required("reinforcements", Integer),
    _required("helpful", Integer),
    _required("unhelpful", Integer),
    _required("merit", Double),  # from its feedback, and at most that of what it derives from
    _required("lineage", Integer),  # a bit for its source, and for those of what it derives from
    Column("confirmed_at", BigInteger),  # when it was last said to be true
    Column("occurred_at", BigInteger),
    Column("expires_at", BigInteger),
    _required("created_at", BigInteger),
    _required("updated_at", BigInteger),
    Column("superseded_at", BigInteger),
    Column("retired_at", BigInteger),
    Column("superseded_by", AnyText),
    Column("outranked_by", AnyText),
    Column("title", AnyText),
    Column("emotion", JSON(none_as_null=True)),
    _required("derived_from", JSON),
    _required("tags", JSON),
    _required("paths", JSON),
    _required("shared_with", JSON),
    _required("metadata", JSON),
    _required("content", AnyText),  # last, so that loading an index never reads through it
    Index("memories_by_id", "id", "user_id", unique=True),
    Index("memories_by_user", "user_id", "row"),
    Index("memories_by_change", "user_id", "change", "row"),
    _partial_index("memories_by_key", "key", "user_id", where="key IS NOT NULL"),
    _partial_index(
        "one_holder_per_key",
        "key_scope",
        where="key_scope IS NOT NULL AND superseded_at IS NULL",
        unique=True,
    ),
    _partial_index("memories_by_fingerprint", "fingerprint", where="fingerprint IS NOT NULL"),
    _partial_index("memories_by_form", "user_id", "form", "row", where="form IS NOT NULL"),
    _partial_index("memories_that_last", "user_id", "row", where="decay = 0"),
    _partial_index("memories_to_resolve", "user_id", "row", where="resolved IS NOT NULL"),
    _partial_index(
        "memories_by_session", "user_id", "session_id", "row", where="session_id IS NOT NULL"
    ),
    sqlite_autoincrement=True,
)

past_versions = Table(
    "past_versions",
    metadata,
    _memory_row(),
    Column("version", Integer, primary_key=True),
    _required("replaced_at", BigInteger),
    _required("memory", JSON),
)

encodings = Table(
    "encodings",
    metadata,
    _memory_row(),
    _required("analyzer", AnyText),
    _required("model", AnyText),  # empty while no model could be had
    _required("features", LargeBinary),
    Column("vectors", LargeBinary),
    Index("encodings_by_maker", "analyzer", "model"),
)

token_codes = Table(
    "token_codes",
    metadata,
    _memory_row(),
    _required("codes", LargeBinary),
)

findings = Table(
    "findings",
    metadata,
    Column("number", Serial, primary_key=True),
    _memory_row(primary_key=False),
    _required("engine", AnyText),
    Column("fact", AnyText),
    Column("contradicts", AnyText),
    Index("findings_by_memory", "row"),
    sqlite_autoincrement=True,
)

events = Table(
    "events",
    metadata,
    Column("number", Serial, primary_key=True),
    _memory_row(primary_key=False),
    _required("user_id", AnyText),
    _required("action", AnyText),
    _required("reason", AnyText),
    Column("other_id", AnyText),
    _required("at", BigInteger),
    Column("undone_at", BigInteger),
    _required("before", JSON),  # what undoing it needs
    Index("events_by_memory", "row"),
    Index("events_by_user", "user_id", "number"),
    Index("events_by_other", "user_id", "other_id"),
    sqlite_autoincrement=True,
)

# Statements that await the judge.
unjudged = Table(
    "unjudged",
    metadata,
    _memory_row(),
    Column("task", AnyText, primary_key=True),
)

# `memories.derived_from`, the other way round.
citations = Table(
    "citations",
    metadata,
    _memory_row(),
    Column("derived", Serial, ForeignKey("memories.row", ondelete="CASCADE"), primary_key=True),
    Index("citations_by_derived", "derived"),
)

mentions = Table(
    "mentions",
    metadata,
    _memory_row(),
    Column("entity", AnyText, primary_key=True),
    _required("user_id", AnyText),
    Index("mentions_by_entity", "user_id", "entity", "row"),
)

# Apart from `memories`, so that a search never rewrites a long text.
uses = Table(
    "uses",
    metadata,
    _memory_row(),
    _required("last_used_at", BigInteger),
)

# What each conversation has been shown.
given = Table(
    "given",
    metadata,
    Column("conversation", LargeBinary, primary_key=True),  # a digest, with its user
    _memory_row(),
    Column("passage", Integer, primary_key=True),  # where it starts; 0 for a whole memory
    _required("version", Integer),
    _required("in_full", Boolean),
    _required("given_at", BigInteger),
    Index("given_by_memory", "row"),
    Index("given_by_age", "given_at"),
)

# Small things that features keep. One goes with its user and, if it names one, with its memory.
user_state = Table(
    "user_state",
    metadata,
    Column("user_id", AnyText, primary_key=True),
    Column("area", AnyText, primary_key=True),
    Column("key", AnyText, primary_key=True),
    Column("row", Serial, ForeignKey("memories.row", ondelete="CASCADE")),
    _required("value", JSON),
    _partial_index("user_state_by_memory", "row", where='"row" IS NOT NULL'),
)

tokens = Table(
    "tokens",
    metadata,
    Column("id", AnyText, primary_key=True),
    _required("digest", LargeBinary),
    _required("rights", JSON),
    _required("created_at", BigInteger),
    Column("revoked_at", BigInteger),
    Index("tokens_by_digest", "digest", unique=True),
)

# A caller's id may itself say something, so the journal keeps only its digest.
deletions = Table(
    "deletions",
    metadata,
    Column("id_digest", LargeBinary, primary_key=True),
    Column("user_id", AnyText, primary_key=True),
    Column("row", BigInteger, primary_key=True),
    _required("version", Integer),
    _required("change", BigInteger),
    Index("deletions_by_change", "user_id", "change"),
)

outbox = Table(
    "outbox",
    metadata,
    Column("number", Serial, primary_key=True),
    _required("user_id", AnyText),
    _required("memory_id", AnyText),  # empty for the erasure of the user
    _required("engine", AnyText),
    _required("operation", AnyText),
    _required("version", Integer),  # for an erasure, the epoch to erase
    _required("state", AnyText),
    _required("revision", Integer),  # counts changes to what is wanted
    _required("queued_at", BigInteger),
    _required("due_at", BigInteger),
    _required("attempts", Integer),
    _required("rejections", Integer),
    _required("alone", Boolean),  # was in a batch that the engine refused
    _required("unsure_puts", Integer),  # sent and never confirmed, so they may still land
    _required("repeats", Integer),
    Column("lease", AnyText),
    Column("leased_until", BigInteger),
    Column("verdict", AnyText),
    Column("note", AnyText),
    Index("outbox_by_memory", "user_id", "memory_id", "engine", unique=True),
    Index("outbox_by_turn", "engine", "state", "due_at"),
    sqlite_autoincrement=True,
)

engine_state = Table(
    "engine_state",
    metadata,
    Column("engine", AnyText, primary_key=True),
    Column("user_id", AnyText, primary_key=True),
    Column("key", AnyText, primary_key=True),
    _required("value", JSON),
)

spaces = Table(
    "spaces",
    metadata,
    Column("name", AnyText, primary_key=True),
    _required("change", BigInteger),
)

# A row stays when its memory is withdrawn or deleted, so that indexes of the space learn of it.
shares = Table(
    "shares",
    metadata,
    Column("space", AnyText, primary_key=True),
    Column("row", BigInteger, primary_key=True),
    _required("change", BigInteger),
    _required("is_shared", Boolean),
    Index("shares_by_change", "space", "change"),
)

jobs = Table(
    "jobs",
    metadata,
    Column("name", AnyText, primary_key=True),
    _required("holder", AnyText),
    _required("leased_until", BigInteger),
)
