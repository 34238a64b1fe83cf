"""Stories, with their files, sentences, thumbnails and embeddings, and the nodes that share them."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem
from ulid import ULID

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "stories",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("created_at", sa.DateTime, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("writer", sa.Text, nullable=False),
        sa.Column("sentences_asked", sa.Integer),
        sa.Column("model_version", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("media_folder", sa.Text),
        sa.Column("job_id", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("progress", sa.Double, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("finished_at", sa.DateTime),
        sa.Column("error_code", sa.Text),
        sa.Column("error_detail", sa.Text),
        sa.Column("title", sa.Text),
        sa.Column("event_type", sa.Text),
        sa.Column("event_score", sa.Double),
        sa.Column("activity", sa.Text),
        sa.Column("duration_s", sa.Double),
        sa.Column("captured_local", sa.DateTime),
        sa.Column("captured_offset_s", sa.Integer),
        sa.Column("warnings", sa.JSON, nullable=False),
        sa.Column("words", sa.Text),
        sa.PrimaryKeyConstraint("id", name="pk_stories"),
        sa.UniqueConstraint("fingerprint", name="uq_stories_fingerprint"),
        sa.UniqueConstraint("media_folder", name="uq_stories_media_folder"),
        sa.UniqueConstraint("job_id", name="uq_stories_job_id"),
    )
    for column in ("created_at", "captured_local"):
        op.create_index(f"ix_stories_{column}", "stories", [column])
    for column in ("event_type", "activity", "kind", "status"):
        op.create_index(f"ix_stories_{column}", "stories", [column, "id"])

    _create_story_part(
        "files",
        ["position"],
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("size_bytes", sa.BigInteger, nullable=False),
        sa.Column("sha256", sa.Text, nullable=False),
    )
    _create_story_part(
        "sentences",
        ["position"],
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("evidence", sa.JSON, nullable=False),
        sa.Column("start_s", sa.Double),
        sa.Column("end_s", sa.Double),
        sa.Column("photo_index", sa.Integer),
    )
    _create_story_part("thumbnails", ["position"], sa.Column("jpeg", sa.LargeBinary, nullable=False))
    _create_story_part(
        "embeddings",
        [],
        sa.Column("backbone", sa.Text, nullable=False),
        sa.Column("dimensions", sa.Integer, nullable=False),
        sa.Column("times_s", sa.JSON, nullable=False),
        sa.Column("vectors", sa.LargeBinary, nullable=False),
    )

    library = op.create_table(
        "library",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("is_labelled", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_library"),
    )
    op.bulk_insert(library, [{"id": str(ULID()), "is_labelled": False}])
    op.create_table(
        "nodes",
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("is_worker", sa.Boolean, nullable=False),
        sa.Column("beats", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_nodes"),
    )
    op.create_table(
        "loose_media",
        sa.Column("folder", sa.Text, nullable=False),
        sa.Column("node_id", sa.Text),
        sa.PrimaryKeyConstraint("folder", name="pk_loose_media"),
    )


def _create_story_part(table: str, further_keys: list[str], *columns: SchemaItem) -> None:
    op.create_table(
        table,
        sa.Column("story_id", sa.Text, nullable=False),
        *(sa.Column(key, sa.Integer, nullable=False) for key in further_keys),
        *columns,
        sa.PrimaryKeyConstraint("story_id", *further_keys, name=f"pk_{table}"),
        sa.ForeignKeyConstraint(
            ["story_id"], ["stories.id"], name=f"fk_{table}_story_id", ondelete="CASCADE"
        ),
    )
