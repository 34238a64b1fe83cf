"""The schema. Every change needs a migration, and must suit both SQLite and Postgres."""

import os
from datetime import UTC, datetime
from pathlib import Path

import sqlalchemy as sa


class UtcDateTime(sa.TypeDecorator[datetime]):
    """An instant. SQLite keeps no time zone, so both databases are given plain UTC."""

    impl = sa.DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class FilePath(sa.TypeDecorator[Path]):
    """As bytes, since the names on an old disk need not be UTF-8."""

    impl = sa.LargeBinary
    cache_ok = True

    def process_bind_param(self, value: Path | None, dialect: sa.Dialect) -> bytes | None:
        return None if value is None else os.fsencode(value)

    def process_result_value(self, value: bytes | None, dialect: sa.Dialect) -> Path | None:
        return None if value is None else Path(os.fsdecode(value))


metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ix": "ix_%(table_name)s_%(column_0_name)s",
    }
)

_FILTERED = ("event_type", "activity", "kind", "status")

stories = sa.Table(
    "stories",
    metadata,
    # A ULID, so that the order of ids is the order of creation.
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("created_at", UtcDateTime, nullable=False),
    # What was asked. The fingerprint covers the files' bytes, the options and the model.
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("writer", sa.Text, nullable=False),
    sa.Column("sentences_asked", sa.Integer),
    sa.Column("model_version", sa.Text, nullable=False),
    sa.Column("fingerprint", sa.Text, nullable=False, unique=True),
    # Null unless the story is being told again. They replace the two above when that succeeds.
    sa.Column("next_writer", sa.Text),
    sa.Column("next_sentences_asked", sa.Integer),
    # Null when there was no upload, or it is not kept.
    sa.Column("media_folder", sa.Text, unique=True),
    # The work. Only the job named here may write the outcome; trying again names a new one.
    sa.Column("job_id", sa.Text, nullable=False, unique=True),
    sa.Column("status", sa.Text, nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("eta_s", sa.Double),
    sa.Column("attempts", sa.Integer, nullable=False),
    sa.Column("finished_at", UtcDateTime),
    sa.Column("error_code", sa.Text),
    sa.Column("error_detail", sa.Text),
    # What was told. A story has a title from its first telling on, whatever its status.
    sa.Column("title", sa.Text),
    sa.Column("event_type", sa.Text),
    sa.Column("event_score", sa.Double),
    sa.Column("activity", sa.Text),
    sa.Column("is_title_corrected", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("is_event_corrected", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Column("duration_s", sa.Double),
    # The camera's own clock, and its offset from UTC where the file gives one.
    sa.Column("captured_local", sa.DateTime),
    sa.Column("captured_offset_s", sa.Integer),
    sa.Column("warnings", sa.JSON, nullable=False),
    # The title's and the sentences' words, case-folded, each between spaces.
    sa.Column("words", sa.Text),
    # Each holds the other filters' columns too: whichever is walked, only the page's own rows are read.
    *(
        sa.Index(None, first, "id", "captured_local", *(other for other in _FILTERED if other != first))
        for first in _FILTERED
    ),
    # In the list's order, so that the stories of a wide range of days need no sorting.
    sa.Index(None, "id", "captured_local"),
)


def _story_id() -> sa.Column[str]:
    return sa.Column("story_id", sa.Text, sa.ForeignKey(stories.c.id, ondelete="CASCADE"), primary_key=True)


def _position() -> sa.Column[int]:
    return sa.Column("position", sa.Integer, primary_key=True)


files = sa.Table(
    "files",
    metadata,
    _story_id(),
    _position(),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("size_bytes", sa.BigInteger, nullable=False),
    sa.Column("sha256", sa.Text, nullable=False, index=True),
)

# Where a story's video was seen in an archive, which may hold several copies of it.
archived_files = sa.Table(
    "archived_files",
    metadata,
    _story_id(),
    sa.Column("path", FilePath, primary_key=True, index=True),
    sa.Column("modified_ns", sa.BigInteger, nullable=False),
)

sentences = sa.Table(
    "sentences",
    metadata,
    _story_id(),
    _position(),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("evidence", sa.JSON, nullable=False),
    sa.Column("start_s", sa.Double),
    sa.Column("end_s", sa.Double),
    sa.Column("photo_index", sa.Integer),
    # Null unless a person wrote the text: then the second of the video, or the photo, that it is about.
    sa.Column("corrected_moment", sa.Double),
)

# In the database, so that a story appears and disappears whole. Apart, so that reading text stays quick.
thumbnails = sa.Table(
    "thumbnails",
    metadata,
    _story_id(),
    _position(),
    sa.Column("jpeg", sa.LargeBinary, nullable=False),
)

embeddings = sa.Table(
    "embeddings",
    metadata,
    _story_id(),
    sa.Column("backbone", sa.Text, nullable=False),
    sa.Column("dimensions", sa.Integer, nullable=False),
    # When each vector's frame is shown. Empty for photos, whose vectors are in the order of the files.
    sa.Column("times_s", sa.JSON, nullable=False),
    # (frames, dimensions) of little-endian float16, row by row.
    sa.Column("vectors", sa.LargeBinary, nullable=False),
)

# A single row. Its id labels the place where this database's media are kept.
library = sa.Table(
    "library",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("is_labelled", sa.Boolean, nullable=False),
)

# The living processes. A ULID, so that the least is the oldest.
nodes = sa.Table(
    "nodes",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("is_worker", sa.Boolean, nullable=False),
    sa.Column("beats", sa.BigInteger, nullable=False),
)

# Media folders that no story owns: being filled by the node named, or else to be removed.
loose_media = sa.Table(
    "loose_media",
    metadata,
    sa.Column("folder", sa.Text, primary_key=True),
    sa.Column("node_id", sa.Text),
)
