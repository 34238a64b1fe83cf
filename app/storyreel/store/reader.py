"""Reads stories."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta, timezone
from typing import Any

import sqlalchemy as sa
from ulid import ULID

from storyreel.errors import NotFoundError
from storyreel.store import tables
from storyreel.store.database import snapshot
from storyreel.store.filters import conditions
from storyreel.store.records import (
    UNFINISHED,
    ArchivedFile,
    Failure,
    Filters,
    Page,
    Standing,
    Status,
    StoredSentence,
    StoredStory,
    Submission,
    UploadedFile,
)
from storyreel.store.rows import in_order, load_files, load_submission, no_such_story
from storyreel_models.story import Kind

stories = tables.stories
archived = tables.archived_files


class StoryReader:
    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def get(self, story_id: str) -> StoredStory:
        with snapshot(self._engine) as connection:
            return _load(connection, [_row(connection, story_id)])[0]

    def get_with_thumbnails(self, story_id: str) -> tuple[StoredStory, list[bytes]]:
        with snapshot(self._engine) as connection:
            (story,) = _load(connection, [_row(connection, story_id)])
            return story, [row.jpeg for row in connection.execute(in_order(tables.thumbnails, [story_id]))]

    def page(self, filters: Filters, limit: int, cursor: str | None = None) -> Page:
        """Newest first. The cursor is the last id seen, so pages hold still while stories come and go."""
        query = sa.select(stories).where(*conditions(filters, self._engine)).order_by(stories.c.id.desc())
        if cursor is not None:
            query = query.where(stories.c.id < cursor)
        with snapshot(self._engine) as connection:
            rows = connection.execute(query.limit(limit + 1)).all()
            return Page(_load(connection, rows[:limit]), rows[limit - 1].id if len(rows) > limit else None)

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

    def standing(self, story_id: str) -> Standing:
        with self._engine.connect() as connection:
            row = _row(connection, story_id)
        return Standing(Status(row.status), row.progress, _eta_s(row))

    def submission(self, story_id: str) -> Submission:
        with snapshot(self._engine) as connection:
            return load_submission(connection, _row(connection, story_id))

    def known_sha256(self, file: ArchivedFile) -> str | None:
        """Its hash, if a story was made of the file as it is now."""
        files = tables.files
        sha256: str | None = self._scalar(
            sa.select(files.c.sha256)
            .join(archived, archived.c.story_id == files.c.story_id)
            .where(archived.c.path == file.path, archived.c.modified_ns == file.modified_ns)
            .where(files.c.size_bytes == file.size_bytes)
        )
        return sha256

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

    def library_id(self) -> str:
        return str(self._scalar(sa.select(tables.library.c.id)))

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


def _load(connection: sa.Connection, rows: Sequence[sa.Row[Any]]) -> list[StoredStory]:
    ids = [row.id for row in rows]
    sentences, files = _load_sentences(connection, ids), load_files(connection, ids)
    in_archive = set(connection.scalars(sa.select(archived.c.story_id).where(archived.c.story_id.in_(ids))))
    return [_story(row, sentences[row.id], files[row.id], row.id in in_archive) for row in rows]


def _row(connection: sa.Connection, story_id: str) -> sa.Row[Any]:
    if (row := connection.execute(sa.select(stories).filter_by(id=story_id)).first()) is None:
        raise no_such_story(story_id)
    return row


def _load_sentences(connection: sa.Connection, story_ids: Sequence[str]) -> dict[str, list[StoredSentence]]:
    sentences = defaultdict(list)
    for row in connection.execute(in_order(tables.sentences, story_ids)):
        corrected = row.corrected_moment is not None
        sentence = StoredSentence(row.text, row.evidence, row.start_s, row.end_s, row.photo_index, corrected)
        sentences[row.story_id].append(sentence)
    return sentences


def _eta_s(row: sa.Row[Any]) -> float | None:
    return row.eta_s if row.status == Status.RUNNING else None


def _story(
    row: sa.Row[Any], sentences: list[StoredSentence], files: list[UploadedFile], is_archived: bool
) -> StoredStory:
    captured_at = row.captured_local
    if row.captured_offset_s is not None:
        captured_at = captured_at.replace(tzinfo=timezone(timedelta(seconds=row.captured_offset_s)))
    return StoredStory(
        id=row.id,
        kind=Kind(row.kind),
        status=Status(row.status),
        progress=row.progress,
        eta_s=_eta_s(row),
        title=row.title,
        event_type=row.event_type,
        event_score=row.event_score,
        activity=row.activity,
        sentences=sentences,
        corrected=row.is_title_corrected or row.is_event_corrected or any(s.corrected for s in sentences),
        files=files,
        has_originals=is_archived or row.media_folder is not None,
        duration_s=row.duration_s,
        captured_at=captured_at,
        created_at=row.created_at,
        finished_at=row.finished_at,
        writer=row.writer,
        model_version=row.model_version,
        warnings=row.warnings,
        failure=Failure(row.error_code, row.error_detail) if row.error_code else None,
    )
