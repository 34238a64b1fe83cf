"""Every change in a story's life, each as one transaction."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any, TypeVar

import sqlalchemy as sa
from ulid import ULID

from storyreel.errors import StoryUnfinishedError, UnavailableError
from storyreel.store import tables
from storyreel.store.corrections import correct
from storyreel.store.database import erase_deleted_rows
from storyreel.store.fingerprints import fingerprint_of, set_fingerprint, twins
from storyreel.store.records import UNFINISHED, ArchivedFile, Correction, Failure, Job, Status, Submission
from storyreel.store.rows import insert_in_order, load_submission, lock_story, no_such_story
from storyreel.store.told import save_told
from storyreel_models.story import Kind, Options, Story

stories = tables.stories
loose = tables.loose_media

T = TypeVar("T")

Enqueue = Callable[[sa.Connection, str, Kind], None]
"""Queues the job with the given id, inside the given transaction."""


class StoryLedger:
    """A job's writes take effect only while its story is there and unfinished, so there is one outcome."""

    def __init__(
        self, engine: sa.Engine, model_version: str, backbone_name: str, keep_videos: bool = True
    ) -> None:
        self._engine = engine
        self._model_version = model_version
        self._backbone_name = backbone_name
        self._keep_videos = keep_videos

    def add(self, submission: Submission, enqueue: Enqueue) -> tuple[str, bool]:
        """The story's id, and whether it was queued now rather than by an equal submission before."""
        return self._racing(lambda connection: self._add(connection, submission, enqueue))

    def retell(self, story_id: str, options: Options, enqueue: Enqueue) -> bool:
        """Whether it was queued now. It is not if it is being told this way, or has been by this model."""
        return self._racing(lambda connection: self._retell(connection, story_id, options, enqueue))

    def correct(self, story_id: str, correction: Correction) -> None:
        with self._engine.begin() as connection:
            correct(connection, story_id, correction)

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
        start = _change(job_id).values(
            status=Status.RUNNING, progress=0, eta_s=None, attempts=stories.c.attempts + 1
        )
        with self._engine.begin() as connection:
            if (row := connection.execute(start.returning(stories)).first()) is None:
                return None
            return Job(row.id, row.attempts, load_submission(connection, row))

    def report(self, job_id: str, progress: float, eta_s: float | None) -> bool:
        """Whether the story is still wanted."""
        update = _change(job_id).values(status=Status.RUNNING, progress=progress, eta_s=eta_s)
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

    def fail(self, job_id: str, failure: Failure) -> bool:
        """Whether this is the job's outcome. A story that was told before is as it was, but for the error."""
        return self._racing(lambda connection: self._fail(connection, job_id, failure))

    def finish(self, job_id: str, story: Story) -> bool:
        """Whether this is the job's outcome."""
        return self._racing(lambda connection: self._finish(connection, job_id, story))

    def _racing(self, change: Callable[[sa.Connection], T]) -> T:
        try:
            with self._engine.begin() as connection:
                return change(connection)
        except sa.exc.IntegrityError:
            # An equal submission took the fingerprint first, and can be found now.
            with self._engine.begin() as connection:
                return change(connection)

    def _add(self, connection: sa.Connection, submission: Submission, enqueue: Enqueue) -> tuple[str, bool]:
        fingerprint = fingerprint_of(submission, self._model_version)
        if twin_ids := twins(connection, submission, fingerprint):
            _note_copies(connection, twin_ids, submission.archived)
            if submission.media_folder and self._keep_videos:
                _adopt_upload(connection, twin_ids[0], submission.media_folder)
            return twin_ids[0], False
        # A failed story is tried again under its old id, so that links to it keep working.
        failed = sa.delete(stories).filter_by(fingerprint=fingerprint, status=Status.FAILED)
        failed_id = connection.scalar(failed.returning(stories.c.id))
        if submission.media_folder:
            _take_folder(connection, submission.media_folder)
        ulid = ULID.from_str(failed_id) if failed_id else ULID()
        story_id = str(ulid)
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
                warnings=[],
                **_new_job(connection, submission.kind, enqueue),
            )
        )
        insert_in_order(connection, tables.files, story_id, map(asdict, submission.files))
        _note_copies(connection, [story_id], submission.archived)
        return story_id, True

    def _retell(self, connection: sa.Connection, story_id: str, options: Options, enqueue: Enqueue) -> bool:
        row = lock_story(connection, story_id)
        before = load_submission(connection, row)
        if row.status in UNFINISHED:
            if options != before.options:
                raise StoryUnfinishedError(
                    "This story is being told in another way. Ask again once it is done."
                )
            return False
        if (options, self._model_version, None) == (before.options, row.model_version, row.error_code):
            return False
        job = _new_job(connection, before.kind, enqueue)
        _update(connection, row, next_writer=options.writer, next_sentences_asked=options.sentences, **job)
        fingerprint = fingerprint_of(replace(before, options=options), self._model_version)
        set_fingerprint(connection, story_id, fingerprint)
        return True

    def _fail(self, connection: sa.Connection, job_id: str, failure: Failure) -> bool:
        outcome = _change(job_id).values(
            error_code=failure.code, error_detail=failure.detail, next_writer=None, next_sentences_asked=None
        )
        if (row := connection.execute(outcome.returning(stories)).first()) is None:
            return False
        if row.title is None:
            _update(connection, row, status=Status.FAILED, finished_at=datetime.now(UTC))
            _drop_upload(connection, row)
        else:
            _update(connection, row, status=Status.DONE, progress=1)
        set_fingerprint(
            connection, row.id, fingerprint_of(load_submission(connection, row), row.model_version)
        )
        return True

    def _finish(self, connection: sa.Connection, job_id: str, story: Story) -> bool:
        outcome = _change(job_id).values(
            status=Status.DONE, progress=1, finished_at=datetime.now(UTC), model_version=self._model_version
        )
        if (row := connection.execute(outcome.returning(stories)).first()) is None:
            return False
        told = load_submission(connection, row)
        asked = {"writer": told.options.writer, "sentences_asked": told.options.sentences}
        _update(connection, row, **asked, next_writer=None, next_sentences_asked=None)
        save_told(connection, row, story, self._backbone_name)
        # It may have been queued under an earlier model.
        set_fingerprint(connection, row.id, fingerprint_of(told, self._model_version))
        # Only after its first telling: a video that has been kept so far may be the last copy.
        if row.title is None and told.kind is Kind.VIDEO and not self._keep_videos:
            _drop_upload(connection, row)
        return True


