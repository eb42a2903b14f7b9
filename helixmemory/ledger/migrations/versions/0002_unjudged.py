"""Adds the judge's queue, and puts into it all that the first release's rules demoted."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SERIAL = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    unjudged = op.create_table(
        "unjudged",
        sa.Column("row", SERIAL, nullable=False),
        sa.Column("task", TEXT, nullable=False),
        sa.ForeignKeyConstraint(["row"], ["memories.row"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("row", "task"),
    )
    events = sa.table("events", sa.column("row"), sa.column("reason"), sa.column("undone_at"))
    by_rules = sa.select(events.c.row, sa.literal("audit")).where(
        events.c.reason.in_(["restatement", "slot", "unclear", "confirmed"]),
        events.c.undone_at.is_(None),
    )
    op.execute(unjudged.insert().from_select(["row", "task"], by_rules.distinct()))
