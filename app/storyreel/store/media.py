"""Uploads on disk: a folder for each story, whose files are named by position and never by the user."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from ulid import ULID

from storyreel.store.records import Submission, UploadedFile
from storyreel_models.story import MediaFile

SYNC_EVERY_BYTES = 32 * 2**20


class IncomingFile:
    """Written once, hashed on the way, and durable when `finish` returns."""

    def __init__(self, path: Path, name: str) -> None:
        self._path = path
        self._name = name
        self._file = path.open("xb")
        self._hash = hashlib.sha256()
        self._syncer = ThreadPoolExecutor(1, "upload-sync")
        self._sync: Future[None] | None = None
        self._synced_bytes = 0

    def write(self, data: memoryview) -> None:
        self._hash.update(data)
        self._file.write(data)
        # The disk works while more arrives, which leaves little for `finish` to wait for.
        if self._file.tell() - self._synced_bytes >= SYNC_EVERY_BYTES and (
            not self._sync or self._sync.done()
        ):
            self._start_sync()

    def finish(self) -> UploadedFile:
        self._start_sync().result()
        self.close()
        for folder in self._path.parents[:2]:
            _sync_folder(folder)
        return UploadedFile(self._name, self._synced_bytes, self._hash.hexdigest())

    def close(self) -> None:
        self._syncer.shutdown()
        self._file.close()

    def _start_sync(self) -> Future[None]:
        if self._sync:
            self._sync.result()  # The system reports a failed write only once.
        self._file.flush()
        self._synced_bytes = self._file.tell()
        self._sync = self._syncer.submit(os.fsync, self._file.fileno())
        return self._sync


class MediaStore:
    """A folder is kept for as long as a story owns it.

    The disk and the database share no transaction. So a folder is marked before its ownership changes,
    and settled afterwards, or at the next start if the process dies. Only marked folders are ever
    removed: starting on the wrong database costs no one their videos.
    """

    def __init__(self, root: Path, is_owned: Callable[[str], bool]) -> None:
        self._root = root
        self._marks = root / "unsettled"
        self._is_owned = is_owned
        root.mkdir(mode=0o700, exist_ok=True)
        self._marks.mkdir(exist_ok=True)

    @contextmanager
    def new_folder(self) -> Iterator[str]:
        """An empty folder, which is removed again unless a story owns it when the block ends."""
        folder = str(ULID())
        with self.changing_owner(folder):
            (self._root / folder).mkdir()
            yield folder

    @contextmanager
    def changing_owner(self, folder: str) -> Iterator[None]:
        (self._marks / folder).touch()
        try:
            yield
        finally:
            self._settle(folder)

    def settle_leftovers(self) -> None:
        for mark in list(self._marks.iterdir()):
            self._settle(mark.name)

    def create(self, folder: str, position: int, name: str) -> IncomingFile:
        return IncomingFile(self._path(folder, position), name)

    def files(self, submission: Submission) -> list[MediaFile]:
        return [
            MediaFile(self._path(submission.media_folder, position), file.name)
            for position, file in enumerate(submission.files)
        ]

    def _path(self, folder: str, position: int) -> Path:
        return self._root / folder / str(position)

    def _settle(self, folder: str) -> None:
        if not self._is_owned(folder):
            with suppress(FileNotFoundError):
                shutil.rmtree(self._root / folder)
        (self._marks / folder).unlink(missing_ok=True)


def _sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder's entry does. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
