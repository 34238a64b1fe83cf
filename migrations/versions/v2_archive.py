"""Corrections, telling a story again, its expected time, and videos that are read where they lie."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    # Only additions: SQLite alters a column by dropping its table, which would cascade to the stories' parts.
    op.add_column("stories", sa.Column("next_writer", sa.Text))
    op.add_column("stories", sa.Column("next_sentences_asked", sa.Integer))
    op.add_column("stories", sa.Column("eta_s", sa.Double))
    for flag in ("is_title_corrected", "is_event_corrected"):
        op.add_column("stories", sa.Column(flag, sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("sentences", sa.Column("corrected_moment", sa.Double))
    op.create_index("ix_files_sha256", "files", ["sha256"])

    op.create_table(
        "archived_files",
        sa.Column("story_id", sa.Text, nullable=False),
        sa.Column("path", sa.LargeBinary, nullable=False),
        sa.Column("modified_ns", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("story_id", "path", name="pk_archived_files"),
        sa.ForeignKeyConstraint(
            ["story_id"], ["stories.id"], name="fk_archived_files_story_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_archived_files_path", "archived_files", ["path"])
