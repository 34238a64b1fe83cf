"""Takes one story from queued to done or failed."""

from __future__ import annotations

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from storyreel.errors import DiskFullError, InternalError, UnavailableError
from storyreel.jobs.pace import Pace
from storyreel.store.database import OUTAGES
from storyreel.store.ledger import StoryLedger
from storyreel.store.originals import Originals
from storyreel.store.records import Failure, Job
from storyreel.telling import tell_story
from storyreel_models.errors import StoryreelError
from storyreel_models.media.reading import MediaReader
from storyreel_models.story import Kind, Story, WriterName

if TYPE_CHECKING:
    from storyreel_models.storyteller import Storyteller

MAX_ATTEMPTS = 5
REPORT_EVERY_S = 0.25
MIN_OUTAGE_PAUSE_S = 0.5
MAX_OUTAGE_PAUSE_S = 15

T = TypeVar("T")

logger = logging.getLogger(__name__)


class WorkerStopped(BaseException):
    """Not an Exception, so that the queue records no outcome and the job is run again."""


class _UnwantedError(Exception):
    """The story was deleted, or another worker has finished it."""


class Worker:
    def __init__(
        self, storyteller: Storyteller, reader: MediaReader, ledger: StoryLedger, originals: Originals
    ) -> None:
        self._storyteller = storyteller
        self._reader = reader
        self._ledger = ledger
        self._originals = originals
        self._paces: dict[tuple[Kind, WriterName], Pace] = defaultdict(Pace)
        self._lock = threading.Lock()
        self._running: set[str] = set()
        self._stopped = threading.Event()

    def run(self, job_id: str) -> None:
        """Safe to repeat, and to run twice at once. Returns only when the story is finished or gone."""
        subject, job = f"Job {job_id}", None
        try:
            if job := self._patiently(subject, lambda: self._begin(job_id)):
                subject = f"Story {job.story_id}"
                self._work(subject, job_id, job)
        except Exception as error:  # noqa: BLE001
            self._fail(subject, job_id, error)
        finally:
            with self._lock:
                self._running.discard(job_id)
        if job and job.submission.media_folder:
            self._originals.media.settle(job.submission.media_folder)  # The story may have given it up.

    def stop(self) -> None:
        """Returns at once. Running stories are queued again, and their threads end at their next report."""
        with self._lock, suppress(*OUTAGES):
            self._stopped.set()
            for job_id in self._running:
                self._ledger.put_back(job_id)

    def _begin(self, job_id: str) -> Job | None:
        with self._lock:
            self._raise_if_stopped()
            self._running.add(job_id)
            return self._ledger.begin(job_id)

    def _work(self, subject: str, job_id: str, job: Job) -> None:
        if job.attempt > MAX_ATTEMPTS:
            raise InternalError(
                f"A worker died {MAX_ATTEMPTS} times while telling this story. "
                "The machine may be short of memory. Send it again to retry."
            )
        logger.info("%s is begun, attempt %d", subject, job.attempt)
        started = time.monotonic()
        story = self._patiently(subject, lambda: self._tell(job_id, job))
        if not self._patiently(subject, lambda: self._ledger.finish(job_id, story)):
            raise _UnwantedError
        logger.info("%s is told in %.1f s", subject, time.monotonic() - started)

    def _tell(self, job_id: str, job: Job) -> Story:
        asked = job.submission
        pace = self._paces[asked.kind, asked.options.writer]
        reached_s: dict[float, float] = {}
        started = next_report = time.monotonic()

        def report(fraction: float) -> None:
            nonlocal next_report
            self._raise_if_stopped()
            fraction, elapsed_s = round(fraction, 3), time.monotonic() - started
            reached_s.setdefault(fraction, elapsed_s)
            if time.monotonic() >= next_report:
                # The work needs no database until it is done.
                with suppress(*OUTAGES):
                    if not self._ledger.report(job_id, fraction, pace.seconds_left(fraction, elapsed_s)):
                        raise _UnwantedError
                next_report = time.monotonic() + REPORT_EVERY_S

        report(0)
        with self._originals.files(asked) as files:
            story = tell_story(self._storyteller, self._reader, asked.kind, files, asked.options, report)
        pace.learn(reached_s, time.monotonic() - started)
        return story

    def _fail(self, subject: str, job_id: str, error: Exception) -> None:
        shown = error if isinstance(error, StoryreelError) else InternalError()
        failure = Failure(shown.code, str(shown))
        # Whatever broke is no fault if the story was no longer wanted: its files may have been removed.
        if not self._patiently(subject, lambda: self._ledger.fail(job_id, failure)):
            logger.info("%s is dropped: it was deleted, or another worker finished it", subject)
            return
        logger.warning("%s failed: %s", subject, shown.code, exc_info=None if shown is error else error)

    def _patiently(self, subject: str, step: Callable[[], T]) -> T:
        """Waits out any outage: failing the story would not be its fault, and would discard its upload."""
        pause_s = MIN_OUTAGE_PAUSE_S
        while True:
            try:
                return step()
            except (*OUTAGES, UnavailableError) as error:
                logger.warning("%s waits %.1f s for the database or media store: %s", subject, pause_s, error)
            except DiskFullError:
                logger.warning("%s waits %.1f s for room on the disk to fetch its upload", subject, pause_s)
            except Exception:
                self._raise_if_stopped()  # What breaks because the process is stopping fails no story.
                raise
            self._stopped.wait(pause_s)
            self._raise_if_stopped()
            pause_s = min(2 * pause_s, MAX_OUTAGE_PAUSE_S)

    def _raise_if_stopped(self) -> None:
        if self._stopped.is_set():
            raise WorkerStopped
