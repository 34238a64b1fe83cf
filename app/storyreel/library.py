"""The library of stories: the database, the uploads and the queue, kept in step."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import sqlalchemy as sa
from filelock import FileLock, Timeout

from storyreel.errors import StartupError
from storyreel.jobs.queue import JobQueue, working_queue
from storyreel.jobs.worker import Worker
from storyreel.settings import Settings
from storyreel.store.database import open_database, private_sqlite_url
from storyreel.store.ledger import StoryLedger
from storyreel.store.media import MediaStore
from storyreel.store.reader import StoryReader
from storyreel.store.records import Filters, Page, Submission
from storyreel.telling import check_files
from storyreel_models.errors import InvalidOptionError
from storyreel_models.media.photos import read_photo
from storyreel_models.story import Kind

if TYPE_CHECKING:
    from storyreel_models.storyteller import Storyteller

MAX_PHOTOS_DECODED_AT_ONCE = 2


@dataclass(frozen=True, slots=True)
class Library:
    stories: StoryReader
    media: MediaStore
    ledger: StoryLedger
    queue: JobQueue
    photo_decoders: Executor
    event_types: tuple[str, ...]

    def submit(self, submission: Submission) -> tuple[str, bool]:
        """The story's id, and whether it is new. Input that is refused here never becomes a story."""
        files = self.media.files(submission)
        check_files(submission.kind, files)
        if submission.kind is Kind.PHOTOS:
            # A photo that is cut off has a sound header. Only decoding it shows the damage.
            list(self.photo_decoders.map(read_photo, files))
        story_id, is_new = self.ledger.add(submission, self.queue.enqueue)
        self.queue.wake(submission.kind)
        return story_id, is_new

    def delete(self, story_id: str) -> None:
        """A job at work on the story finds it gone when it next reports progress, and stops."""
        # The folder is marked before the removal commits, and settled after.
        with ExitStack() as after_commit, self.ledger.removing(story_id) as folder:
            if folder:
                after_commit.enter_context(self.media.changing_owner(folder))

    def find(self, filters: Filters, limit: int, cursor: str | None) -> Page:
        wanted = filters.event_type
        if wanted is not None and wanted not in self.event_types and wanted not in (known := self.events()):
            raise InvalidOptionError(f"There is no event type {wanted!r}. Choose from {', '.join(known)}.")
        return self.stories.page(filters, limit, cursor)

    def events(self) -> dict[str, int]:
        """Stories by event type: each that this model knows, and any that an earlier one gave."""
        return dict.fromkeys(self.event_types, 0) | self.stories.event_counts()


@contextmanager
def open_storage(settings: Settings) -> Iterator[sa.Engine]:
    """Claims the data folder and migrates the database. Quick, so that a fault shows before models load."""
    with _claim(settings.data_dir):
        url = settings.database_url
        engine = open_database(
            url.get_secret_value() if url else private_sqlite_url(settings.data_dir / "storyreel.db")
        )
        try:
            yield engine
        finally:
            engine.dispose()


@contextmanager
def open_library(engine: sa.Engine, data_dir: Path, storyteller: Storyteller) -> Iterator[Library]:
    """Tidies up after the last process, and works the queue until the block ends."""
    stories = StoryReader(engine)
    ledger = StoryLedger(engine, storyteller.model_version, storyteller.backbone_name)
    media = MediaStore(data_dir / "media", stories.owns_media)
    media.settle_leftovers()
    worker = Worker(storyteller, ledger, media)
    with (
        working_queue(engine, worker.run) as queue,
        ThreadPoolExecutor(MAX_PHOTOS_DECODED_AT_ONCE) as decoders,
    ):
        try:
            yield Library(stories, media, ledger, queue, decoders, storyteller.event_types)
        finally:
            worker.stop()


def _claim(data_dir: Path) -> ExitStack:
    """A second server would take the first one's uploads and running jobs for leftovers."""
    claim = ExitStack()
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        claim.enter_context(FileLock(data_dir / "lock", blocking=False))
    except Timeout as error:
        raise StartupError(f"Another server uses {data_dir}. Stop it, or set STORYREEL_DATA_DIR.") from error
    except OSError as error:
        raise StartupError(
            f"Cannot write to {data_dir}: {error.strerror}. Set STORYREEL_DATA_DIR."
        ) from error
    return claim
