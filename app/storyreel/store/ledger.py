"""Every change in a story's life, each as one transaction."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, TypeVar

import sqlalchemy as sa
from ulid import ULID

from storyreel.errors import UnavailableError
from storyreel.store import tables
from storyreel.store.database import erase_deleted_rows
from storyreel.store.reader import load_files, no_such_story
from storyreel.store.records import UNFINISHED, Failure, Job, Status, Submission
from storyreel.store.words import searchable
from storyreel_models.story import Kind, Options, Story, WriterName

stories = tables.stories
loose = tables.loose_media

T = TypeVar("T")

Enqueue = Callable[[sa.Connection, str, Kind], None]
"""Queues the job with the given id, inside the given transaction."""


class StoryLedger:
    """A job's writes take effect only while its story is there and unfinished, so there is one outcome."""

    def __init__(self, engine: sa.Engine, model_version: str, backbone_name: str) -> None:
        self._engine = engine
        self._model_version = model_version
        self._backbone_name = backbone_name

    def add(self, submission: Submission, enqueue: Enqueue) -> tuple[str, bool]:
        """The story's id, and whether it was queued now rather than by an equal submission before."""
        return _again_if_raced(lambda: self._add(submission, enqueue))

    def remove(self, story_id: str) -> str | None:
        """The story's media folder, which is now loose."""
        removal = sa.delete(stories).where(stories.c.id == story_id).returning(stories.c.media_folder)
        with self._engine.begin() as connection:
            if (row := connection.execute(removal).first()) is None:
                raise no_such_story(story_id)
            folder: str | None = row.media_folder
            if folder:
                connection.execute(sa.insert(loose).values(folder=folder))
        erase_deleted_rows(self._engine)
        return folder

    def begin(self, job_id: str) -> Job | None:
        """Counts an attempt. None if there is nothing left to do."""
        start = _change(job_id).values(status=Status.RUNNING, progress=0, attempts=stories.c.attempts + 1)
        with self._engine.begin() as connection:
            if (row := connection.execute(start.returning(stories)).first()) is None:
                return None
            return Job(row.id, row.attempts, _submission(connection, row))

    def report(self, job_id: str, progress: float) -> bool:
        """Whether the story is still wanted."""
        update = _change(job_id).values(status=Status.RUNNING, progress=progress)
        with self._engine.begin() as connection:
            return connection.execute(update).rowcount > 0

    def put_back(self, job_id: str) -> None:
        """Undoes `begin`, so that an orderly stop is not counted as a crash."""
        undo = _change(job_id).where(stories.c.status == Status.RUNNING)
        with self._engine.begin() as connection:
            connection.execute(undo.values(status=Status.QUEUED, progress=0, attempts=stories.c.attempts - 1))

    def requeue(self, job_id: str) -> str | None:
        """For a job whose worker is gone. The story's id, unless there is nothing left to do."""
        update = _change(job_id).values(status=Status.QUEUED, progress=0)
        with self._engine.begin() as connection:
            story_id: str | None = connection.scalar(update.returning(stories.c.id))
        return story_id

    def fail(self, job_id: str, failure: Failure) -> str | None:
        """The story gives up its media folder, which is returned, now loose. None if it came too late."""
        outcome = _change(job_id).values(
            status=Status.FAILED,
            finished_at=datetime.now(UTC),
            error_code=failure.code,
            error_detail=failure.detail,
        )
        with self._engine.begin() as connection:
            folder: str | None = connection.scalar(outcome.returning(stories.c.media_folder))
            if folder:
                connection.execute(sa.update(stories).filter_by(job_id=job_id).values(media_folder=None))
                connection.execute(sa.insert(loose).values(folder=folder))
        return folder

    def finish(self, job_id: str, story: Story) -> bool:
        """Whether this is the story's outcome."""
        return _again_if_raced(lambda: self._finish(job_id, story))

    def _finish(self, job_id: str, story: Story) -> bool:
        offset = story.captured_at.utcoffset() if story.captured_at else None
        outcome = _change(job_id).values(
            status=Status.DONE,
            progress=1,
            finished_at=datetime.now(UTC),
            model_version=self._model_version,
            title=story.title,
            event_type=story.event_type,
            event_score=story.event_score,
            activity=story.activity,
            duration_s=story.duration_s,
            captured_local=story.captured_at and story.captured_at.replace(tzinfo=None),
            captured_offset_s=None if offset is None else round(offset.total_seconds()),
            warnings=story.warnings,
            words=searchable(f"{story.title} {story.text}"),
        )
        with self._engine.begin() as connection:
            if row := connection.execute(outcome.returning(stories)).first():
                self._insert_told_parts(connection, row.id, story)
                self._renew_fingerprint(connection, row)
        return row is not None

    def _add(self, submission: Submission, enqueue: Enqueue) -> tuple[str, bool]:
        fingerprint = self._fingerprint(submission)
        equal = stories.c.fingerprint == fingerprint
        with self._engine.begin() as connection:
            # A failed story is tried again under its old id, so that links to it keep working.
            failed = sa.delete(stories).where(equal, stories.c.status == Status.FAILED)
            failed_id = connection.scalar(failed.returning(stories.c.id))
            if twin_id := connection.scalar(sa.select(stories.c.id).where(equal)):
                return twin_id, False
            _take_folder(connection, submission.media_folder)
            ulid = ULID.from_str(failed_id) if failed_id else ULID()
            story_id, job_id = str(ulid), str(ULID())
            connection.execute(
                sa.insert(stories).values(
                    id=story_id,
                    created_at=ulid.datetime,
                    kind=submission.kind,
                    writer=submission.options.writer,
                    sentences_asked=submission.options.sentences,
                    model_version=self._model_version,
                    fingerprint=fingerprint,
                    media_folder=submission.media_folder,
                    job_id=job_id,
                    status=Status.QUEUED,
                    progress=0,
                    attempts=0,
                    warnings=[],
                )
            )
            _insert_in_order(connection, tables.files, story_id, map(asdict, submission.files))
            enqueue(connection, job_id, submission.kind)
        return story_id, True

    def _fingerprint(self, submission: Submission) -> str:
        options, hashes = submission.options, [file.sha256 for file in submission.files]
        request = [submission.kind, options.writer, options.sentences, self._model_version, hashes]
        return hashlib.sha256(json.dumps(request).encode()).hexdigest()

    def _renew_fingerprint(self, connection: sa.Connection, row: sa.Row[Any]) -> None:
        """It may have been queued under an earlier model. If it was sent again since, that story counts."""
        fingerprint = self._fingerprint(_submission(connection, row))
        if not connection.scalar(sa.select(stories.c.id).filter_by(fingerprint=fingerprint)):
            connection.execute(sa.update(stories).filter_by(id=row.id).values(fingerprint=fingerprint))

    def _insert_told_parts(self, connection: sa.Connection, story_id: str, story: Story) -> None:
        sentences = [asdict(sentence) for sentence in story.sentences]
        thumbnails = [{"jpeg": sentence.pop("thumbnail_jpeg")} for sentence in sentences]
        _insert_in_order(connection, tables.sentences, story_id, sentences)
        _insert_in_order(connection, tables.thumbnails, story_id, thumbnails)
        connection.execute(
            sa.insert(tables.embeddings).values(
                story_id=story_id,
                backbone=self._backbone_name,
                dimensions=story.embeddings.shape[1],
                times_s=story.frame_times_s,
                vectors=story.embeddings.astype("<f2").tobytes(),
            )
        )


def _again_if_raced(transaction: Callable[[], T]) -> T:
    try:
        return transaction()
    except sa.exc.IntegrityError:
        # An equal submission took the fingerprint first, and can be found now.
        return transaction()


def _submission(connection: sa.Connection, row: sa.Row[Any]) -> Submission:
    options = Options(WriterName(row.writer), row.sentences_asked)
    files = tuple(load_files(connection, [row.id])[row.id])
    return Submission(Kind(row.kind), options, row.media_folder, files)


def _change(job_id: str) -> sa.Update:
    return sa.update(stories).where(stories.c.job_id == job_id, stories.c.status.in_(UNFINISHED))


def _take_folder(connection: sa.Connection, folder: str) -> None:
    still_held = sa.delete(loose).where(loose.c.folder == folder, loose.c.node_id.is_not(None))
    if not connection.execute(still_held).rowcount:
        raise UnavailableError("The server stalled for so long that the upload was dropped. Send it again.")


def _insert_in_order(
    connection: sa.Connection, table: sa.Table, story_id: str, rows: Iterable[Mapping[str, object]]
) -> None:
    placed = [{"story_id": story_id, "position": position, **row} for position, row in enumerate(rows)]
    connection.execute(sa.insert(table), placed)
