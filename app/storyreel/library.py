"""The library of stories: the database, the uploads and the queue, kept in step."""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from storyreel.errors import DifferentFileError, NotFoundError, QueueFullError
from storyreel.jobs.queue import JobQueue
from storyreel.search.lazy import LazySearch
from storyreel.search.still import read_still
from storyreel.store.ledger import StoryLedger
from storyreel.store.media import MediaStore, Upload
from storyreel.store.nodes import Roster
from storyreel.store.originals import Originals
from storyreel.store.reader import StoryReader
from storyreel.store.records import Correction, Filters, Page, Submission, UploadedFile
from storyreel.store.timeline import positions_at
from storyreel.telling import check_files, display_name
from storyreel_models.errors import InvalidOptionError, StoryreelError
from storyreel_models.media.reading import MediaReader
from storyreel_models.story import Kind, Options

if TYPE_CHECKING:
    from storyreel.search.hits import Hit

MAX_FETCHED_BYTES = 50 * 10**6
"""A decoder needs the whole file, and a larger one is not worth fetching from a bucket for one picture."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Library:
    stories: StoryReader
    media: MediaStore
    originals: Originals
    ledger: StoryLedger
    queue: JobQueue
    roster: Roster
    reader: MediaReader
    search: LazySearch
    event_types: tuple[str, ...]

    def check_queue(self, kind: Kind, max_queued: int) -> None:
        if self.stories.count_unfinished(kind) >= max_queued:
            raise QueueFullError(
                f"The queue for {kind} is full, at {max_queued} unfinished stories. Send this again later."
            )

    def check_upload(self, upload: Upload, submission: Submission) -> None:
        """Comes before `submit`, so that input that is refused never becomes a story."""
        check_files(self.reader, submission.kind, upload.files(submission.files))

    def submit(self, upload: Upload, submission: Submission) -> tuple[str, bool]:
        """The story's id, and whether it is new."""
        self.media.keep(upload)
        return self._add(submission)

    def submit_in_place(
        self, path: Path, expected_sha256: str | None, options: Options, raise_if_unwanted: Callable[[], None]
    ) -> tuple[str, bool]:
        """As `submit`, for a video in an archive. One that is known and unchanged is not read again."""
        archive, name = self.originals.archive, display_name(path.name)
        copy = archive.look_up(path)
        known_sha256 = self.stories.known_sha256(copy)
        sha256 = known_sha256 or archive.sha256(copy, raise_if_unwanted)
        # Before the check, so that any fault which that finds is in the sender's own file.
        if expected_sha256 not in (None, sha256):
            raise DifferentFileError(f"The server's {name} is another file than yours. Upload yours.")
        if not known_sha256:
            with archive.held(copy, name) as file:
                check_files(self.reader, Kind.VIDEO, [file])
        video = UploadedFile(name, copy.size_bytes, sha256)
        return self._add(Submission(Kind.VIDEO, options, None, (video,), (copy,)))

    def retell(self, story_id: str, told: Submission, options: Options) -> bool:
        """Whether a new telling is queued. It is refused at once if an original is gone."""
        for position in range(len(told.files)):
            self.originals.open(told, position).close()
        if is_new := self.ledger.retell(story_id, options, self.queue.enqueue):
            self.queue.wake(told.kind)
            logger.info("Story %s is queued to be told again", story_id)
        return is_new

    def correct(self, story_id: str, correction: Correction) -> None:
        self.check_event_type(correction.event_type)
        self.ledger.correct(story_id, correction)

    def open_original(self, story_id: str, position: int) -> tuple[UploadedFile, BinaryIO]:
        told = self.stories.submission(story_id)
        if position >= len(told.files):
            raise NotFoundError(f"There is no file {position} of story {story_id!r}.")
        return told.files[position], self.originals.open(told, position)

    def picture_at(self, story_id: str, time_s: float) -> bytes:
        """A JPEG of the video's frame or, where the original is out of reach, of the sentence's picture."""
        story, told = self.stories.get(story_id), self.stories.submission(story_id)
        if story.duration_s is None or time_s > story.duration_s:
            raise NotFoundError(f"Story {story_id!r} has no frame at {time_s:g} s.")
        if self.originals.bytes_to_fetch(told) <= MAX_FETCHED_BYTES:
            with suppress(StoryreelError, FileNotFoundError), self.originals.files(told) as (video,):
                return read_still(self.reader, video, time_s)
        starts_s = [sentence.start_s or 0 for sentence in story.sentences]
        return self.stories.thumbnail(story_id, int(positions_at(starts_s, time_s)))

    def delete(self, story_id: str) -> None:
        """A job at work on the story finds it gone when it next reports progress, and stops."""
        if folder := self.ledger.remove(story_id):
            self.media.settle(folder)
        logger.info("Story %s is deleted", story_id)

    def find(self, filters: Filters, limit: int, cursor: str | None) -> Page:
        self.check_event_type(filters.event_type)
        return self.stories.page(filters, limit, cursor)

    def find_moments(self, text: str, filters: Filters, limit: int) -> list[Hit]:
        self.check_event_type(filters.event_type)
        return self.search.find(text, filters, limit)

    def check_event_type(self, wanted: str | None) -> None:
        if wanted is not None and wanted not in self.event_types and wanted not in (known := self.events()):
            raise InvalidOptionError(f"There is no event type {wanted!r}. Choose from {', '.join(known)}.")

    def events(self) -> dict[str, int]:
        """Stories by event type: each that this model knows, and any that an earlier one gave."""
        return dict.fromkeys(self.event_types, 0) | self.stories.event_counts()

    def _add(self, submission: Submission) -> tuple[str, bool]:
        story_id, is_new = self.ledger.add(submission, self.queue.enqueue)
        self.queue.wake(submission.kind)
        logger.info("Story %s is %s", story_id, "queued" if is_new else "asked for again")
        return story_id, is_new
