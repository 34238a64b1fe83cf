"""Reads stories."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

import sqlalchemy as sa
from ulid import ULID

from storyreel.errors import NotFoundError
from storyreel.store import tables
from storyreel.store.filters import conditions
from storyreel.store.records import (
    UNFINISHED,
    Failure,
    Filters,
    Page,
    Status,
    StoredSentence,
    StoredStory,
    UploadedFile,
)
from storyreel_models.story import Kind

stories = tables.stories


def no_such_story(story_id: str) -> NotFoundError:
    return NotFoundError(f"There is no story {story_id!r}. It may have been deleted.")


class StoryReader:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def get(self, story_id: str) -> StoredStory:
        if found := self._load(sa.select(stories).where(stories.c.id == story_id)):
            return found[0]
        raise no_such_story(story_id)

    def page(self, filters: Filters, limit: int, cursor: str | None = None) -> Page:
        """Newest first. The cursor is the last id seen, so pages hold still while stories come and go."""
        query = sa.select(stories).where(*conditions(filters)).order_by(stories.c.id.desc())
        if cursor is not None:
            query = query.where(stories.c.id < cursor)
        found = self._load(query.limit(limit + 1))
        return Page(found[:limit], found[limit - 1].id if len(found) > limit else None)

    def thumbnail(self, story_id: str, position: int) -> bytes:
        query = sa.select(tables.thumbnails.c.jpeg).filter_by(story_id=story_id, position=position)
        jpeg: bytes | None = self._scalar(query)
        if jpeg is None:
            raise NotFoundError(f"There is no thumbnail {position} of story {story_id!r}.")
        return jpeg

    def event_counts(self) -> dict[str, int]:
        event_type = stories.c.event_type
        query = sa.select(event_type, sa.func.count()).where(event_type.is_not(None)).group_by(event_type)
        with self._engine.connect() as connection:
            return {row[0]: row[1] for row in connection.execute(query)}

    def is_unfinished(self, story_id: str) -> bool:
        return self._scalar(sa.select(stories.c.status).where(stories.c.id == story_id)) in UNFINISHED

    def status_counts(self) -> dict[tuple[str, str], int]:
        """By kind and status."""
        query = sa.select(stories.c.kind, stories.c.status, sa.func.count()).group_by("kind", "status")
        with self._engine.connect() as connection:
            return {(row[0], row[1]): row[2] for row in connection.execute(query)}

    def count_unfinished(self, kind: Kind) -> int:
        return len(self._unfinished_jobs(kind))

    def oldest_unfinished(self, kind: Kind) -> datetime | None:
        """When its job was queued. A story that is tried again is older than that."""
        job_id = min(self._unfinished_jobs(kind), default=None)
        return ULID.from_str(job_id).datetime if job_id else None

    def ping(self) -> None:
        self._scalar(sa.select(stories.c.id).limit(1))

    def _unfinished_jobs(self, kind: Kind) -> list[str]:
        # The kind is compared here, or SQLite might walk its index through every story.
        query = sa.select(stories.c.kind, stories.c.job_id).where(stories.c.status.in_(UNFINISHED))
        with self._engine.connect() as connection:
            return [row.job_id for row in connection.execute(query) if row.kind == kind]

    def _scalar(self, query: sa.Executable) -> Any:  # noqa: ANN401
        with self._engine.connect() as connection:
            return connection.scalar(query)

    def _load(self, query: sa.Executable) -> list[StoredStory]:
        with self._engine.connect() as connection:
            rows = connection.execute(query).all()
            files = load_files(connection, [row.id for row in rows])
            # A story that finishes between these queries is shown as it was, without its sentences.
            sentences = _load_sentences(connection, [row.id for row in rows if row.status == Status.DONE])
        return [_story(row, sentences[row.id], files[row.id]) for row in rows]


def load_files(connection: sa.Connection, story_ids: Sequence[str]) -> dict[str, list[UploadedFile]]:
    files = defaultdict(list)
    for row in connection.execute(_parts(tables.files, story_ids)):
        files[row.story_id].append(UploadedFile(row.name, row.size_bytes, row.sha256))
    return files


def _load_sentences(connection: sa.Connection, story_ids: Sequence[str]) -> dict[str, list[StoredSentence]]:
    sentences = defaultdict(list)
    for row in connection.execute(_parts(tables.sentences, story_ids)):
        sentence = StoredSentence(row.text, row.evidence, row.start_s, row.end_s, row.photo_index)
        sentences[row.story_id].append(sentence)
    return sentences


def _parts(table: sa.Table, story_ids: Sequence[str]) -> sa.Executable:
    return sa.select(table).where(table.c.story_id.in_(story_ids)).order_by(table.c.position)


def _story(row: sa.Row[Any], sentences: list[StoredSentence], files: list[UploadedFile]) -> StoredStory:
    captured_at = row.captured_local
    if row.captured_offset_s is not None:
        captured_at = captured_at.replace(tzinfo=timezone(timedelta(seconds=row.captured_offset_s)))
    return StoredStory(
        id=row.id,
        kind=Kind(row.kind),
        status=Status(row.status),
        progress=row.progress,
        title=row.title,
        event_type=row.event_type,
        event_score=row.event_score,
        activity=row.activity,
        sentences=sentences,
        files=files,
        duration_s=row.duration_s,
        captured_at=captured_at,
        created_at=row.created_at,
        finished_at=row.finished_at,
        writer=row.writer,
        model_version=row.model_version,
        warnings=row.warnings,
        failure=Failure(row.error_code, row.error_detail) if row.error_code else None,
    )
