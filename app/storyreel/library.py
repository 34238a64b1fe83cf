"""The library of stories: the database, the uploads and the queue, kept in step."""

import logging
from dataclasses import dataclass

from storyreel.errors import QueueFullError
from storyreel.jobs.queue import JobQueue
from storyreel.store.ledger import StoryLedger
from storyreel.store.media import MediaStore, Upload
from storyreel.store.nodes import Roster
from storyreel.store.reader import StoryReader
from storyreel.store.records import Filters, Page, Submission
from storyreel.telling import check_files
from storyreel_models.errors import InvalidOptionError
from storyreel_models.media.reading import MediaReader
from storyreel_models.story import Kind

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Library:
    stories: StoryReader
    media: MediaStore
    ledger: StoryLedger
    queue: JobQueue
    roster: Roster
    reader: MediaReader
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
        story_id, is_new = self.ledger.add(submission, self.queue.enqueue)
        self.queue.wake(submission.kind)
        logger.info("Story %s is %s", story_id, "queued" if is_new else "asked for again")
        return story_id, is_new

    def delete(self, story_id: str) -> None:
        """A job at work on the story finds it gone when it next reports progress, and stops."""
        if folder := self.ledger.remove(story_id):
            self.media.settle(folder)
        logger.info("Story %s is deleted", story_id)

    def find(self, filters: Filters, limit: int, cursor: str | None) -> Page:
        wanted = filters.event_type
        if wanted is not None and wanted not in self.event_types and wanted not in (known := self.events()):
            raise InvalidOptionError(f"There is no event type {wanted!r}. Choose from {', '.join(known)}.")
        return self.stories.page(filters, limit, cursor)

    def events(self) -> dict[str, int]:
        """Stories by event type: each that this model knows, and any that an earlier one gave."""
        return dict.fromkeys(self.event_types, 0) | self.stories.event_counts()
