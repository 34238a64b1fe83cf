"""All that a story needs from its files, as plain values."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import TypeVar

from storyreel_models.media.photos import Photo, read_photo
from storyreel_models.media.sampling import sample_frames, sample_near
from storyreel_models.media.video import Frame, Video
from storyreel_models.story import MediaFile, Progress, ignore_progress, part_of

T = TypeVar("T")
Read = Callable[[MediaFile, Progress], T]


@dataclass(frozen=True, slots=True)
class SampledVideo:
    frames: list[Frame]
    duration_s: float
    captured_at: datetime | None
    warnings: tuple[str, ...]


class MediaReader:
    """Decodes in the caller's own process. A subclass can do it elsewhere by overriding `each`."""

    def check_video(self, file: MediaFile) -> None:
        """Refuses what the header shows to be no video, or past a limit."""
        self.each(_open_video, [file], ignore_progress)

    def video(self, file: MediaFile, progress: Progress = ignore_progress) -> SampledVideo:
        return self.each(_sample_video, [file], progress)[0]

    def frames_near(self, file: MediaFile, times_s: Sequence[float], progress: Progress) -> list[Frame]:
        """At those of these ascending times that are cheap to reach, and where something can be seen."""
        return self.each(partial(_frames_near, times_s), [file], progress)[0]

    def photos(self, files: Sequence[MediaFile], progress: Progress = ignore_progress) -> list[Photo]:
        return self.each(_read_photo, files, progress)

    def each(self, read: Read[T], files: Sequence[MediaFile], progress: Progress) -> list[T]:
        count = len(files)
        return [read(file, part_of(progress, n / count, (n + 1) / count)) for n, file in enumerate(files)]


IN_PROCESS = MediaReader()


def _open_video(file: MediaFile, progress: Progress) -> None:
    with Video(file):
        progress(1)


def _sample_video(file: MediaFile, progress: Progress) -> SampledVideo:
    with Video(file) as video:
        frames = sample_frames(video, progress)
        return SampledVideo(frames, video.duration_s, video.captured_at, video.warnings)


def _frames_near(times_s: Sequence[float], file: MediaFile, progress: Progress) -> list[Frame]:
    progress(0)
    with Video(file) as video:
        return sample_near(video, times_s)


def _read_photo(file: MediaFile, progress: Progress) -> Photo:
    progress(0)
    return read_photo(file)