def _change(job_id: str) -> sa.Update:
    return sa.update(stories).where(stories.c.job_id == job_id, stories.c.status.in_(UNFINISHED))


def _update(connection: sa.Connection, row: sa.Row[Any], **values: object) -> None:
    connection.execute(sa.update(stories).filter_by(id=row.id).values(values))


def _new_job(connection: sa.Connection, kind: Kind, enqueue: Enqueue) -> dict[str, object]:
    """Queues one, and gives the columns of the story that waits for it."""
    job_id = str(ULID())
    enqueue(connection, job_id, kind)
    waiting = {"job_id": job_id, "status": Status.QUEUED, "progress": 0, "attempts": 0}
    return waiting | {"error_code": None, "error_detail": None}


def _note_copies(connection: sa.Connection, story_ids: Sequence[str], copies: Sequence[ArchivedFile]) -> None:
    table = tables.archived_files
    for story_id in story_ids:
        for copy in copies:
            key = {"story_id": story_id, "path": copy.path}
            connection.execute(sa.delete(table).filter_by(**key))
            connection.execute(sa.insert(table).values(**key, modified_ns=copy.modified_ns))


def _adopt_upload(connection: sa.Connection, story_id: str, folder: str) -> None:
    """If the story has none. Its sender takes the answer to mean that the server has the file."""
    lacking = sa.update(stories).filter_by(id=story_id, media_folder=None)
    if connection.execute(
        lacking.where(stories.c.status != Status.FAILED).values(media_folder=folder)
    ).rowcount:
        _take_folder(connection, folder)


def _drop_upload(connection: sa.Connection, row: sa.Row[Any]) -> None:
    if row.media_folder:
        _update(connection, row, media_folder=None)
        connection.execute(sa.insert(loose).values(folder=row.media_folder))


def _take_folder(connection: sa.Connection, folder: str) -> None:
    still_held = sa.delete(loose).where(loose.c.folder == folder, loose.c.node_id.is_not(None))
    if not connection.execute(still_held).rowcount:
        raise UnavailableError("The server stalled for so long that the upload was dropped. Send it again.")
