"""Hands videos to a server a few ahead of its worker, and sees each through to its end."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import TypeVar

from storyreel import errors
from storyreel.client import Client, ClientError, ProblemError, Story, UnreachableError
from storyreel.importing.hashes import sha256_of
from storyreel.importing.history import History
from storyreel.store.records import Status
from storyreel_models.errors import InvalidOptionError
from storyreel_models.story import Kind

MAX_AHEAD = 8
"""Unfinished stories: enough to keep several workers busy, and few for another upload to wait behind."""
POLL_EVERY_S = 1.0
MAX_TRIES = 5
RETRY_PAUSE_S = 2.0
MAX_OUTAGE_S = 600

FATAL_CODES = (errors.UnauthorizedError.code, errors.ForeignRequestError.code, InvalidOptionError.code)
"""Every other video would be refused for the same reason."""
NOT_IN_PLACE_CODES = (
    errors.OutsideArchiveError.code,
    errors.NotFoundError.code,
    errors.DifferentFileError.code,
    InvalidOptionError.code,  # A path that is too long,
    "bad_text",  # or not UTF-8.
)
"""These are about the path, so an upload may work. Any other refusal would meet the upload too."""

T = TypeVar("T")


class Result(StrEnum):
    IMPORTED = "imported"
    ALREADY_THERE = "already there"
    FAILED = "failed"
    DELETED = "left out as deleted"


@dataclass(frozen=True, slots=True)
class Outcome:
    path: Path
    result: Result
    story: Story | None = None
    reason: str = ""
    """Why it failed."""

    @classmethod
    def unreadable(cls, path: Path, error: OSError) -> "Outcome":
        return cls(path, Result.FAILED, reason=f"Cannot be read: {error.strerror}.")


@dataclass(frozen=True, slots=True)
class _Handed:
    path: Path
    story_id: str
    is_new: bool


class _OutageError(ClientError):
    """The server did not come back."""


class Importer:
    """One thread is enough: while it hashes and sends a video, the server tells those before.

    The server knows its stories by their files' hashes, so an import that was cut short is carried on by
    running it again.
    """

    def __init__(
        self,
        client: Client,
        cache_dir: Path,
        history: History,
        on_outcome: Callable[[Outcome], None],
        on_notice: Callable[[str], None],
        writer: str | None = None,
        sentences: int | None = None,
        include_deleted: bool = False,
    ) -> None:
        self._client = client
        self._cache_dir = cache_dir
        self._history = history
        self._on_outcome = on_outcome
        self._on_notice = on_notice
        self._writer = writer
        self._sentences = sentences
        self._include_deleted = include_deleted
        self._unfinished: list[_Handed] = []
        self._max_ahead = MAX_AHEAD

    def run(self, paths: Iterable[Path]) -> None:
        """Raises `ClientError` only if the server cannot be used, whatever the video."""
        for path in paths:
            with self._reporting_failure(path):
                self._hand_over(path)
        self._wait_until_fewer_than(1)

    def _hand_over(self, path: Path) -> None:
        sha256 = sha256_of(path, self._cache_dir)
        self._wait_until_fewer_than(self._max_ahead)
        # Each try looks first, since an upload may have arrived although its answer was lost.
        story, is_new = self._persistently(lambda: self._find_or_send(path, sha256))
        if story is None:
            self._on_outcome(Outcome(path, Result.DELETED))
        else:
            self._history.add(sha256)
            self._report_or_watch(_Handed(path, story.id, is_new), story)

    def _find_or_send(self, path: Path, sha256: str) -> tuple[Story | None, bool]:
        """The video's story, unless that was deleted, and whether it is new."""
        stories = list(self._client.stories(sha256=sha256, kind=Kind.VIDEO))
        if not stories and sha256 in self._history and not self._include_deleted:
            return None, False
        known = next((story for story in stories if story.status is not Status.FAILED), None)
        while True:
            try:
                # A known video is named too, so that its story follows it if it was moved.
                return self._tell_in_place(path, sha256) or known or self._upload(path), known is None
            except ProblemError as error:
                if error.code != errors.QueueFullError.code:
                    raise
                if known:
                    return known, False
                self._wait_for_room(error)

    def _tell_in_place(self, path: Path, sha256: str) -> Story | None:
        """None if the server may not or cannot read it there, or has another file at that path."""
        place = path.parent.resolve() / path.name
        try:
            return self._client.tell_in_place(
                place, sha256=sha256, writer=self._writer, sentences=self._sentences, wait=False
            )
        except ClientError as error:
            if error.code in NOT_IN_PLACE_CODES:
                return None
            raise

    def _upload(self, path: Path) -> Story:
        return self._client.tell_video(path, writer=self._writer, sentences=self._sentences, wait=False)

    def _wait_for_room(self, refusal: ClientError) -> None:
        if self._unfinished:
            self._max_ahead = len(self._unfinished)
            self._wait_until_fewer_than(self._max_ahead)
        else:
            self._on_notice("The server's queue is full. Waiting for room.")
            time.sleep(refusal.retry_after_s or RETRY_PAUSE_S)

    def _wait_until_fewer_than(self, count: int) -> None:
        self._collect()
        while len(self._unfinished) >= count:
            time.sleep(POLL_EVERY_S)
            self._collect()

    def _collect(self) -> None:
        watched, self._unfinished = self._unfinished, []
        for handed in watched:
            with self._reporting_failure(handed.path):
                self._report_or_watch(handed, self._persistently(partial(self._client.get, handed.story_id)))

    def _report_or_watch(self, handed: _Handed, story: Story) -> None:
        if story.sentences:  # Also while it is being told again.
            result = Result.IMPORTED if handed.is_new else Result.ALREADY_THERE
            self._on_outcome(Outcome(handed.path, result, story))
        elif story.error:
            self._on_outcome(Outcome(handed.path, Result.FAILED, reason=story.error.detail))
        else:
            self._unfinished.append(handed)

    def _persistently(self, call: Callable[[], T]) -> T:
        """An outage is sat out. What still fails while the server is well is the one video's failure."""
        for _ in range(MAX_TRIES - 1):
            try:
                return call()
            except ClientError as error:
                if not isinstance(error, UnreachableError) and error.retry_after_s is None:
                    raise
                self._sit_out(error)
        return call()

    def _sit_out(self, error: ClientError) -> None:
        self._on_notice(f"Trying again for up to {MAX_OUTAGE_S // 60} minutes. {error}")
        deadline = time.monotonic() + MAX_OUTAGE_S
        while time.monotonic() < deadline:
            time.sleep(error.retry_after_s or RETRY_PAUSE_S)
            with suppress(ClientError):
                return self._client.ping()
        raise _OutageError(error.code, error.detail) from error

    @contextmanager
    def _reporting_failure(self, path: Path) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._on_outcome(Outcome.unreadable(path, error))
        except ClientError as error:
            if isinstance(error, _OutageError) or error.code in FATAL_CODES:
                raise
            self._on_outcome(Outcome(path, Result.FAILED, reason=error.detail))
