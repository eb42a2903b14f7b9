"""The first format."""

import uuid

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "catalog",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "deletions",
        sa.Column("id_digest", sa.LargeBinary(), nullable=False),
        sa.Column("user_id", TEXT, nullable=False),
        sa.Column("row", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id_digest", "user_id", "row"),
    )
    op.create_index("deletions_by_change", "deletions", ["user_id", "change"])
    op.create_table(
        "engine_state",
        sa.Column("engine", TEXT, nullable=False),
        sa.Column("user_id", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("engine", "user_id", "key"),
    )
    op.create_table(
        "jobs",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("holder", TEXT, nullable=False),
        sa.Column("leased_until", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "memories",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("user_id", TEXT, nullable=False),
        sa.Column("id", TEXT, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.Column("kind", TEXT, nullable=False),
        sa.Column("agent_id", TEXT, nullable=True),
        sa.Column("project", TEXT, nullable=True),
        sa.Column("private", sa.Boolean(), nullable=False),
        sa.Column("key", TEXT, nullable=True),
        sa.Column("key_scope", sa.LargeBinary(), nullable=True),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=True),
        sa.Column("session_id", TEXT, nullable=True),
        sa.Column("speaker", TEXT, nullable=True),
        sa.Column("source", TEXT, nullable=False),
        sa.Column("form", TEXT, nullable=True),
        sa.Column("importance", sa.Double(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("lasting", sa.Boolean(), nullable=False),
        sa.Column("resolved", sa.Boolean(), nullable=True),
        sa.Column("weight", sa.Double(), nullable=False),
        sa.Column("decay", sa.Double(), nullable=False),
        sa.Column("clock", sa.Integer(), nullable=False),
        sa.Column("reinforcements", sa.Integer(), nullable=False),
        sa.Column("helpful", sa.Integer(), nullable=False),
        sa.Column("unhelpful", sa.Integer(), nullable=False),
        sa.Column("merit", sa.Double(), nullable=False),
        sa.Column("lineage", sa.Integer(), nullable=False),
        sa.Column("confirmed_at", sa.BigInteger(), nullable=True),
        sa.Column("occurred_at", sa.BigInteger(), nullable=True),
        sa.Column("expires_at", sa.BigInteger(), nullable=True),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("updated_at", sa.BigInteger(), nullable=False),
        sa.Column("superseded_at", sa.BigInteger(), nullable=True),
        sa.Column("retired_at", sa.BigInteger(), nullable=True),
        sa.Column("superseded_by", TEXT, nullable=True),
        sa.Column("outranked_by", TEXT, nullable=True),
        sa.Column("title", TEXT, nullable=True),
        sa.Column("emotion", sa.JSON(), nullable=True),
        sa.Column("derived_from", sa.JSON(), nullable=False),
        sa.Column("tags", sa.JSON(), nullable=False),
        sa.Column("paths", sa.JSON(), nullable=False),
        sa.Column("shared_with", sa.JSON(), nullable=False),
        sa.Column("metadata", sa.JSON(), nullable=False),
        sa.Column("content", TEXT, nullable=False),
        sa.PrimaryKeyConstraint("row"),
        sqlite_autoincrement=True,
    )
    op.create_index("memories_by_change", "memories", ["user_id", "change", "row"])
    op.create_index(
        "memories_by_fingerprint",
        "memories",
        ["fingerprint"],
        sqlite_where=sa.text("fingerprint IS NOT NULL"),
        postgresql_where=sa.text("fingerprint IS NOT NULL"),
    )
    op.create_index(
        "memories_by_form",
        "memories",
        ["user_id", "form", "row"],
        sqlite_where=sa.text("form IS NOT NULL"),
        postgresql_where=sa.text("form IS NOT NULL"),
    )
    op.create_index("memories_by_id", "memories", ["id", "user_id"], unique=True)
    op.create_index(
        "memories_by_key",
        "memories",
        ["key", "user_id"],
        sqlite_where=sa.text("key IS NOT NULL"),
        postgresql_where=sa.text("key IS NOT NULL"),
    )
    op.create_index(
        "memories_by_session",
        "memories",
        ["user_id", "session_id", "row"],
        sqlite_where=sa.text("session_id IS NOT NULL"),
        postgresql_where=sa.text("session_id IS NOT NULL"),
    )
    op.create_index("memories_by_user", "memories", ["user_id", "row"])
    op.create_index(
        "memories_that_last",
        "memories",
        ["user_id", "row"],
        sqlite_where=sa.text("decay = 0"),
        postgresql_where=sa.text("decay = 0"),
    )
    op.create_index(
        "memories_to_resolve",
        "memories",
        ["user_id", "row"],
        sqlite_where=sa.text("resolved IS NOT NULL"),
        postgresql_where=sa.text("resolved IS NOT NULL"),
    )
    op.create_index(
        "one_holder_per_key",
        "memories",
        ["key_scope"],
        unique=True,
        sqlite_where=sa.text("key_scope IS NOT NULL AND superseded_at IS NULL"),
        postgresql_where=sa.text("key_scope IS NOT NULL AND superseded_at IS NULL"),
    )
    op.create_table(
        "outbox",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("user_id", TEXT, nullable=False),
        sa.Column("memory_id", TEXT, nullable=False),
        sa.Column("engine", TEXT, nullable=False),
        sa.Column("operation", TEXT, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("state", TEXT, nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("queued_at", sa.BigInteger(), nullable=False),
        sa.Column("due_at", sa.BigInteger(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("rejections", sa.Integer(), nullable=False),
        sa.Column("alone", sa.Boolean(), nullable=False),
        sa.Column("unsure_puts", sa.Integer(), nullable=False),
        sa.Column("repeats", sa.Integer(), nullable=False),
        sa.Column("lease", TEXT, nullable=True),
        sa.Column("leased_until", sa.BigInteger(), nullable=True),
        sa.Column("verdict", TEXT, nullable=True),
        sa.Column("note", TEXT, nullable=True),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_index("outbox_by_memory", "outbox", ["user_id", "memory_id", "engine"], unique=True)
    op.create_index("outbox_by_turn", "outbox", ["engine", "state", "due_at"])
    op.create_table(
        "shares",
        sa.Column("space", TEXT, nullable=False),
        sa.Column("row", sa.BigInteger(), nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("space", "row"),
    )
    op.create_index("shares_by_change", "shares", ["space", "change"])
    op.create_table(
        "spaces",
        sa.Column("name", TEXT, nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name"),
    )
    op.create_table(
        "tokens",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("digest", sa.LargeBinary(), nullable=False),
        sa.Column("rights", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.BigInteger(), nullable=False),
        sa.Column("revoked_at", sa.BigInteger(), nullable=True),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_index("tokens_by_digest", "tokens", ["digest"], unique=True)
    op.create_table(
        "users",
        sa.Column("id", TEXT, nullable=False),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("change", sa.BigInteger(), nullable=False),
        sa.Column("erased", sa.Boolean(), nullable=False),
        sa.Column("time_zone", TEXT, nullable=True),
        sa.Column("names", sa.JSON(), nullable=False),
        sa.Column("active_days", sa.Integer(), nullable=False),
        sa.Column("last_active", sa.Integer(), nullable=False),
        sa.Column("feedback", sa.JSON(), nullable=False),
        sa.Column("consolidated", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id"),
    )
    op.create_table(
        "citations",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("derived", SERIAL, nullable=False),
        sa.ForeignKeyConstraint(["derived"], ["memories.row"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row", "derived"),
    )
    op.create_index("citations_by_derived", "citations", ["derived"])
    op.create_table(
        "encodings",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("analyzer", TEXT, nullable=False),
        sa.Column("model", TEXT, nullable=False),
        sa.Column("features", sa.LargeBinary(), nullable=False),
        sa.Column("vectors", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row"),
    )
    op.create_index("encodings_by_maker", "encodings", ["analyzer", "model"])
    op.create_table(
        "events",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("user_id", TEXT, nullable=False),
        sa.Column("action", TEXT, nullable=False),
        sa.Column("reason", TEXT, nullable=False),
        sa.Column("other_id", TEXT, nullable=True),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("undone_at", sa.BigInteger(), nullable=True),
        sa.Column("before", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_index("events_by_memory", "events", ["row"])
    op.create_index("events_by_other", "events", ["user_id", "other_id"])
    op.create_index("events_by_user", "events", ["user_id", "number"])
    op.create_table(
        "findings",
        sa.Column("number", SERIAL, nullable=False),
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("engine", TEXT, nullable=False),
        sa.Column("fact", TEXT, nullable=True),
        sa.Column("contradicts", TEXT, nullable=True),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("number"),
        sqlite_autoincrement=True,
    )
    op.create_index("findings_by_memory", "findings", ["row"])
    op.create_table(
        "given",
        sa.Column("conversation", sa.LargeBinary(), nullable=False),
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("passage", sa.Integer(), nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("in_full", sa.Boolean(), nullable=False),
        sa.Column("given_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("conversation", "row", "passage"),
    )
    op.create_index("given_by_age", "given", ["given_at"])
    op.create_index("given_by_memory", "given", ["row"])
    op.create_table(
        "mentions",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("entity", TEXT, nullable=False),
        sa.Column("user_id", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row", "entity"),
    )
    op.create_index("mentions_by_entity", "mentions", ["user_id", "entity", "row"])
    op.create_table(
        "past_versions",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("version", sa.Integer(), nullable=False),
        sa.Column("replaced_at", sa.BigInteger(), nullable=False),
        sa.Column("memory", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row", "version"),
    )
    op.create_table(
        "token_codes",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("codes", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row"),
    )
    op.create_table(
        "user_state",
        sa.Column("user_id", TEXT, nullable=False),
        sa.Column("area", TEXT, nullable=False),
        sa.Column("key", TEXT, nullable=False),
        sa.Column("row", SERIAL, nullable=True),
        sa.Column("value", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("user_id", "area", "key"),
    )
    op.create_index(
        "user_state_by_memory",
        "user_state",
        ["row"],
        sqlite_where=sa.text('"row" IS NOT NULL'),
        postgresql_where=sa.text('"row" IS NOT NULL'),
    )
    op.create_table(
        "uses",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("last_used_at", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row"),
    )
    catalog = sa.table("catalog", sa.column("name", sa.Text), sa.column("value", sa.JSON))
    op.bulk_insert(catalog, [{"name": "id", "value": uuid.uuid4().hex}])
