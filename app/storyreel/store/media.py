"""Uploads: a folder for each story, whose files are named by position and never by the user."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import sqlalchemy as sa
from ulid import ULID

from storyreel.decoders import HashedFile
from storyreel.errors import InternalError, StartupError, UnavailableError
from storyreel.store import tables
from storyreel.store.database import OUTAGES
from storyreel.store.incoming import IncomingFile, check_room, naming_a_full_disk
from storyreel.store.places import Place, RemoteStore
from storyreel.store.records import UploadedFile
from storyreel_models.story import MediaFile

loose = tables.loose_media

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Upload:
    """A media folder that is being filled."""

    folder: str
    directory: Path
    min_free_bytes: int

    def create(self, position: int, name: str) -> IncomingFile:
        return IncomingFile(self.directory / str(position), name, self.min_free_bytes)

    def files(self, uploaded: Sequence[UploadedFile]) -> list[MediaFile]:
        return _files(self.directory, uploaded)


class MediaStore:
    """Files and rows share no transaction, so each folder is always either a story's, or listed as loose.

    The ledger moves a folder between the two in the transaction that changes its story. A loose folder is
    removed once no living node is filling it. Nothing else is ever removed, so starting on the wrong
    database costs no one their videos.
    """

    def __init__(self, engine: sa.Engine, place: Place, node_id: str, min_free_bytes: int) -> None:
        self._engine = engine
        self._place = place
        self._node_id = node_id
        self._min_free_bytes = min_free_bytes
        self._filling: set[str] = set()

    @property
    def is_remote(self) -> bool:
        return isinstance(self._place, RemoteStore)

    def check_place(self) -> None:
        """The first node labels its place. One that looked elsewhere would fail every story it took."""
        library = tables.library
        try:
            with self._engine.begin() as connection:
                first = sa.update(library).where(~library.c.is_labelled).values(is_labelled=True)
                is_first = connection.execute(first).rowcount > 0
                label = f"library-{connection.scalar(sa.select(library.c.id))}"
                if is_first:
                    self._place.add_label(label)
            is_right = self._place.has_label(label)
        except (UnavailableError, OSError) as error:
            cause = error.__cause__ or error
            raise StartupError(f"Cannot keep media there. Check STORYREEL_MEDIA_URL. {cause}") from error
        if not is_right:
            raise StartupError(
                f"This database keeps its media elsewhere, beside an empty file named {label}. "
                "Set STORYREEL_MEDIA_URL to that place. If it is lost, make such a file in the new one."
            )

    @contextmanager
    def new_upload(self, expected_bytes: int = 0) -> Iterator[Upload]:
        """Its folder is removed again unless a story owns it when the block ends."""
        folder = str(ULID())
        self._filling.add(folder)
        try:
            with self._engine.begin() as connection:
                connection.execute(sa.insert(loose).values(folder=folder, node_id=self._node_id))
            with naming_a_full_disk(), self._place.receiving(folder) as directory:
                check_room(directory, expected_bytes + self._min_free_bytes)
                yield Upload(folder, directory, self._min_free_bytes)
        finally:
            self._filling.discard(folder)
            self.settle(folder)

    def keep(self, upload: Upload) -> None:
        self._place.keep(upload.folder, upload.directory)

    @contextmanager
    def files(self, folder: str, uploaded: Sequence[UploadedFile]) -> Iterator[list[MediaFile]]:
        with ExitStack() as stack:
            with naming_a_full_disk():
                directory = stack.enter_context(self._place.fetched(folder))
            files = _files(directory, uploaded)
            if missing := next((file for file in files if not file.path.exists()), None):
                raise InternalError(f"{missing.name} is missing from the media store. Send it again.")
            yield files

    def open(self, folder: str, position: int) -> BinaryIO:
        return self._place.open(folder, str(position))

    def settle(self, folder: str) -> None:
        """Removes the folder unless a story owns it. What cannot be done now is left to `sweep`."""
        is_listed = loose.c.folder == folder
        owner = sa.select(tables.stories.c.id).where(tables.stories.c.media_folder == folder)
        try:
            with self._engine.begin() as connection:
                # From here on no story can take it, even if its node was only stalled.
                connection.execute(sa.update(loose).where(is_listed).values(node_id=None))
                if connection.scalar(owner):
                    return
            self._place.remove(folder)
            with self._engine.begin() as connection:
                connection.execute(sa.delete(loose).where(is_listed))
        except (*OUTAGES, UnavailableError, OSError):
            logger.warning("Media folder %s could not be settled, and will be later", folder)

    def sweep(self) -> None:
        others = sa.select(tables.nodes.c.id).where(tables.nodes.c.id != self._node_id)
        query = sa.select(loose.c.folder).where(loose.c.node_id.is_(None) | loose.c.node_id.not_in(others))
        with self._engine.connect() as connection:
            folders = connection.scalars(query).all()
        for folder in folders:
            if folder not in self._filling:
                self.settle(folder)


def _files(directory: Path, uploaded: Sequence[UploadedFile]) -> list[MediaFile]:
    return [HashedFile(directory / str(n), file.name, file.sha256) for n, file in enumerate(uploaded)]
