"""A file on its way to the disk."""

import errno
import hashlib
import os
import shutil
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from storyreel.errors import DiskFullError
from storyreel.store.records import UploadedFile

SYNC_EVERY_BYTES = 32 * 2**20


def check_room(folder: Path, needed_bytes: int) -> None:
    if shutil.disk_usage(folder).free < needed_bytes:
        raise DiskFullError


@contextmanager
def naming_a_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise DiskFullError from error
        raise


class IncomingFile:
    """Written once, hashed on the way, and durable when `finish` returns."""

    def __init__(self, path: Path, name: str, min_free_bytes: int) -> None:
        self._min_free_bytes = min_free_bytes
        self._path = path
        self._name = name
        self._file = path.open("xb")
        self._hash = hashlib.sha256()
        self._helpers = ThreadPoolExecutor(2, "upload")
        self._hashed = self._helpers.submit(self._hash.update, b"")
        self._sync: Future[None] | None = None
        self._synced_bytes = 0
        self._is_mp4 = False

    def write(self, data: memoryview) -> None:
        """`data` must not change afterwards."""
        # The database may be on the same disk, and needs room to finish the stories that it has.
        check_room(self._path.parent, len(data) + self._min_free_bytes)
        if self._file.tell() == 0:
            self._is_mp4 = bytes(data[4:8]) == b"ftyp"
        self._hashed.result()
        self._hashed = self._helpers.submit(self._hash.update, data)  # It takes as long as all the rest.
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
        self._helpers.shutdown()
        self._file.close()

    def _start_sync(self) -> Future[None]:
        if self._sync:
            self._sync.result()  # The system reports a failed write only once.
        self._file.flush()
        self._synced_bytes = self._file.tell()
        self._sync = self._helpers.submit(self._write_out, self._synced_bytes)
        return self._sync

    def _write_out(self, size_bytes: int) -> None:
        os.fsync(self._file.fileno())
        # An MP4 has an index, so little of it is read again. Giving its cache back lets the rest of the
        # upload reuse that memory: on a virtual machine, fresh memory costs more than hashing does.
        if sys.platform == "linux" and self._is_mp4 and size_bytes >= SYNC_EVERY_BYTES:
            os.posix_fadvise(self._file.fileno(), 0, size_bytes, os.POSIX_FADV_DONTNEED)


def _sync_folder(folder: Path) -> None:
    """A new file survives a power cut only once its folder's entry does. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
