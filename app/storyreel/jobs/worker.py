"""Takes one story from queued to done or failed."""

from __future__ import annotations

import logging
import threading
import time
from typing import TYPE_CHECKING

from storyreel.errors import InternalError
from storyreel.store.ledger import StoryLedger
from storyreel.store.media import MediaStore
from storyreel.store.records import Failure, Job
from storyreel.telling import tell_story
from storyreel_models.errors import StoryreelError
from storyreel_models.story import Progress, Story

if TYPE_CHECKING:
    from storyreel_models.storyteller import Storyteller

MAX_ATTEMPTS = 3
REPORT_EVERY_S = 0.25

logger = logging.getLogger(__name__)


class WorkerStopped(BaseException):
    """Not an Exception, so that the queue records no outcome and runs the job again at the next start."""


class _UnwantedError(Exception):
    """The story was deleted while it ran."""


class Worker:
    def __init__(self, storyteller: Storyteller, ledger: StoryLedger, media: MediaStore) -> None:
        self._storyteller = storyteller
        self._ledger = ledger
        self._media = media
        self._lock = threading.Lock()
        self._running: set[str] = set()
        self._stopped = False

    def run(self, job_id: str) -> None:
        """Safe to repeat, from whatever point an earlier run died at."""
        with self._lock:
            self._raise_if_stopped()
            if (job := self._ledger.begin(job_id)) is None:
                return
            self._running.add(job_id)
        try:
            self._ledger.finish(job_id, self._tell(job, self._progress(job_id)))
            logger.info("Story %s is told", job.story_id)
        except _UnwantedError:
            logger.info("Story %s was deleted while it ran", job.story_id)
        except StoryreelError as error:
            logger.info("Story %s failed: %s", job.story_id, error.code)
            self._fail(job_id, job, error)
        except Exception:
            logger.exception("Story %s failed", job.story_id)
            self._fail(job_id, job, InternalError())
        finally:
            with self._lock:
                self._running.discard(job_id)

    def stop(self) -> None:
        """Returns at once. Running stories are queued again, and their threads end at their next report."""
        with self._lock:
            self._stopped = True
            for job_id in self._running:
                self._ledger.put_back(job_id)

    def _tell(self, job: Job, progress: Progress) -> Story:
        if job.attempt > MAX_ATTEMPTS:
            raise InternalError(
                f"The server died {MAX_ATTEMPTS} times while telling this story. "
                "The file may be damaged, or the machine short of memory. Send it again to retry."
            )
        asked = job.submission
        return tell_story(self._storyteller, asked.kind, self._media.files(asked), asked.options, progress)

    def _progress(self, job_id: str) -> Progress:
        next_report = 0.0

        def report(fraction: float) -> None:
            nonlocal next_report
            self._raise_if_stopped()
            if time.monotonic() >= next_report:
                next_report = time.monotonic() + REPORT_EVERY_S
                if not self._ledger.report(job_id, round(fraction, 3)):
                    raise _UnwantedError

        return report

    def _fail(self, job_id: str, job: Job, error: StoryreelError) -> None:
        with self._media.changing_owner(job.submission.media_folder):
            self._ledger.fail(job_id, Failure(error.code, str(error)))

    def _raise_if_stopped(self) -> None:
        if self._stopped:
            raise WorkerStopped
