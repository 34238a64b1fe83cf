"""The files that a story is told from, whether they were uploaded or lie in an archive."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from storyreel.errors import OriginalGoneError
from storyreel.store.archive import Archive
from storyreel.store.media import MediaStore
from storyreel.store.records import ArchivedFile, Submission
from storyreel_models.story import MediaFile


class Originals:
    def __init__(self, media: MediaStore, archive: Archive) -> None:
        self.media = media
        self.archive = archive

    @contextmanager
    def files(self, submission: Submission) -> Iterator[list[MediaFile]]:
        """All of them, on this machine, for a decoder."""
        if submission.media_folder:
            with self.media.files(submission.media_folder, submission.files) as files:
                yield files
        else:
            video, copy = submission.files[0], self._copy(submission)
            try:
                with self.archive.held(copy, video.name) as file:
                    yield [file]
            finally:
                # Whatever came of reading it is void if the file changed, or its disk left, meanwhile.
                self.archive.find(video, [copy])

    def bytes_to_fetch(self, submission: Submission) -> int:
        """What `files` would have to download."""
        is_remote = submission.media_folder and self.media.is_remote
        return sum(file.size_bytes for file in submission.files) if is_remote else 0

    def open(self, submission: Submission, position: int) -> BinaryIO:
        """One of them, of which only what is read is fetched."""
        if not submission.media_folder:
            return self.archive.open(self._copy(submission))
        try:
            return self.media.open(submission.media_folder, position)
        except FileNotFoundError as error:
            name = submission.files[position].name
            raise OriginalGoneError(f"{name} is missing from the media store. Restore it there.") from error

    def _copy(self, submission: Submission) -> ArchivedFile:
        file = submission.files[0]
        if not submission.archived:
            raise OriginalGoneError(
                f"The server has not kept {file.name}. "
                "Import it in place, or send it again while STORYREEL_KEEP_VIDEOS is on."
            )
        return self.archive.find(file, submission.archived)
