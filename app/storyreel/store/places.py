"""Where uploads are kept: in a folder, or in any store that fsspec can reach, such as an S3 bucket."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, Protocol

import fsspec
from fsspec.implementations.local import LocalFileSystem

from storyreel.errors import DiskFullError, StartupError, UnavailableError
from storyreel.store.incoming import naming_a_full_disk

READ_AHEAD_BYTES = 4 * 2**20
"""A player that seeks waits for this much."""

logger = logging.getLogger(__name__)


class Place(Protocol):
    """Holds a folder of files for each story. Decoders seek, so they are always given local files."""

    def receiving(self, folder: str) -> AbstractContextManager[Path]:
        """An empty local directory to write the files into."""

    def keep(self, folder: str, received: Path) -> None:
        """When this returns, the files are durable and every node can read them."""

    def fetched(self, folder: str) -> AbstractContextManager[Path]:
        """A local directory with whichever of the files are there."""

    def open(self, folder: str, name: str) -> BinaryIO:
        """Raises FileNotFoundError if it is not there."""

    def remove(self, folder: str) -> None: ...

    def add_label(self, name: str) -> None: ...

    def has_label(self, name: str) -> bool: ...


def open_place(url: str, scratch: Path) -> Place:
    try:
        # Other nodes change the store too, so a remembered listing would be wrong.
        filesystem, root = fsspec.url_to_fs(url, use_listings_cache=False)
        if isinstance(filesystem, LocalFileSystem):
            return LocalFolder(Path(root))
    except (ImportError, ValueError, OSError) as error:
        raise StartupError(f"Cannot keep media there. Check STORYREEL_MEDIA_URL. {error}") from error
    return RemoteStore(filesystem, root.rstrip("/"), scratch)


class LocalFolder:
    """Files are written once, where they stay, and are read in place."""

    def __init__(self, root: Path) -> None:
        self._root = root
        root.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def receiving(self, folder: str) -> Iterator[Path]:
        (self._root / folder).mkdir(mode=0o700)
        yield self._root / folder

    def keep(self, folder: str, received: Path) -> None:
        """They were made durable as they arrived."""

    @contextmanager
    def fetched(self, folder: str) -> Iterator[Path]:
        yield self._root / folder

    def open(self, folder: str, name: str) -> BinaryIO:
        return (self._root / folder / name).open("rb")

    def remove(self, folder: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self._root / folder)

    def add_label(self, name: str) -> None:
        (self._root / name).touch()

    def has_label(self, name: str) -> bool:
        return (self._root / name).exists()


class RemoteStore:
    """Files pass through `scratch` on their way in and out."""

    def __init__(self, filesystem: fsspec.AbstractFileSystem, root: str, scratch: Path) -> None:
        self._filesystem = filesystem
        self._root = root
        self._scratch = scratch

    @contextmanager
    def receiving(self, folder: str) -> Iterator[Path]:
        with TemporaryDirectory(prefix=folder, dir=self._scratch) as directory:
            yield Path(directory)

    def keep(self, folder: str, received: Path) -> None:
        with _reaching_the_store():
            for path in received.iterdir():
                self._filesystem.put_file(str(path), f"{self._root}/{folder}/{path.name}")

    @contextmanager
    def fetched(self, folder: str) -> Iterator[Path]:
        with self.receiving(folder) as directory:
            with _reaching_the_store():
                for key in self._keys(folder):
                    self._filesystem.get_file(key, str(directory / key.rpartition("/")[2]))
            yield directory

    def open(self, folder: str, name: str) -> BinaryIO:
        key = f"{self._root}/{folder}/{name}"
        with _reaching_the_store(), suppress(FileNotFoundError):
            stream: BinaryIO = self._filesystem.open(key, block_size=READ_AHEAD_BYTES)
            return stream
        raise FileNotFoundError(key)

    def remove(self, folder: str) -> None:
        with _reaching_the_store():
            for key in self._keys(folder):
                self._filesystem.rm_file(key)

    def add_label(self, name: str) -> None:
        with _reaching_the_store():
            self._filesystem.pipe_file(f"{self._root}/{name}", b"")

    def has_label(self, name: str) -> bool:
        with _reaching_the_store():
            return bool(self._filesystem.exists(f"{self._root}/{name}"))

    def _keys(self, folder: str) -> list[str]:
        # Not `find`, which takes a store that refuses to answer for an empty one.
        with suppress(FileNotFoundError):
            return list(self._filesystem.ls(f"{self._root}/{folder}", detail=False))
        return []


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        with naming_a_full_disk():
            yield
    except DiskFullError:
        raise
    except Exception as error:  # fsspec's backends have no error in common.
        logger.error("The media store failed: %r", error)
        raise UnavailableError("The media store cannot be used just now. Try again later.") from error
