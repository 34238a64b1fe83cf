"""Videos that are read where they lie, below the folders that the settings name. Nothing here writes."""

import hashlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from storyreel.errors import NotFoundError, OriginalGoneError, OutsideArchiveError
from storyreel.store.records import ArchivedFile, UploadedFile
from storyreel.telling import display_name
from storyreel_models.errors import UnreadableMediaError
from storyreel_models.story import MediaFile

CHUNK_BYTES = 2**20


class Archive:
    """A file counts as unchanged while its size and time of modification are, as it does for rsync."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._folders = folders

    def look_up(self, given: Path) -> ArchivedFile:
        """The file as it is now, with every link and `..` followed."""
        with _naming_a_refusal(given):
            try:
                path = given.resolve(strict=True)
            except (OSError, RuntimeError):  # The second is a loop of links.
                # First, so that the answer never tells which files exist elsewhere.
                self._check_inside(given, Path(os.path.realpath(given)))
                raise
            self._check_inside(given, path)
            if not path.is_file():
                raise NotFoundError(f"{display_name(given.name)} is not a file. Name one video.")
        with self._open_inside(path) as stream:
            return _as_seen(path, stream)

    def open(self, file: ArchivedFile) -> BinaryIO:
        stream = self._open_inside(file.path)
        if _as_seen(file.path, stream) != file:
            stream.close()
            raise _changed(file)
        return stream

    @contextmanager
    def held(self, file: ArchivedFile, name: str) -> Iterator[MediaFile]:
        """For a decoder, which opens it by a path, and in another process."""
        with self.open(file) as stream:
            yield MediaFile(_path_to(stream), name)

    def sha256(self, file: ArchivedFile, raise_if_unwanted: Callable[[], None]) -> str:
        digest = hashlib.sha256()
        with _naming_a_refusal(file.path), self.open(file) as stream:
            while chunk := stream.read(CHUNK_BYTES):
                raise_if_unwanted()
                digest.update(chunk)
        if self.look_up(file.path) != file:
            raise _changed(file)
        return digest.hexdigest()

    def find(self, video: UploadedFile, copies: Sequence[ArchivedFile]) -> ArchivedFile:
        """The first of the video's copies that is still as it was."""
        fate = "is no longer where it was. Mount its disk, or import it again from its new place"
        for copy in copies:
            try:
                with suppress(NotFoundError):
                    if self.look_up(copy.path) == copy:
                        return copy
                    fate = "has changed since it was imported. Import it again"
            except OutsideArchiveError:
                fate = "is no longer below the folders in STORYREEL_ARCHIVE_DIRS. Add its folder there"
        raise OriginalGoneError(f"{video.name} {fate}.")

    def _open_inside(self, path: Path) -> BinaryIO:
        """What was opened is checked itself, since a link may have taken the place of any part of `path`."""
        with _naming_a_refusal(path), ExitStack() as unless_inside:
            stream = unless_inside.enter_context(open(path, "rb", opener=_without_waiting))
            self._check_inside(path, _path_to(stream).resolve())
            unless_inside.pop_all()
        return stream

    def _check_inside(self, given: Path, real: Path) -> None:
        is_inside = any(real.is_relative_to(os.path.realpath(folder)) for folder in self._folders)
        if not (given.is_absolute() and is_inside):
            raise OutsideArchiveError(
                "That path does not lead below a folder in this server's STORYREEL_ARCHIVE_DIRS. "
                "Give the whole path as the server sees it, or upload the video."
            )


def _without_waiting(path: str, flags: int) -> int:
    """A named pipe in the file's place would keep the thread for ever."""
    return os.open(path, flags if sys.platform == "win32" else flags | os.O_NONBLOCK)


def _path_to(stream: BinaryIO) -> Path:
    """On Linux it leads to this very file, whatever becomes of its name."""
    if sys.platform != "linux":
        return Path(stream.name)
    return Path("/proc/self/fd").resolve() / str(stream.fileno())


def _as_seen(path: Path, stream: BinaryIO) -> ArchivedFile:
    status = os.fstat(stream.fileno())
    return ArchivedFile(path, status.st_size, status.st_mtime_ns)


def _changed(file: ArchivedFile) -> UnreadableMediaError:
    return UnreadableMediaError(
        f"{display_name(file.path.name)} changed while it was read. Import it again once it is whole."
    )


@contextmanager
def _naming_a_refusal(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "Its links form a loop"
        raise NotFoundError(
            f"The server cannot read {display_name(path.name)}: {cause}. "
            "Check its path, that its disk is mounted, and that the server's user may read it."
        ) from error
